package peer

import (
	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/mesh"
)

// PacketTrace describes one packet.
type PacketTrace struct {
	Tick Tick
	// Peer is the other end of the link.
	Peer Domain
	Sent bool
	Size int
	// Messages is valid only during the call.
	Messages []MessageTrace
}

// MessageTrace describes one message in a packet. docs/wire.md lists the kinds.
type MessageTrace struct {
	Kind string
	Size int
}

type tracer struct {
	f        func(PacketTrace)
	messages []MessageTrace
}

// Trace has f called for every packet, or stops that if f is nil. Any goroutine
// may call it. f runs on the network's path, so it must be quick and must not call the peer.
func (p *Peer) Trace(f func(PacketTrace)) {
	if f == nil {
		p.tracer.Store(nil)
	} else {
		p.tracer.Store(&tracer{f: f})
	}
}

func (p *Peer) trace(other mesh.ID, sent bool, packet []byte) {
	t := p.tracer.Load()
	if t == nil {
		return
	}
	t.messages = t.messages[:0]
	node.Dissect(packet, func(part node.Part) { t.messages = append(t.messages, MessageTrace{part.Kind, part.Size}) })
	t.f(PacketTrace{Tick: p.node.LastTick(), Peer: p.node.Domain(other), Sent: sent, Size: len(packet), Messages: t.messages})
}
