package peer

import (
	"cmp"
	"slices"
	"time"
)

// Stats counts a peer's traffic. Bytes leave out what WebRTC adds to each packet: about 56, or 145 to a browser.
type Stats struct {
	BytesSent, BytesReceived     uint64
	PacketsSent, PacketsReceived uint64
	// Malformed counts the packets and messages dropped for breaking the format or their signature.
	Malformed uint64
	// DroppedMessages counts the channel messages that came while too many were waiting for Update.
	DroppedMessages uint64
	// Snapshots counts those merged. Mismatches counts the entities that digests found wrong, and had repaired.
	Snapshots, Mismatches uint64
	// StreamsSent counts the entities' streamed updates that left in their round, and
	// StreamsDeferred those that were put off because the uplink is short.
	StreamsSent, StreamsDeferred uint64
	// Downloaded is how many bytes of the world a join or a rejoin has fetched, out of
	// DownloadSize. That is zero until it is known, and when no download is under way.
	Downloaded, DownloadSize int
	// Confirming counts this peer's calls of Confirm that have no outcome yet.
	Confirming int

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
	counters := p.node.Counters()
	m, g := counters.Mesh, counters.Gossip
	roomTime, _ := p.node.Time(now)
	s := Stats{
		BytesSent: m.BytesSent, BytesReceived: m.BytesReceived, PacketsSent: m.PacketsSent, PacketsReceived: m.PacketsReceived,
		Malformed: m.Malformed, DroppedMessages: p.node.DroppedNotes(), Snapshots: g.Snapshots, Mismatches: g.Mismatches,
		StreamsSent: counters.Streams.Sent, StreamsDeferred: counters.Streams.Deferred,
		Downloaded: counters.Download.Done, DownloadSize: counters.Download.Total, Confirming: counters.Confirming,
		ClockOffset: roomTime - now, ServerConnected: m.ServerConnected, ServerRefusal: m.ServerRefusal,
	}
	for _, l := range m.Links {
		s.Links = append(s.Links, LinkStats{p.node.Domain(l.Peer), l.Backbone, l.RoundTrip, l.Loss, l.ClockOffset})
	}
	slices.SortStableFunc(s.Links, func(a, b LinkStats) int { return cmp.Compare(a.Domain, b.Domain) })
	return s
}
