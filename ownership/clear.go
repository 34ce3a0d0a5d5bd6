package ownership

import (
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/lww"
)

// Round is on the entity of a scope that has been cleared. It is the number of the term that last did so.
const Round = "\x01r"

// A Clearing is the host's order to empty a scope.
type Clearing struct {
	// term is zero until the order has been given.
	term lww.Term
}

// Clear has the host despawn all that is in a scope, and in those inside it. It
// seizes each entity to do so, under one term, so every peer loses them all at
// once, whether or not their holders answer. The scopes themselves stay, with no
// state, to be opened again. It returns nil if this peer cannot give the order.
func (l *Leases) Clear(path string) *Clearing {
	c := &Clearing{}
	ruling := func(_ time.Duration, term lww.Term, tick clock.Tick) (ops []lww.Op) {
		c.term = term
		for r := range l.store.Records() {
			lease := r.Live()
			if lease == nil || lease.Cell(Scarce) != nil || r.ID.Entity.Domain() == lww.ReservedDomain || !within(l.Families.Scope(r), path) {
				continue
			}
			if _, isScope := l.Scopes.paths[r]; isScope {
				ops = append(ops, l.reopening(r, term, tick))
			} else {
				ops = append(ops, seizure(r.ID, term, lease.Traits, l.self, nil), lww.Op{Kind: lww.Despawn, ID: r.ID, Epoch: lww.Epoch{Term: term}})
			}
		}
		return ops
	}
	if !l.Overrule(ruling) {
		return nil
	}
	return c
}

// reopening returns the seizure that makes a scope as good as new.
func (l *Leases) reopening(r *lww.Record, term lww.Term, tick clock.Tick) lww.Op {
	lease := r.Live()
	round, _ := cbor.Marshal(term.Number) // A number always encodes.
	state := []lww.Component{encode(InScope, ScopeOf(lease), tick), mark(IsScope, tick), mark(Unopened, tick), {Name: Round, Value: round, Tick: tick}}
	to := lease.Holder
	if l.Here(to) == nil {
		to = l.adopter(r, tick)
	}
	return seizure(r.ID, term, lease.Traits, to, state)
}

// Cleared reports whether an order has taken effect.
func (l *Leases) Cleared(c *Clearing) bool {
	return c.term != lww.Term{} && l.store.Lineage().Stands(c.term)
}
