package mesh

// LinkID names one WebRTC connection. The mesh picks it and never reuses it.
type LinkID uint32

// SignalKind says which step of a WebRTC handshake a [Signal] is.
type SignalKind uint8

// The steps of a handshake.
const (
	Offer SignalKind = iota + 1
	Answer
	Candidate
)

// Signal is one step of a WebRTC handshake. The mesh carries it to the other
// end, through the signal server or through other members, and does not read it.
type Signal struct {
	Kind SignalKind
	// Text is bare SDP for an offer or an answer, and JSON for a candidate.
	Text string
}

// Network is all that the mesh asks of the outside world. No method may block,
// keep its byte slices, or call back into the mesh: results come later, as inputs.
type Network interface {
	// Dial opens a socket to the signal server. SocketOpened or SocketClosed follows.
	Dial()
	// Tell sends a JSON value to another socket in the room.
	Tell(socket string, data []byte)

	// Offer starts a connection. Its offer and candidates come back through LinkSignal.
	Offer(link LinkID)
	// Answer starts the answering end of a connection. The offer follows through Apply.
	Answer(link LinkID)
	// Apply passes on a signal from the other end. Candidates may come before the description.
	Apply(link LinkID, signal Signal)
	// Close ends a connection in any state. No more inputs come for it.
	Close(link LinkID)
	// Send sends one datagram. It reports false, and drops the datagram, while the link is backed up.
	Send(link LinkID, packet []byte) bool
}
