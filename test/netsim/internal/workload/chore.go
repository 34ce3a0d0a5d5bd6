package workload

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim/internal/observe"
)

// spawnsInAFrame keeps the founder's transactions small.
const spawnsInAFrame = 100

// chores are a player's reliable writes.
type chores struct {
	owed          float64 // transactions
	done          int
	shared, items []peer.Entity
	request       *peer.Call
	// latest has its last score on each entity.
	latest map[peer.Entity]*scoreWrite
	// stirredAt is when its peer's state last changed.
	stirredAt time.Duration
}

func (c *chores) learn(p *peer.Peer, e peer.Entity) {
	info, _ := p.Info(e)
	switch {
	case info.Kind == "shared" && !slices.Contains(c.shared, e):
		c.shared = append(c.shared, e)
	case info.Kind == "item" && !slices.Contains(c.items, e):
		c.items = append(c.items, e)
	}
}

// furnish spawns what the world starts with, if this is peer 0.
func (p *Player) furnish() {
	w := p.world
	for end := min(p.furnished+spawnsInAFrame, w.NPCs+w.Shared+w.Items); p.number == 0 && p.furnished < end; p.furnished++ {
		var options []peer.SpawnOption
		switch i := p.furnished; {
		case i < w.NPCs:
			at := p.courses[i].at(0, 0, w.Size)
			options = append(options, peer.Kind("npc"), peer.ByProximity, peer.At(at.X, at.Y), tags.With(observe.Tag(i)), steps.With(0))
			if w.Rooms > 0 {
				options = append(options, peer.In(roomName(p.roomAt(at.X))))
			}
		case i < w.NPCs+w.Shared:
			options = append(options, peer.Kind("shared"), peer.Shared, score.With(0))
		default:
			options = append(options, peer.Kind("item"), peer.ByRequest, score.With(0))
		}
		e, err := p.peer.Spawn(options...)
		if !p.ok("furnish the world", err) {
			return
		}
		if p.furnished < w.NPCs {
			p.npcs[observe.Tag(p.furnished)] = e
		}
		p.learn(e)
	}
}

func (p *Player) doChores(ticks int) {
	c := &p.chores
	if c.owed += p.world.Transactions * float64(ticks) / float64(p.world.TickRate); c.owed < 1 || p.avatar == 0 {
		return
	}
	c.owed--
	c.done++
	p.ok("score", p.scores.set(p, p.avatar))
	if e, ok := p.pick(c.shared); ok {
		p.ok("write a shared entity", p.scores.set(p, e))
	}
	if i := slices.IndexFunc(c.items, p.peer.Holds); i >= 0 {
		p.ok("write an item", p.scores.set(p, c.items[i]))
		p.ok("release an item", p.peer.Release(c.items[i]))
	} else if e, ok := p.pick(c.items); ok && !c.request.Pending() {
		c.request = p.peer.Request(e)
	}
	if p.world.Litter > 0 {
		p.dropLitter()
	}
}

func (p *Player) pick(among []peer.Entity) (peer.Entity, bool) {
	if len(among) == 0 {
		return 0, false
	}
	e := among[p.random.IntN(len(among))]
	_, exists := p.peer.Info(e)
	return e, exists
}

// dropLitter leaves entities to whoever comes by, so peers despawn what others spawned.
func (p *Player) dropLitter() {
	var held []peer.Entity
	for e := range litter.Held(p.peer) {
		held = append(held, e)
	}
	for _, e := range held[:max(len(held)+1-p.world.Litter, 0)] {
		p.ok("despawn litter", p.peer.Despawn(e))
	}
	at := anywhere(p.random, p.world.Size)
	_, err := p.peer.Spawn(peer.Kind("litter"), peer.ByProximity, peer.At(at.X, at.Y), litter.With(true))
	p.ok("spawn litter", err)
}
