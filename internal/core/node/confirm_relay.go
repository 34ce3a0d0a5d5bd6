package node

import (
	"bytes"
	"maps"
	"time"

	"github.com/dunlin/dunlin/internal/core/link"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/mesh"
)

// confirmNetwork carries the replica's messages over the mesh.
type confirmNetwork struct{ n *Node }

func (c confirmNetwork) Send(now time.Duration, to mesh.ID, msg []byte) {
	c.n.Mesh.Send(now, to, msg, mesh.Delivery{Lane: confirmLane(msg), Reliable: true})
}

func confirmLane(msg []byte) mesh.Lane {
	if len(msg) > 32*link.MTU {
		return mesh.Bulk
	}
	return mesh.Normal
}

// isConfirm reports whether a message is one of confirmed state's.
func isConfirm(msg []byte) bool {
	t, _ := wire.Open(msg)
	return wire.Bulletin <= t && t <= wire.GoAlone
}

// onConfirm takes such a message. A bulletin names its own author, and bears its signature.
func (n *Node) onConfirm(now time.Duration, from mesh.Signed, msg []byte) error {
	switch t, _ := wire.Open(msg); t {
	case wire.Bulletin:
		return n.onBulletin(now, from.ID(), msg)
	case wire.LogHint:
		n.confirmed.Hint(now)
		return nil
	default:
		return n.confirmed.Message(now, from.ID(), msg)
	}
}

// Publish signs a bulletin, and sends it down this peer's tree.
func (c confirmNetwork) Publish(now time.Duration, msg []byte) {
	n := c.n
	n.confirmed.relay.serial++
	signed := n.Mesh.Sign(wire.Start(wire.Bulletin).Uint64(uint64(n.ID())).Uvarint(n.confirmed.relay.serial).Raw(msg))
	n.Mesh.Spread(now, n.ID(), 0, signed, mesh.Delivery{Lane: confirmLane(signed), Reliable: true})
}

// relay remembers which bulletins this peer has passed on.
type relay struct {
	// serial numbers this peer's own.
	serial uint64
	seen   map[mesh.ID]serials
}

// serials has the highest number seen, and a bit for it and each of the 63 before it. Any older counts as seen.
type serials struct{ highest, bits uint64 }

func (s serials) has(serial uint64) bool {
	return serial <= s.highest && (s.highest-serial >= 64 || s.bits>>(s.highest-serial)&1 != 0)
}

func (s serials) with(serial uint64) serials {
	if serial > s.highest {
		s = serials{serial, s.bits << (serial - s.highest)}
	}
	s.bits |= 1 << (s.highest - serial)
	return s
}

// onBulletin passes a bulletin on and takes it in, if it is new, and signed by the host or one of the committee.
func (n *Node) onBulletin(now time.Duration, via mesh.ID, msg []byte) error {
	c := &n.confirmed
	_, r := wire.Open(mesh.Unsigned(msg))
	origin, serial, body := mesh.ID(r.Uint64()), r.Uvarint(), r.Rest()
	if r.Err() != nil || len(body) > mesh.MaxMail {
		return wire.ErrMalformed
	}
	identity, known := n.Mesh.Identity(origin)
	seen, listed := c.relay.seen[origin]
	if !known || origin == n.ID() || !c.Heeds(now, origin) || seen.has(serial) {
		return nil
	}
	if !n.Mesh.Verify(&identity, msg) {
		return wire.ErrMalformed
	}
	if !listed {
		if c.relay.seen == nil {
			c.relay.seen = map[mesh.ID]serials{}
		}
		maps.DeleteFunc(c.relay.seen, func(id mesh.ID, _ serials) bool { return !n.Mesh.Reachable(id) })
	}
	c.relay.seen[origin] = seen.with(serial)
	n.Mesh.Spread(now, origin, via, bytes.Clone(msg), mesh.Delivery{Lane: confirmLane(msg), Reliable: true})
	_ = c.Bulletin(now, origin, body) // If it is malformed, that is no fault of the neighbour that relayed it.
	return nil
}
