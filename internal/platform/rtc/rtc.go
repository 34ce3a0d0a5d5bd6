// Package rtc makes WebRTC links that carry datagrams, unordered and unreliable, and
// are set up by trickle ICE. It runs on pion, and in a browser on the browser's own
// WebRTC. Two native peers use an SRTP track, and a link with a browser a data channel.
//
// A link never times out. Its owner decides when a handshake has taken too long
// or a link has gone quiet, and closes it.
package rtc

import (
	"log/slog"
	"sync"

	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/signaling"
)

// Config holds the settings that all of an endpoint's links share.
type Config struct {
	// Loopback keeps ICE on loopback addresses. It uses no STUN, and no TURN
	// unless RelayOnly is set and the server is on loopback too.
	Loopback bool
	// RelayOnly sends everything through TURN, which hides this peer's address.
	RelayOnly bool
	// ChannelOnly makes a native peer link as a browser does, to measure or test that.
	ChannelOnly bool
	// Net replaces the machine's network, for instance with pion's vnet. A
	// browser ignores it.
	Net Net
	// Logger gets the WebRTC stack's complaints, at the debug level.
	Logger *slog.Logger
}

// Handler hears from one link. Calls come from the link's own goroutines, never
// from inside a method of [Link], and may block. One may still be under way
// when [Link.Close] returns.
type Handler interface {
	// Signal hands over the local description, and after it each candidate.
	Signal(signal mesh.Signal)
	// Opened comes before the first packet. Both ends get the same binding,
	// unless someone in the middle has replaced a DTLS certificate.
	// overhead is the bytes that the carrier adds to each datagram.
	Opened(binding []byte, overhead int)
	// Packet delivers a datagram, which is valid only during the call.
	Packet(packet []byte)
	// Closed is the last call, unless the link was closed at this end.
	Closed(cause error)
}

// Endpoint makes one peer's links.
type Endpoint struct {
	config  Config
	stack   stack
	running sync.WaitGroup
}

// New returns an endpoint. It touches the network only once it has a link.
func New(config Config) *Endpoint {
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	return &Endpoint{config: config, stack: newStack(config)}
}

// Offer starts a link whose first signal is an offer. It does not block.
func (e *Endpoint) Offer(servers []signaling.ICEServer, h Handler) *Link {
	return e.start(true, servers, h)
}

// Answer starts a link that waits for an offer. It does not block.
func (e *Endpoint) Answer(servers []signaling.ICEServer, h Handler) *Link {
	return e.start(false, servers, h)
}

// Wait returns once every link has ended and freed its sockets and goroutines,
// or has had five seconds to do so.
func (e *Endpoint) Wait() { e.running.Wait() }

func (e *Endpoint) start(offering bool, servers []signaling.ICEServer, h Handler) *Link {
	l := newLink(e.config, offering, h)
	e.running.Go(func() { l.run(e.stack, e.config.usable(servers)) })
	return l
}
