package charter

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
)

// room is some machines, a model of the mesh between them, and one entity in a model of their logs.
type room struct {
	now     time.Duration
	members []*member
	// flying has the messages that have yet to arrive, oldest first.
	flying []message
	// logs has each member's transactions.
	logs map[ID][]tx
	// unfenced has members break their promises, to show what the fence is for.
	unfenced bool
	// say, if set, is told what happens.
	say func(format string, args ...any)
}

// tx opens a lease of the entity: its spawn, a grant or a seizure.
type tx struct {
	stamp, after lww.Stamp
	epoch        lww.Epoch
	to           ID
}

type member struct {
	*Machine
	room *room
	id   ID
	// part says who can reach whom: those with the same. It is negative after a crash.
	part             int
	positions        [maxModelled + 1]uint64
	doubted, stopped bool
	// advertised is the last stance that it sent. unproved means that it has no socket or link of its own.
	advertised Stance
	unproved   bool
}

const maxModelled = 8

// message has one of an advert, a charter, a letter, or a stretch of a log.
type message struct {
	from, to ID
	stance   *Stance
	charter  *Charter
	letter   []byte
	log      lww.Stamp
}

func (r *room) member(id ID) *member { return r.members[id-1] }

func (r *room) tell(format string, args ...any) {
	if r.say != nil {
		r.say(format, args...)
	}
}

func (m *member) reaches(other *member) bool { return m.part >= 0 && m.part == other.part }

func (m *member) Position(author ID) uint64          { return m.positions[author] }
func (m *member) Synced() bool                       { return !m.doubted }
func (*member) Minted(lww.Domain) uint32             { return 0 }
func (*member) Occupied(lww.Domain, lww.Player) bool { return false }

func (m *member) Orphans(time.Duration) ([]ID, bool) {
	if lease := m.lease(); lease != nil && !m.peers.reachable(lease.to) {
		return []ID{lease.to}, false
	}
	return nil, false
}

// lease returns the winning lease in the member's store, or nil.
func (m *member) lease() (best *tx) {
	if m.Settled() == nil {
		return nil
	}
	for _, other := range m.room.members {
		for i, t := range m.room.logs[other.id][:m.positions[other.id]] {
			later := best == nil || t.epoch.Term.Number > best.epoch.Term.Number || t.epoch.Term == best.epoch.Term && t.epoch.Counter > best.epoch.Counter
			if later && m.Settled().Lineage.Stands(t.epoch.Term) {
				best = &m.room.logs[other.id][i]
			}
		}
	}
	return best
}

// holds reports whether the member's game may write the entity.
func (m *member) holds() bool {
	lease := m.lease()
	return m.part >= 0 && lease != nil && lease.to == m.id && m.Settled().Present(m.id) && (lease.stamp.Author == m.id || !m.Fenced(lease.stamp) || m.room.unfenced)
}

// start adds a member to a part of the network. It founds a room if it is alone there.
func (r *room) start(part int, cfg Config, origin Origin, unproved bool) *member {
	id := ID(len(r.members) + 1)
	cfg.Self, cfg.DropAfter = id, 2*time.Minute
	if cfg.Player == 0 {
		cfg.Player = lww.Player(id)
	}
	if cfg.Limit == 0 {
		cfg.Limit = maxModelled
	}
	m := &member{Machine: New(r.now, cfg), room: r, id: id, part: part, unproved: unproved}
	m.Attach(m)
	alone := !slices.ContainsFunc(r.members, m.reaches)
	r.members = append(r.members, m)
	if m.doubted = !alone; alone {
		origin.Time = r.now
		m.Found(r.now, uint64(id), origin)
	}
	r.reroute()
	return m
}

// reroute has every member notice who is in reach. Those who meet swap their adverts and charters.
func (r *room) reroute() {
	for _, m := range r.members {
		m.notice()
	}
	r.flying = slices.DeleteFunc(r.flying, func(msg message) bool { return r.member(msg.to).part < 0 })
}

