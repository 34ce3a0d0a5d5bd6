package mesh

import (
	"strings"
	"time"
)

// handshake is how a link is being set up, or was.
type handshake struct {
	// token is the offerer's name for the link, which both ends know.
	token   uint64
	offered bool
	// socket is the other end's, if the link is signalled through the server and not through the mesh.
	socket string
	// early marks a link between two peers that were in no room when it began.
	early bool
	// pace is the round trip that the handshake's timers allow for: the longer of the two ends' guesses.
	pace time.Duration

	// described is set once the other end's offer or answer has come. ours and theirs are what each end can be reached at.
	described    bool
	ours, theirs candidates
}

// timeout bounds the time from the offer until the channel opens, and from then until
// the hellos have crossed. Signalling, ICE, DTLS and SCTP take about seven round trips.
func (h *handshake) timeout() time.Duration { return max(6*time.Second, 3*time.Second+8*h.pace) }

// patience is how long a handshake takes if all is well. One that is older is probably cut off, or behind a NAT.
func (h *handshake) patience() time.Duration { return max(1200*time.Millisecond, 6*h.pace) }

func (c *conn) stalled(now time.Duration) bool { return c.opening() && now-c.began >= c.patience() }

// candidates sums up the addresses that one end has put forward.
type candidates struct {
	// public is an address that a STUN server saw, and relay one at a TURN server.
	public, relay bool
}

func (c *candidates) note(signal string) {
	c.public = c.public || strings.Contains(signal, " typ srflx")
	c.relay = c.relay || strings.Contains(signal, " typ relay")
}

// outside reports whether the end can be reached from beyond its own network.
func (c candidates) outside() bool { return c.public || c.relay }
