package workload

import (
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim/internal/observe"
)

// Player is one run of the game on one peer.
type Player struct {
	*Game
	number  int
	tag     observe.Tag
	subject *observe.Subject
	peer    *peer.Peer
	random  *rand.Rand

	avatar    peer.Entity
	hadAvatar bool // in this run or an earlier one
	walker    walker
	room      int
	surveying bool // the workload has stopped, and it sees every room

	known  map[peer.Entity]observe.Tag
	moved  []bool // by NPC
	writes []write
	tick   peer.Tick // of the writes
	chores chores
	turns  []turn // one for each activity
}

// write is a body's change in the frame that is being made.
type write struct {
	entity        peer.Entity
	tag           observe.Tag
	before, after observe.State
}

// Player returns the game for a new process of the peer with a number.
func (g *Game) Player(number int, subject *observe.Subject) *Player {
	p := &Player{
		Game: g, number: number, tag: observe.Tag(g.world.NPCs + number), subject: subject, room: -1,
		random: rand.New(rand.NewPCG(g.scenario.Seed, uint64(number))),
		known:  map[peer.Entity]observe.Tag{}, moved: make([]bool, g.world.NPCs),
	}
	p.walker = walker{anywhere(p.random, g.world.Size), anywhere(p.random, g.world.Size)}
	p.chores.owed, p.chores.latest = p.random.Float64(), map[peer.Entity]*scoreWrite{}
	for len(g.players) <= number {
		g.players = append(g.players, nil)
	}
	if earlier := g.players[number]; earlier != nil {
		p.hadAvatar = earlier.hadAvatar
		earlier.peer, earlier.known = nil, nil
	}
	g.players[number] = p
	for _, other := range g.players {
		if other != nil && other.subject.Ended() {
			other.peer, other.known = nil, nil // or a long run would keep every world that it ever had
		}
	}
	for _, a := range g.activities {
		p.turns = append(p.turns, a.join(p))
	}
	return p
}

// Frame is the game's work after an Update.
func (p *Player) Frame(on *peer.Peer, events []peer.Event) {
	p.peer = on
	p.testify(events)
	p.scores.notice(p, events)
	p.look(events)
	p.embody()
	ticks, done := on.Steps(), p.chores.done
	switch {
	case p.stopped:
		p.survey()
	case ticks > 0:
		p.furnish()
		p.walk(ticks)
		p.moveNPCs(ticks)
		p.doChores(ticks)
	}
	for _, take := range p.turns {
		take(frame{events: events, ticks: ticks, transacts: p.chores.done > done})
	}
	p.tick = on.Tick()
	if !p.ok("commit", on.Commit()) {
		p.writes = p.writes[:0]
	}
	// A frame that stalled may have lost leases, which only the next Update tells.
	if !p.subject.Late() {
		p.testify(nil)
		p.subject.Draws()
	}
}

// testify tells the observer of the last frame's writes, unless the events void them.
func (p *Player) testify(events []peer.Event) {
	for _, w := range p.writes {
		if !slices.ContainsFunc(events, func(e peer.Event) bool { return e.Kind == peer.Voided && e.Entity == w.entity }) {
			p.subject.Wrote(w.tag, p.tick, w.before, w.after)
		}
	}
	p.writes = p.writes[:0]
}

// ok reports whether a call worked. A game has to expect a full queue, and to
// lose a lease while it is stalled. Any other error fails the run.
func (p *Player) ok(what string, err error) bool {
	if err != nil && !errors.Is(err, peer.ErrBusy) && !errors.Is(err, peer.ErrNotHolder) {
		p.observer.Fail("workload", p.number, "%s: %v", what, err)
	}
	return err == nil
}

