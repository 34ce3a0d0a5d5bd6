package vnet

// carrier is what a link's datagrams travel in.
type carrier struct {
	// headers is what makes a datagram an IP packet, and overhead all that
	// it costs beyond its payload, with its share of the carrier's own packets.
	headers, overhead int
}

var (
	// dataChannel has IP, UDP, DTLS and SCTP headers, and SCTP's acknowledgements.
	dataChannel = carrier{headers: 93, overhead: 145}
	// native is the SRTP track that two peers use when neither is a browser. It has
	// IP, UDP and RTP headers and SRTP's tag, and its share of ICE's consent checks.
	native = carrier{headers: 50, overhead: 56}
)

func (n *Network) carrier(a, b *Host) carrier {
	if n.model.Access(a.site).Browser || n.model.Access(b.site).Browser {
		return dataChannel
	}
	return native
}
