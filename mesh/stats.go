package mesh

import "time"

// Stats counts a peer's traffic. Bytes leave out what WebRTC adds to each packet.
type Stats struct {
	PacketsSent, PacketsReceived uint64
	BytesSent, BytesReceived     uint64
	// Malformed counts the packets and messages that were dropped for breaking the format or their signature.
	Malformed uint64

	ServerConnected bool
	// Socket is this peer's id at the signal server, if it is connected.
	Socket string
	// ServerRefusal is why the server will not have this peer back, if it has said so.
	ServerRefusal error
	Links         []LinkStats
}

// LinkStats describes one link.
type LinkStats struct {
	Peer        ID
	Backbone    bool
	RoundTrip   time.Duration
	Loss        float64
	ClockOffset time.Duration
}

// Stats returns the counters, and the links that are up.
func (m *Mesh) Stats() Stats {
	s := m.links.stats
	s.ServerConnected, s.Socket = m.server.id != "", m.server.id
	if m.server.refused {
		s.ServerRefusal = m.server.failure
	}
	for _, c := range m.links.all {
		if c.up() {
			offset, _ := m.clock.Offset(c.source())
			s.Links = append(s.Links, LinkStats{c.peer.id, c.role.backbone, c.RoundTrip(), c.Loss(), offset})
		}
	}
	return s
}
