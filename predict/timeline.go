package predict

import "github.com/dunlin/dunlin/peer"

// Mode says what a peer does with an entity.
type Mode uint8

const (
	// Predicted entities are simulated by their holder, which publishes every
	// change. The others run ahead of it, and roll back when they were wrong.
	Predicted Mode = iota
	// Simulated entities are left to everyone's own simulation. The holder sends
	// a correction only four times a second, and after a command. It suits what
	// moves by itself, such as a projectile.
	Simulated
	// Interpolated entities are simulated by their holder alone. Elsewhere the
	// step can read their newest values but not change them, and a [View] draws
	// them in the past. They never cause a rollback.
	Interpolated
)

// replica is what is known of an entity from its holder, which may be this peer.
type replica struct {
	mode Mode
	held bool

	// The columns' truths are the entity at the end of tick confirmed, unless it
	// is gone by then. Every replay passes through that state.
	confirmed peer.Tick
	gone      bool

	stamp     peer.Tick // of the state last read or published
	since     peer.Tick // the state in which this peer took it over
	takenAt   peer.Tick // when it did so
	progress  progress
	commanded bool // since it was last published
	waiting   bool // for the rest of a state that has arrived in part
	waitedAt  peer.Tick

	// holders has the last two members that were seen to hold it, the newer first.
	holders [2]peer.Domain
}

func (r *replica) frozen() bool { return r.mode == Interpolated && !r.held }

// A timeline is a world, the commands that drive it, and the confirmed states
// that it must pass through. It has no peer.
type timeline[C any] struct {
	world    *World
	commands *Buffer[C]
	step     func(w *World, commands []Command[C])
	self     peer.Domain

	// If wrong, the history cannot be trusted from the end of tick wrongAt.
	wrong   bool
	wrongAt peer.Tick

	stats   Stats
	scratch []Command[C]
}

// correct says that b's truths are its state at the end of tick.
func (t *timeline[C]) correct(b *body, tick peer.Tick) {
	w := t.world
	b.confirmed = tick
	switch {
	case b.frozen():
		w.alive.overwrite(b.slot, maybe[struct{}]{ok: !b.gone})
		for _, c := range w.columns {
			c.pin(b.slot)
		}
	case tick > w.tick: // simulate will get there
	case tick < w.oldest:
		b.confirmed = w.tick
		if !t.matches(b, w.tick) {
			if w.isAlive(b) {
				t.stats.Snaps++
			}
			t.doubt(w.tick)
		}
	case !t.matches(b, tick):
		t.doubt(tick)
	case !b.gone:
		for _, c := range w.columns {
			c.settle(b.slot, tick)
		}
	}
}

func (t *timeline[C]) matches(b *body, tick peer.Tick) bool {
	if alive := t.world.alive.at(b.slot, tick).ok; !alive || b.gone {
		return alive != b.gone
	}
	for _, c := range t.world.columns {
		if !c.matches(b.slot, tick) {
			return false
		}
	}
	return true
}

// doubt asks for the ticks after tick to be simulated again.
func (t *timeline[C]) doubt(tick peer.Tick) {
	if tick <= t.world.tick && (!t.wrong || tick < t.wrongAt) {
		t.wrong, t.wrongAt = true, max(tick, t.world.oldest)
	}
}

// rollBack rewinds to the earliest doubt and simulates forward again.
func (t *timeline[C]) rollBack() {
	w, head := t.world, t.world.tick
	t.wrong = false
	w.Rewind(t.wrongAt)
	t.impose()
	for w.tick < head {
		t.simulate()
	}
	if depth := int(head - t.wrongAt); depth > 0 {
		t.stats.Rollbacks++
		t.stats.Replayed += uint64(depth)
		t.stats.Deepest = max(t.stats.Deepest, depth)
	}
}

// simulate runs the next tick, and applies its corrections.
func (t *timeline[C]) simulate() {
	w := t.world
	w.Advance()
	t.scratch = t.scratch[:0]
	for _, c := range t.commands.At(w.tick) {
		// Others' commands may come ahead of a lease, and count only with it.
		b := w.living(c.Entity)
		if b != nil && (c.Author == t.self && !b.frozen() || b.held && w.tick > b.since) {
			t.scratch = append(t.scratch, c)
		}
	}
	t.step(w, t.scratch)
	t.impose()
}

func (t *timeline[C]) impose() {
	w := t.world
	for _, b := range w.bodies {
		if b.confirmed != w.tick || b.frozen() {
			continue
		}
		w.alive.write(b.slot, maybe[struct{}]{ok: !b.gone})
		if b.gone {
			continue
		}
		for _, c := range w.columns {
			c.impose(b.slot)
		}
	}
}

// skip moves to tick without simulating. The present is then all that is known.
func (t *timeline[C]) skip(tick peer.Tick) {
	t.world.Reset(tick)
	for _, b := range t.world.bodies {
		if b.held || b.confirmed > tick {
			b.confirmed = tick
		}
		b.since, b.stamp = min(b.since, tick), min(b.stamp, tick)
		b.takenAt = min(b.takenAt, tick)
		b.progress.limit(tick)
	}
}
