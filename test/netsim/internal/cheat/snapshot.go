package cheat

import (
	"time"

	"github.com/dunlin/dunlin/gossip"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// forgeSnapshots has the room come to the cheater for a snapshot. It advertises
// transactions, withholds them, and says that they are pruned. The snapshot that its
// node then serves is of a doctored store.
func forgeSnapshots(c *Cheater) trick {
	return trick{
		act: func(now time.Duration, round int) {
			n := c.node
			if round%10 == 0 {
				c.commit(now)
			}
			c.doctor(now)
			pruned := wire.Start(wire.Pruned).Uint64(uint64(n.ID()))
			c.tell(now, pruned)
			if host := n.Mesh.Charter().Host; host != n.ID() {
				n.Mesh.Send(now, host, pruned, mesh.Delivery{Lane: mesh.Normal, Reliable: true})
			}
		},
		sending: func(_ mesh.LinkID, p []byte) {
			eachMessage(p, func(msg []byte) {
				if wire.Type(msg[0]) == wire.Routed && len(msg) > mesh.RoutedOverhead {
					msg = msg[mesh.RoutedOverhead:]
				}
				if stamp, ok := gossip.Peek(msg); ok && stamp.Author == c.node.ID() {
					clear(msg)
					c.attempts++
				}
			})
		},
	}
}

// doctor changes the cheater's own store. Of what others hold, it takes half under a higher
// lease, and leaves the rest out. It spares shared entities, which any member may despawn.
func (c *Cheater) doctor(now time.Duration) {
	n := c.node
	for r := range n.Store.Records() {
		l := r.Live()
		if l == nil || !c.heldByAnother(l) || r.ID.Entity.Domain() >= lww.PredictedDomain {
			continue
		}
		op := lww.Op{Kind: lww.Despawn, ID: r.ID, Epoch: l.Epoch}
		if r.ID.Entity.Counter()%2 == 0 && l.Transferable() {
			op.Kind, op.To, op.Components = lww.Grant, n.ID(), c.graffiti(now)
		}
		n.Store.Apply(&lww.Tx{Stamp: lww.Stamp{Author: l.Holder, Seq: n.Gossip.Position(l.Holder)}, Ops: []lww.Op{op}})
	}
	n.Store.Prune(now, func(_ *lww.Lease, live bool) time.Duration {
		if live {
			return -1
		}
		return 0
	})
}
