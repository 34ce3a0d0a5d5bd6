package peer

import (
	"cmp"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/node"
	"github.com/dunlin/dunlin/internal/space"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/ownership"
)

// Stats counts a peer's traffic. Bytes leave out the 145 or so that WebRTC adds to each packet.
type Stats struct {
	BytesSent, BytesReceived     uint64
	PacketsSent, PacketsReceived uint64
	// Malformed counts the packets and messages dropped for breaking the format or their signature.
	Malformed uint64
	// DroppedMessages counts the channel messages that came while too many were waiting for Update.
	DroppedMessages uint64
	// Snapshots counts those merged. Mismatches counts the entities that digests found wrong, and had repaired.
	Snapshots, Mismatches uint64

	// ClockOffset is the room's time less this machine's monotonic clock.
	ClockOffset     time.Duration
	ServerConnected bool
	// ServerRefusal is why the signal server will not have this peer back, if it has said so. The peer plays on.
	ServerRefusal error
	Links         []LinkStats
}

// LinkStats describes one link.
type LinkStats struct {
	// Domain is Nobody while the other end has no seat.
	Domain Domain
	// Backbone links relay. The others go straight to nearby players.
	Backbone  bool
	RoundTrip time.Duration
	// Loss is the share of recent packets that were not acknowledged.
	Loss float64
	// ClockOffset is the other end's room clock less this one's.
	ClockOffset time.Duration
}

// Stats returns the counters. Any goroutine may call it.
func (p *Peer) Stats() Stats {
	now := p.driver.Lock()
	defer p.driver.Unlock()
	m, g := p.node.Stats(), p.node.Gossip.Stats()
	s := Stats{
		BytesSent: m.BytesSent, BytesReceived: m.BytesReceived, PacketsSent: m.PacketsSent, PacketsReceived: m.PacketsReceived,
		Malformed: m.Malformed, DroppedMessages: p.node.DroppedNotes(), Snapshots: g.Snapshots, Mismatches: g.Mismatches,
		ClockOffset: p.node.Clock().Now(now) - now, ServerConnected: m.ServerConnected, ServerRefusal: m.ServerRefusal,
	}
	for _, l := range m.Links {
		s.Links = append(s.Links, LinkStats{shownDomain(p.node.Charter(), l.Peer, Nobody), l.Backbone, l.RoundTrip, l.Loss, l.ClockOffset})
	}
	slices.SortStableFunc(s.Links, func(a, b LinkStats) int { return cmp.Compare(a.Domain, b.Domain) })
	return s
}

// Inspection is a copy of what a peer knows at this instant, which may be ahead of what its game has seen.
type Inspection struct {
	Domain, Host Domain
	Tick         Tick
	Members      []Member
	// Edges are the whole room's backbone links.
	Edges    []Edge
	Entities []EntityState
}

// Edge is a link between two members.
type Edge struct {
	A, B      Domain
	RoundTrip time.Duration
}

// EntityState is one entity in an [Inspection].
type EntityState struct {
	Entity     Entity
	Info       Info
	Position   *Vec
	Components map[string]Raw
}

// Inspect copies the room and the world, for a debugger. Any goroutine may call it.
func (p *Peer) Inspect() Inspection {
	now := p.driver.Lock()
	defer p.driver.Unlock()
	c := p.node.Leases.Charter()
	domain := func(id mesh.ID) Domain { return shownDomain(c, id, Nobody) }
	in := Inspection{Domain: domain(p.self), Host: Nobody, Tick: p.node.Tick(now)}
	if c == nil {
		return in
	}
	in.Host = domain(c.Host)
	for _, m := range p.node.Leases.Players() {
		in.Members = append(in.Members, Member{Domain: domain(m.ID), Name: m.Name, Meta: m.Meta, Scope: m.Scope})
	}
	slices.SortFunc(in.Members, func(a, b Member) int { return cmp.Compare(a.Domain, b.Domain) })
	for e := range p.node.Edges() {
		if domain(e.A) != Nobody && domain(e.B) != Nobody {
			in.Edges = append(in.Edges, Edge{domain(e.A), domain(e.B), 2 * e.Latency})
		}
	}
	for r := range p.node.Store.Records() {
		if l := r.Live(); l != nil && r.ID.Entity.Domain() < PredictedDomain && (l.Keeper() == 0 || p.node.Leases.Here(l.Keeper()) != nil) {
			in.Entities = append(in.Entities, p.inspect(c, r))
		}
	}
	slices.SortFunc(in.Entities, func(a, b EntityState) int { return cmp.Compare(a.Entity, b.Entity) })
	return in
}

func (p *Peer) inspect(c *mesh.Charter, r *lww.Record) EntityState {
	name := func(key lww.ID) Entity {
		shown, _ := c.Name(key)
		return Entity(shown)
	}
	id, l := name(r.ID), r.Live()
	s := EntityState{Entity: id, Info: describe(id, l.Traits, l.Epoch, shownDomain(c, l.Holder, id.Domain())), Components: map[string]Raw{}}
	s.Info.Held = l.Holder == p.self
	for _, component := range p.node.Streams.State(nil, r) {
		s.Info.note(component.Name, component.Value, component.Tick)
		if !ownership.Reserved(component.Name) {
			s.Components[component.Name] = slices.Clone(fromWire(component.Value, name))
		} else if at, ok := space.Decode(component.Value); ok && component.Name == ownership.Position {
			s.Position = &at
		}
	}
	return s
}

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
	t.f(PacketTrace{Tick: p.node.LastTick(), Peer: shownDomain(p.node.Charter(), other, Nobody), Sent: sent, Size: len(packet), Messages: t.messages})
}
