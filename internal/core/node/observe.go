package node

import (
	"slices"
	"strings"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/gossip"
	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/link"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/ownership"
)

// Position returns how many of an author's transactions have been applied.
func (n *Node) Position(author mesh.ID) uint64 { return n.Gossip.Position(author) }

// Term returns a number that is equal on two nodes whose stores stand on the same term.
func (n *Node) Term() uint64 {
	t := n.Store.Lineage().Head()
	return uint64(t.Host) + uint64(t.Number)
}

// Watch has f called whenever a log's position moves.
func (n *Node) Watch(f func(author mesh.ID, seq uint64)) { n.watch = f }

// Inspect is [Node.Entity] with the ledger's word too: its confirmed values, and whether a scarce entity lives.
func (n *Node) Inspect(id lww.ID, tick clock.Tick) Entity {
	e, account := n.Entity(id, tick), n.confirmed.Ledger().Account(id)
	if e.Lease == nil || !account.Scarce() && (account.Despawned() || e.Lease.Cell(ownership.Scarce) != nil) {
		return Entity{}
	}
	for _, v := range account.All() {
		e.State = append(slices.DeleteFunc(e.State, func(c lww.Component) bool { return c.Name == v.Name }), lww.Component{Name: v.Name, Value: v.Data})
	}
	slices.SortFunc(e.State, func(a, b lww.Component) int { return strings.Compare(a.Name, b.Name) })
	return e
}

// Part is one message in a packet, or one fragment of a message.
type Part struct {
	Kind string
	Size int
	// Author and Seq are set on a transaction, or on its first fragment.
	Author mesh.ID
	Seq    uint64
}

// Dissect calls f with each part of a packet, without a node's help.
func Dissect(packet []byte, f func(Part)) {
	if t, _ := wire.Open(packet); t != wire.Data {
		f(Part{Kind: t.String(), Size: len(packet)})
		return
	}
	link.Dissect(packet, func(msg []byte, first bool) {
		part := Part{Kind: "fragment", Size: len(msg)}
		if first {
			if wire.Type(msg[0]) == wire.Routed && len(msg) > mesh.RoutedOverhead {
				msg = msg[mesh.RoutedOverhead:]
			}
			part.Kind = wire.Type(msg[0]).String()
			if wire.Type(msg[0]) == wire.Transaction {
				stamp, _ := gossip.Peek(msg)
				part.Author, part.Seq = stamp.Author, stamp.Seq
			}
		}
		f(part)
	})
}

// LastTick returns the tick at which the node last ran.
func (n *Node) LastTick() clock.Tick { return n.Tick(n.now) }

func (n *Node) logCharters() {
	if n.cfg.Logger != nil {
		n.logCharter("following a charter", &n.followed, n.Mesh.Charter())
		n.logCharter("caught up with a charter", &n.settled, n.Leases.Charter())
	}
}

func (n *Node) logCharter(what string, last **charter.Charter, c *charter.Charter) {
	if *last == c {
		return
	}
	*last = c
	var host lww.Domain
	var present, absent []lww.Domain
	for _, s := range c.Seats {
		if s.ID == c.Host {
			host = s.Domain
		}
		switch s.Standing {
		case charter.Present:
			present = append(present, s.Domain)
		case charter.Absent:
			absent = append(absent, s.Domain)
		}
	}
	n.cfg.Logger.Debug(what, "term", c.Term().Number, "host", host, "present", present, "absent", absent)
}