func (m *member) notice() {
	r := m.room
	for _, other := range r.members {
		known := m.peers.byID[other.id]
		switch reaches := m.reaches(other); {
		case m.part < 0 || other == m || reaches == m.peers.reachable(other.id):
		case reaches:
			m.Observe(r.now, Peer{ID: other.id, Player: other.cfg.Player, Stance: other.advertised, Reachable: true, Proved: !other.unproved})
			if c := other.Charter(); c != nil {
				r.flying = append(r.flying, message{from: other.id, to: m.id, charter: c})
			}
		default:
			lost := known.Peer
			lost.Reachable = false
			m.Observe(r.now, lost)
		}
	}
	m.step()
}

// step runs a member's machine, carries out its decisions, and sends what it has to.
func (m *member) step() {
	r := m.room
	if m.part < 0 {
		return
	}
	before := m.Charter()
	m.Advance(r.now, r.now)
	m.send()
	if c := m.Charter(); c != before && c.Host != m.id && (before == nil || before.Host != c.Host) {
		r.tell("%d follows %d", m.id, c.Host)
	}
	for d := m.Decide(r.now); d != nil; d = m.Decide(r.now) {
		m.carryOut(d)
	}
	m.send()
	if m.Err() != nil && !m.stopped {
		m.stopped = true
		r.tell("%d stops: %v", m.id, m.Err())
	}
}

func (m *member) carryOut(d Decision) {
	r := m.room
	switch d := d.(type) {
	case Trust:
		m.doubted = false
	case Resync:
		r.tell("%d fetches the world afresh", m.id)
		m.doubted = true
	case Fetch:
		r.tell("%d waits for %d:%d", m.id, d.UpTo.Author, d.UpTo.Seq)
	case Seize:
		if lease := m.lease(); lease != nil && slices.Contains(d.Lost, lease.to) && !m.peers.reachable(lease.to) {
			r.tell("%d seizes the entity from %d", m.id, lease.to)
			m.commit(lww.Epoch{Term: d.Term}, m.id, lww.Stamp{})
		}
		m.OpenTerm(r.now)
	}
}

func (m *member) commit(epoch lww.Epoch, to ID, after lww.Stamp) lww.Stamp {
	m.positions[m.id]++
	stamp := lww.Stamp{Author: m.id, Seq: m.positions[m.id]}
	m.room.logs[m.id] = append(slices.Clip(m.room.logs[m.id]), tx{stamp, after, epoch, to})
	return stamp
}

// grant hands the entity on. The grant leaves for its receiver at once, and gossip brings it to the others.
func (m *member) grant(to ID) {
	lease := m.lease()
	stamp := m.commit(lww.Epoch{Term: lease.epoch.Term, Counter: lease.epoch.Counter + 1}, to, lease.stamp)
	m.room.flying = append(m.room.flying, message{from: m.id, to: to, log: stamp})
	m.room.tell("%d grants the entity to %d, in %d:%d", m.id, to, stamp.Author, stamp.Seq)
}

func (m *member) send() {
	r, out := m.room, m.TakeOutbox()
	toAll := func(msg message) {
		for _, other := range r.members {
			if msg.from, msg.to = m.id, other.id; other != m && m.reaches(other) {
				r.flying = append(r.flying, msg)
			}
		}
	}
	for _, c := range out.Charters {
		if c.Host == m.id {
			r.tell("%d signs %s", m.id, describe(c))
			toAll(message{charter: c})
		}
	}
	var polled []string
	for _, l := range out.Letters {
		if t, body := wire.Open(l.Body); t == wire.Poll && body.Uvarint() != 0 {
			polled = append(polled, fmt.Sprint(l.To))
		}
		if m.reaches(r.member(l.To)) {
			r.flying = append(r.flying, message{from: m.id, to: l.To, letter: l.Body})
		}
	}
	if polled != nil && m.poll != nil {
		r.tell("%d polls %s about %v", m.id, strings.Join(polled, ", "), m.poll.lost)
	}
	if s := m.Stance(); s != m.advertised {
		m.advertised = s
		toAll(message{stance: &s})
	}
}

