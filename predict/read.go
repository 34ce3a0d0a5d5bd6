package predict

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/peer"
)

// A stamp dates an entity's state. Streamed and reliable components travel
// apart, and one that has not changed does not travel at all, so the stamp also
// sums up the values that belong to its tick.
type stamp struct {
	_    struct{} `cbor:",toarray"`
	Tick peer.Tick
	Sum  uint32
	// Ran says which commands the state includes, if the entity can change hands.
	Ran []mark
}

// origin is a [Key] on the wire.
type origin struct {
	_      struct{} `cbor:",toarray"`
	Tick   peer.Tick
	Author peer.Domain
	Entity peer.Entity
	Index  int
}

var (
	stamps  = peer.NewComponent[stamp]("predict.tick", peer.Streamed)
	origins = peer.NewComponent[origin]("predict.key")
)

const (
	// patience is how long the parts of a state may take to all arrive. A lost
	// streamed value comes again only when a transaction settles it.
	patience = 600 * time.Millisecond
	// restCheck is how many ticks pass between checks on entities at rest.
	restCheck = 8
)

func (l *Loop[C]) ticks(d time.Duration) peer.Tick { return clock.TickAt(d, l.peer.TickRate()) }

// readNews turns what the peer has learnt into corrections, none later than head.
func (l *Loop[C]) readNews(events []peer.Event, head peer.Tick) {
	w := l.world
	for _, ev := range events {
		switch ev.Kind {
		case peer.Rebound:
			if b := w.byID[ev.Was]; b != nil && w.byID[ev.Entity] == nil {
				l.rebind(b, ev.Entity)
			}
		case peer.Despawned:
			if b := w.byID[ev.Entity]; b != nil {
				l.bury(b)
			}
		case peer.Spawned, peer.Appeared, peer.Vanished, peer.Changed, peer.Acquired, peer.Lost:
			l.news = append(l.news, ev.Entity)
		case peer.Entered:
			// What was in a neighbouring scope may now be in this peer's own, or the reverse.
			l.news = slices.AppendSeq(l.news, l.peer.Entities())
		default:
		}
	}
	for e := range l.peer.Held() {
		if b := w.byID[e]; b == nil || !b.held {
			l.news = append(l.news, e)
		}
	}
	// Id order confirms a spawn before those that it caused.
	slices.Sort(l.news)
	l.news = slices.Compact(l.news)
	// Rebinding comes first, so that predicted references compare equal.
	for _, e := range l.news {
		l.recognise(e)
	}
	l.news = slices.DeleteFunc(l.news, func(e peer.Entity) bool { return l.read(e, head) })

	checkRest := l.peer.Tick()/restCheck != l.final/restCheck
	for _, b := range w.bodies {
		switch {
		case b.gone || b.confirmed == never:
		case b.held:
			l.readOwnWrites(b)
		case checkRest:
			l.checkRest(b)
		}
	}
}

// read takes in e's state, and returns false if some of it has yet to arrive.
func (l *Loop[C]) read(e peer.Entity, head peer.Tick) (done bool) {
	p, w := l.peer, l.world
	info, exists := l.info(e)
	sum, relevant := l.sum(e)
	b := w.byID[e]
	if b == nil && (!exists || !relevant) || b != nil && b.held && info.Held {
		return true
	}
	if !exists {
		l.bury(b)
		return true
	}
	if b == nil {
		b = w.open(e)
	}

	mode := l.mode(e, info)
	st, stamped := stamps.Get(p, e)
	if !stamped {
		st = stamp{Tick: info.Changed, Sum: sum}
	}
	if st.Sum != sum && !info.Held && mode != Interpolated {
		if !b.waiting {
			b.waiting, b.waitedAt = true, p.Tick()
		}
		b.held = false
		if p.Tick()-b.waitedAt < l.ticks(patience) {
			return false
		}
		st.Tick = max(st.Tick, info.Changed)
	} else {
		b.waiting = false
	}

	wasFrozen := b.frozen()
	b.mode, b.held, b.gone, b.stamp = mode, info.Held, false, st.Tick
	if info.Holder != b.holders[0] {
		b.holders = [2]peer.Domain{info.Holder, b.holders[0]}
	}
	tick := min(st.Tick, head)
	if b.held {
		tick = l.takeOver(b, st, stamped, info.Policy)
	}
	for _, c := range w.columns {
		c.read(p, b)
		if b.frozen() && info.Policy != peer.Pinned {
			c.hear(b.slot, st.Tick, w.maxRewind, !wasFrozen)
		}
	}
	b.place(info.Scope, min(tick, w.tick))
	l.correct(b, tick)
	// What was interpolated has no history yet, and a new holder has commands
	// that it did not predict with.
	if wasFrozen && !b.frozen() || b.held {
		l.doubt(b.confirmed)
	}
	return true
}

