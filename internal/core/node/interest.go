package node

import (
	"time"

	"github.com/dunlin/dunlin/internal/core/stream"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/ownership"
)

// Kin is how an entity stands in its family. It is valid until the next input.
type Kin struct {
	ownership.Kinship
	// Scope is that of the family's root.
	Scope string
	// Ancestors has the living ones, nearest first.
	Ancestors []*lww.Record
}

// Kin returns how an entity stands in its family, and false if it is not alive.
func (n *Node) Kin(id lww.ID) (kin Kin, alive bool) {
	r, families := n.Store.Record(id), n.Leases.Families
	if r == nil || r.Live() == nil {
		return Kin{}, false
	}
	_, kin.Kinship = families.Root(r)
	kin.Scope = families.Scope(r)
	for above := range families.Ancestors(r) {
		kin.Ancestors = append(kin.Ancestors, above)
	}
	return kin, true
}

// touchFamily has the game look again at an entity, and at those whose place and life depend on it.
func (n *Node) touchFamily(r *lww.Record) {
	n.Touch(r)
	for below := range n.Leases.Families.Descendants(r) {
		n.Touch(below)
	}
}

// audience returns who wants an entity's streams now.
func (n *Node) audience(r *lww.Record) stream.Audience {
	return n.interest.Audience(r, n.Tick(n.now))
}

// ScopeEntity returns the entity that stands for a scope, if there is one.
func (n *Node) ScopeEntity(path string) (lww.ID, bool) {
	if r := n.Leases.Scope(path); r != nil {
		return r.ID, true
	}
	return lww.ID{}, false
}

// Steer tells the room where this peer is, what it watches, and what it counts as near.
func (n *Node) Steer(now time.Duration, to *ownership.Presence) {
	n.Leases.Steer(now, to)
}

// Clear gives the host's order to empty a scope. It returns nil if this peer cannot.
func (n *Node) Clear(scope string) *ownership.Clearing { return n.Leases.Clear(scope) }

// Cleared reports whether an order has taken effect.
func (n *Node) Cleared(c *ownership.Clearing) bool { return n.Leases.Cleared(c) }
