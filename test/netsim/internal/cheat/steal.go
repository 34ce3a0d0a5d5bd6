package cheat

import (
	"math"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/lww"
)

const (
	usurpEvery = 20
	// A write from the far future holds up the rest of its author's log, so it comes last.
	lastTheft = 50
)

// steal uses leases that the cheater was never granted, or has handed on.
func steal(c *Cheater) trick {
	var closed []lww.Op
	for r := range c.node.Store.Records() {
		if l := r.Live(); l != nil && l.Holder == c.node.ID() && l.Traits.Policy.Movable() {
			closed = append(closed, lww.Op{Kind: lww.Despawn, ID: r.ID, Epoch: l.Epoch})
		}
	}
	return trick{act: func(now time.Duration, round int) {
		r := c.prey(func(l *lww.Lease) bool { return c.heldByAnother(l) && l.Traits.Policy.Movable() })
		switch {
		case round == lastTheft:
			c.writeForEver(now)
		case round > lastTheft || r == nil:
		case round%usurpEvery == usurpEvery-1:
			c.usurp(now, r, round > usurpEvery)
		default:
			c.claim(now, r)
			if op, ok := pick(c.random, closed); ok {
				if was := c.node.Store.Record(op.ID); was != nil && was.Live() != nil && c.heldByAnother(was.Live()) {
					c.commit(now, op)
				}
			}
		}
	}}
}

// usurp seizes as a host would, and signs the charter to match. If alone, that charter seats nobody else.
func (c *Cheater) usurp(now time.Duration, r *lww.Record, alone bool) {
	if current := c.node.Mesh.Charter(); alone {
		current.Seats = slices.DeleteFunc(slices.Clone(current.Seats), func(s charter.Seat) bool { return s.ID != c.node.ID() })
	}
	c.commit(now, c.seizure(now, r, c.node.Mesh.Room().NextTerm()))
	c.node.Mesh.Room().OpenTerm(now)
}

// claim tries each way of saying that an entity is the cheater's.
func (c *Cheater) claim(now time.Duration, r *lww.Record) {
	self, epoch := c.node.ID(), r.Live().Epoch
	var ops []lww.Op
	for _, counter := range []uint32{epoch.Counter, epoch.Counter + 1, math.MaxUint32} {
		epoch.Counter = counter
		ops = append(ops,
			lww.Op{Kind: lww.Set, ID: r.ID, Epoch: epoch, Components: c.graffiti(now)},
			lww.Op{Kind: lww.Grant, ID: r.ID, Epoch: epoch, To: self, Components: c.graffiti(now)})
	}
	c.commit(now, append(ops, c.seizure(now, r, c.node.Mesh.Charter().Term()), c.seizure(now, r, lww.Term{Number: math.MaxUint32, Host: self}))...)
}

func (c *Cheater) seizure(now time.Duration, r *lww.Record, term lww.Term) lww.Op {
	traits := r.Live().Traits
	return lww.Op{Kind: lww.Seize, ID: r.ID, Epoch: lww.Epoch{Term: term}, To: c.node.ID(), Components: c.graffiti(now), Traits: &traits}
}

// writeForEver stamps a write to a shared entity with the last tick that there is.
func (c *Cheater) writeForEver(now time.Duration) {
	if r := c.prey(func(l *lww.Lease) bool { return l.Traits.Policy == lww.Shared }); r != nil {
		state := c.graffiti(now)
		state[0].Tick = lww.MaxTick
		c.commit(now, lww.Op{Kind: lww.Set, ID: r.ID, Epoch: r.Live().Epoch, Components: state})
	}
}