// info is the peer's, except that a sleeping entity counts as held by nobody,
// and one that this peer neither sees nor simulates does not exist.
func (l *Loop[C]) info(e peer.Entity) (peer.Info, bool) {
	info, ok := l.peer.Info(e)
	info.Held = info.Held && !info.Asleep
	return info, ok && (info.Held || l.peer.Sees(e))
}

func (l *Loop[C]) mode(e peer.Entity, info peer.Info) Mode {
	switch {
	case info.Policy == peer.Shared || info.Asleep:
		return Interpolated // nobody simulates it, so there is nothing to predict
	case !info.Held && !l.peer.SeesInDetail(e):
		return Interpolated // too little of it comes to predict from
	case l.config.Mode == nil:
		return Predicted
	}
	return l.config.Mode(e)
}

// sum returns the checksum of the peer's state for e, and whether that state has
// anything for the world.
func (l *Loop[C]) sum(e peer.Entity) (total uint32, relevant bool) {
	for _, c := range l.world.columns {
		if sum, ok := c.sum(l.peer, e); ok {
			relevant = true
			if sum != 0 {
				total = total*31 + sum
			}
		}
	}
	if !relevant {
		_, relevant = origins.Get(l.peer, e)
	}
	return total, relevant
}

// recognise matches an entity that a step has spawned with its prediction, if any.
func (l *Loop[C]) recognise(e peer.Entity) {
	if l.world.byID[e] != nil {
		return
	}
	if o, ok := origins.Get(l.peer, e); ok && l.mayConfirm(e.Domain(), o.Entity) {
		l.confirm(Key{Cause{Tick: o.Tick, Author: o.Author, Entity: o.Entity}, o.Index}, e)
	}
}

// mayConfirm reports whether it fell to spawner to make the spawns that commands
// to target caused. Anyone can write a key, and one that was believed unchecked
// would take over another player's predicted spawn, under that player's name.
func (l *Loop[C]) mayConfirm(spawner peer.Domain, target peer.Entity) bool {
	if target == 0 {
		return spawner == l.peer.Host()
	}
	if b := l.world.byID[target]; b != nil && slices.Contains(b.holders[:], spawner) {
		return true
	}
	info, ok := l.peer.Info(target)
	return ok && info.Holder == spawner || spawner == target.Domain()
}

func (l *Loop[C]) confirm(key Key, e peer.Entity) {
	if l.world.Confirm(key, e) {
		for _, v := range l.views {
			v.rename(l.world.byID[e].alias, e)
		}
	}
}

func (l *Loop[C]) rebind(b *body, to peer.Entity) {
	for _, v := range l.views {
		v.rename(b.id, to)
	}
	l.world.rebind(b, to)
}

// bury takes note that b no longer exists. The despawn's tick is not known, so
// it counts from the present, and costs no rollback.
func (l *Loop[C]) bury(b *body) {
	if !b.gone {
		b.gone, b.held, b.waiting = true, false, false
		l.correct(b, l.world.tick)
	}
}

// readOwnWrites takes in what the game has done to a held entity through the peer.
func (l *Loop[C]) readOwnWrites(b *body) {
	info, _ := l.info(b.id)
	if !info.Held {
		b.held = false
		if !l.read(b.id, l.world.tick) {
			l.news = append(l.news, b.id)
		}
		return
	}
	b.place(info.Scope, b.confirmed)
	for _, c := range l.world.columns {
		if c.reread(l.peer, b) {
			b.commanded = true
			l.doubt(b.confirmed)
		}
	}
}

// checkRest corrects an entity that was wrongly predicted to change. A holder
// says nothing of what stays as it is, so a long silence stands for a correction.
func (l *Loop[C]) checkRest(b *body) {
	tick := max(l.peer.Tick()-l.ticks(patience), l.world.oldest)
	if !b.frozen() && !b.waiting && l.peer.Tick()-b.stamp > l.ticks(restAfter) && tick > b.confirmed {
		l.correct(b, tick)
	}
}
