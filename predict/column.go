package predict

import (
	"reflect"

	"github.com/dunlin/dunlin/peer"
)

// A column is all of a world's values of one component. The first group of
// methods is all that a [World] needs; the rest serve the [Loop].
type column interface {
	empty(slot int)
	rewind(tick peer.Tick)
	forget(tick peer.Tick)
	rebind(from, to peer.Entity)

	// matches reports whether the history at tick is close enough to the truth.
	matches(slot int, tick peer.Tick) bool
	// settle takes the truth in place of a close value that has not changed since tick.
	settle(slot int, tick peer.Tick)
	// impose writes the truth in the current tick, and pin for all time.
	impose(slot int)
	pin(slot int)
	// hear adds the truth to what is known of an interpolated entity's past, which afresh forgets first.
	hear(slot int, tick, keep peer.Tick, afresh bool)
	// confirm makes the value at tick the truth, and reports whether that changed it.
	confirm(slot int, tick peer.Tick) bool
	// resend has the truth published again, changed or not.
	resend(slot int)

	// sum returns a checksum of the peer's value if it is rolled back, and
	// whether the peer has a value at all.
	sum(p *peer.Peer, e peer.Entity) (uint32, bool)
	// read takes the truth from the peer. reread does so only if something other
	// than publish has changed the peer's value, and reports whether it did.
	read(p *peer.Peer, b *body)
	reread(p *peer.Peer, b *body) bool
	publish(p *peer.Peer, b *body) error
	appendInitial(opts []peer.SpawnOption, slot int, tick peer.Tick) []peer.SpawnOption
}

type typedColumn[T comparable] struct {
	history[T]
	def        *definition[T]
	references references
	truths     []truth[T] // by slot
	// heard has the values that came while each was interpolated, when it had no history.
	heard []trail[maybe[T]]
}

// A truth is the holder's value as of its body's confirmed tick.
type truth[T comparable] struct {
	maybe[T]
	sum    uint32 // of the peer's value, when last read or published
	unsent bool
	copied bool
}

func (c Component[T]) newColumn(w *World) column {
	return &typedColumn[T]{history: history[T]{tick: &w.tick}, def: c.def, references: findReferences(reflect.TypeFor[T]())}
}

func (c *typedColumn[T]) rolls() bool { return c.def.copying == rolledBack }

func (c *typedColumn[T]) empty(slot int) {
	c.history.empty(slot)
	if slot == len(c.truths) {
		c.truths = append(c.truths, truth[T]{})
		c.heard = append(c.heard, trail[maybe[T]]{})
	}
	c.truths[slot], c.heard[slot] = truth[T]{}, trail[maybe[T]]{}
}

func (c *typedColumn[T]) rebind(from, to peer.Entity) {
	if len(c.references) == 0 {
		return
	}
	rewrite := func(v *T) { c.references.rewrite(reflect.ValueOf(v).Elem(), from, to) }
	for i := range c.cells {
		rewrite(&c.cells[i].value)
		before := c.truths[i].value
		rewrite(&c.truths[i].value)
		c.truths[i].unsent = c.truths[i].unsent || c.truths[i].value != before
	}
	for i := range c.journal {
		rewrite(&c.journal[i].value)
	}
}

func (c *typedColumn[T]) matches(slot int, tick peer.Tick) bool {
	if !c.rolls() {
		return true
	}
	predicted, actual := c.at(slot, tick), c.truths[slot].maybe
	return predicted == actual ||
		predicted.ok && actual.ok && c.def.close != nil && c.def.close(predicted.value, actual.value)
}

func (c *typedColumn[T]) settle(slot int, tick peer.Tick) {
	if current := &c.cells[slot]; c.rolls() && c.cellAt(slot, tick) == current {
		current.maybe = c.truths[slot].maybe
	}
}

func (c *typedColumn[T]) impose(slot int) {
	if c.rolls() {
		c.write(slot, c.truths[slot].maybe)
	}
}

func (c *typedColumn[T]) pin(slot int) {
	if c.rolls() {
		c.overwrite(slot, c.truths[slot].maybe)
	}
}

func (c *typedColumn[T]) hear(slot int, tick, keep peer.Tick, afresh bool) {
	t := &c.heard[slot]
	if afresh {
		t.changes = t.changes[:0]
	}
	if c.rolls() && (c.truths[slot].ok || len(t.changes) > 0) {
		t.note(tick, c.truths[slot].maybe, keep)
	}
}

// recall returns b's value at the end of tick, from before this peer simulated it too.
func (c *typedColumn[T]) recall(b *body, tick peer.Tick) maybe[T] {
	if t := &c.heard[b.slot]; len(t.changes) > 0 && tick <= t.tick {
		return t.at(tick).value
	}
	return c.at(b.slot, tick)
}

func (c *typedColumn[T]) confirm(slot int, tick peer.Tick) bool {
	t := &c.truths[slot]
	if v := c.at(slot, tick); c.rolls() && v != t.maybe {
		t.maybe, t.unsent = v, true
	}
	return t.unsent
}

func (c *typedColumn[T]) resend(slot int) {
	if t := &c.truths[slot]; c.rolls() && t.ok {
		t.unsent = true
	}
}

func (c *typedColumn[T]) sum(p *peer.Peer, e peer.Entity) (uint32, bool) {
	if c.def.copying == neverCopied {
		return 0, false
	}
	sum, ok := c.def.link.sum(p, e)
	if !c.rolls() {
		return 0, ok
	}
	return sum, ok
}

func (c *typedColumn[T]) read(p *peer.Peer, b *body) {
	t := &c.truths[b.slot]
	if c.def.copying == neverCopied || t.copied {
		return
	}
	*t = truth[T]{}
	if v, ok := c.def.link.Get(p, b.id); ok {
		t.maybe = maybe[T]{v, true}
	}
	t.sum, _ = c.sum(p, b.id)
	if !c.rolls() {
		c.overwrite(b.slot, t.maybe)
		t.copied = t.ok
	}
}

func (c *typedColumn[T]) reread(p *peer.Peer, b *body) bool {
	if !c.rolls() {
		return false
	}
	if sum, _ := c.sum(p, b.id); sum == c.truths[b.slot].sum {
		return false
	}
	c.read(p, b)
	return true
}

func (c *typedColumn[T]) publish(p *peer.Peer, b *body) (err error) {
	t := &c.truths[b.slot]
	switch {
	case !t.unsent:
		return nil
	case t.ok:
		err = c.def.link.Set(p, b.id, t.value)
	default:
		err = c.def.link.Remove(p, b.id)
	}
	t.unsent = err != nil
	t.sum, _ = c.sum(p, b.id)
	return err
}

func (c *typedColumn[T]) appendInitial(opts []peer.SpawnOption, slot int, tick peer.Tick) []peer.SpawnOption {
	v := c.at(slot, tick)
	if !v.ok || c.def.copying == neverCopied {
		return opts
	}
	c.truths[slot] = truth[T]{maybe: v, unsent: true, copied: !c.rolls()}
	return append(opts, c.def.link.With(v.value))
}