// look reads what the Update brought, as a renderer would.
func (p *Player) look(events []peer.Event) {
	for i := range events {
		switch e := &events[i]; e.Kind {
		case peer.Rebound:
			delete(p.known, e.Was)
			p.learn(e.Entity)
		case peer.Spawned, peer.Appeared:
			p.learn(e.Entity)
		case peer.Acquired:
			p.dropDouble(e.Entity)
		case peer.Despawned, peer.Vanished:
			p.unlearn(e.Entity)
		default:
		}
	}
	for e, at := range peer.Position.Changes(p.peer) {
		if tag, ok := p.known[e]; ok {
			p.subject.Shows(tag, at)
			tick, _ := peer.Position.Written(p.peer, e)
			p.subject.CheckWritten(tag, tick)
		}
	}
}

func (p *Player) learn(e peer.Entity) {
	tag, ok := tags.Get(p.peer, e)
	if !ok {
		p.chores.learn(p.peer, e)
		return
	}
	p.known[e] = tag
	p.subject.Names(e, tag)
	if at, ok := peer.Position.Get(p.peer, e); ok {
		p.subject.Shows(tag, at)
	}
	p.dropDouble(e)
}

// dropDouble despawns an old avatar that comes back after the player has made another.
func (p *Player) dropDouble(e peer.Entity) {
	if tag, ok := tags.Get(p.peer, e); ok && tag == p.tag && e != p.avatar && p.peer.Holds(e) && p.peer.Holds(p.avatar) {
		p.ok("despawn a second avatar", p.peer.Despawn(e))
	}
}

func (p *Player) unlearn(e peer.Entity) {
	tag, ok := p.known[e]
	if !ok {
		return
	}
	delete(p.known, e)
	if int(tag) >= p.world.NPCs {
		for _, other := range p.known {
			if other == tag {
				return // the player has a newer avatar
			}
		}
	}
	p.subject.Hides(tag)
}

// embody finds the avatar that this player had, or else spawns one.
func (p *Player) embody() {
	if p.peer.Holds(p.avatar) {
		return
	}
	for e, tag := range tags.Held(p.peer) {
		if tag != p.tag {
			continue
		}
		if p.peer.Holds(p.avatar) {
			p.ok("despawn a second avatar", p.peer.Despawn(e))
			continue
		}
		p.avatar, p.room = e, -1
		p.walker.at, _ = peer.Position.Get(p.peer, e)
	}
	if p.peer.Holds(p.avatar) {
		return
	}
	at := p.walker.state()
	e, err := p.peer.Spawn(peer.Kind("avatar"), peer.At(at.X, at.Y), peer.Focus, tags.With(p.tag), score.With(0))
	if !p.ok("spawn an avatar", err) {
		return
	}
	if p.hadAvatar {
		p.subject.Replaced()
	}
	p.avatar, p.hadAvatar, p.room = e, true, -1
	p.learn(e)
	p.writes = append(p.writes, write{e, p.tag, at, at})
}

func (p *Player) walk(ticks int) {
	before := p.walker.state()
	p.walker.walk(p.random, p.world.Size, p.world.Speed*float64(ticks)/float64(p.world.TickRate))
	after := p.walker.state()
	if p.avatar != 0 && p.ok("move the avatar", peer.Position.Set(p.peer, p.avatar, peer.Vec{X: after.X, Y: after.Y})) {
		p.writes = append(p.writes, write{p.avatar, p.tag, before, after})
		p.changeRoom(after.X)
	}
}

func (p *Player) moveNPCs(ticks int) {
	first := len(p.writes)
	for e, count := range steps.Held(p.peer) {
		tag, known := p.known[e]
		if !known {
			continue
		}
		at, _ := peer.Position.Get(p.peer, e)
		after := p.courses[tag].at(count+ticks, p.number, p.world.Size)
		if p.ok("move an NPC", peer.Position.Set(p.peer, e, peer.Vec{X: after.X, Y: after.Y})) &&
			p.ok("count a step", steps.Set(p.peer, e, after.Steps)) {
			p.writes, p.moved[tag] = append(p.writes, write{e, tag, observe.State{X: at.X, Y: at.Y, Steps: count}, after}), true
		}
	}
	for _, w := range p.writes[first:] {
		p.moveBetweenRooms(w)
	}
}