func describe(c *Charter) string {
	text := fmt.Sprintf("term %d:", c.Term().Number)
	for _, s := range c.Seats {
		if text += fmt.Sprintf(" %d", s.ID); s.Standing != Present {
			text += fmt.Sprintf("(%v)", s.Standing)
		} else if s.Tied {
			text += "(tied)"
		}
	}
	if c.successor != 0 {
		text += fmt.Sprintf(", next %d", c.successor)
	}
	if c.meeting {
		text += fmt.Sprintf(", aged %v", c.age.Truncate(time.Second))
	}
	return text
}

// deliver takes a message out of flight, and hands it over.
func (r *room) deliver(i int) {
	msg := r.flying[i]
	r.flying = slices.Delete(slices.Clone(r.flying), i, i+1)
	to := r.member(msg.to)
	switch {
	case msg.stance != nil:
		p := to.peers.byID[msg.from].Peer
		p.Stance = *msg.stance
		to.Observe(r.now, p)
	case msg.charter != nil:
		// It goes through the codec, as it would on a link.
		reader := wire.NewReader(msg.charter.Append(nil))
		c, err := Read(&reader, msg.charter.Host, msg.charter.Edition())
		if err != nil {
			panic(err)
		}
		to.Learn(r.now, c)
	case msg.letter != nil:
		if err := to.Receive(r.now, msg.from, msg.letter); err != nil {
			panic(err)
		}
		if t, _ := wire.Open(msg.letter); t == wire.Poll && to.fence.by == msg.from {
			for _, id := range slices.Sorted(maps.Keys(to.fence.reported)) {
				r.tell("%d reports %d:%d, and is fenced there", to.id, id, to.fence.reported[id])
			}
		}
	default:
		to.apply(msg.log)
	}
	to.step()
}

// apply brings a log up to a stamp, with all that it relies on.
func (m *member) apply(upTo lww.Stamp) {
	for m.positions[upTo.Author] < upTo.Seq {
		m.apply(m.room.logs[upTo.Author][m.positions[upTo.Author]].after)
		m.positions[upTo.Author]++
	}
}

// lacks reports whether gossip would bring a member anything from another.
func (m *member) lacks(from *member) bool {
	if !m.reaches(from) || m == from {
		return false
	}
	for author, seq := range from.positions {
		if seq > m.positions[author] {
			return true
		}
	}
	return m.doubted && m.Charter() != nil && m.Charter().Host == from.id
}

// gossip brings a member all that another has. From its host, that is a snapshot too.
func (m *member) gossip(from *member) {
	for author, seq := range from.positions {
		m.apply(lww.Stamp{Author: ID(author), Seq: seq})
	}
	m.doubted = m.doubted && (m.Charter() == nil || m.Charter().Host != from.id)
	m.step()
}

// drain delivers and gossips until nothing is left to.
func (r *room) drain() {
	for busy := true; busy; {
		for len(r.flying) > 0 {
			r.deliver(0)
		}
		busy = false
		for _, m := range r.members {
			for _, from := range r.members {
				if m.lacks(from) {
					m.gossip(from)
					busy = true
				}
			}
		}
	}
}

// elapse lets time pass, a step at a time. With flowing, messages arrive as it does.
func (r *room) elapse(d, step time.Duration, flowing bool) {
	for end := r.now + d; r.now < end; {
		r.now += step
		for _, m := range r.members {
			m.step()
		}
		if flowing {
			r.drain()
		}
	}
}

// newRoom returns a settled room of n, in which the first hosts, and holds the entity.
func newRoom(n int, cfg Config) *room {
	r := &room{logs: map[ID][]tx{}}
	for i := range n {
		if m := r.start(0, cfg, Origin{}, false); i == 0 {
			m.commit(lww.Epoch{}, m.id, lww.Stamp{})
		}
		r.elapse(200*time.Millisecond, interval, true)
	}
	return r
}
