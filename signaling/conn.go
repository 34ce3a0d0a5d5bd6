// Package signaling speaks the matchbox protocol, by which a server introduces
// peers and relays their WebRTC offers. It holds the client side only, so a
// game that embeds a peer does not link in the server.
package signaling

import (
	"context"
	"encoding/json"
)

// PeerID names one socket. A peer that redials gets a new one.
type PeerID string

// EventKind says which of the protocol's events an [Event] is.
type EventKind uint8

const (
	// NewPeer goes to those already in the room when a socket joins it.
	NewPeer EventKind = iota + 1
	// PeerLeft says that a socket closed.
	PeerLeft
	// Signal carries data from another socket in the room.
	Signal
)

// Event is something that happened in the room.
type Event struct {
	Kind EventKind
	// Peer is the socket that joined, left or sent the signal.
	Peer PeerID
	// Data is a signal's payload: any JSON value.
	Data json.RawMessage
	// Subject is the server's word for who sent a signal: the subject of its
	// token, or the player that its lobby ticket names. The sender cannot choose
	// it. It is empty if the sender has neither, or if the server is a stock one.
	Subject string
}

// ICEServer is a STUN or TURN server, in the shape that browsers take.
type ICEServer struct {
	URLs       []string `json:"urls"`
	Username   string   `json:"username,omitempty"`
	Credential string   `json:"credential,omitempty"`
}

// Conn is one socket in a room. One goroutine may call Receive while others
// call the remaining methods.
type Conn interface {
	// ID is the name by which the others in the room know this socket.
	ID() PeerID
	// ICEServers returns the STUN and TURN servers that the room offers, if any.
	// Their credentials are renewed, so ask again for each new connection.
	ICEServers() []ICEServer
	// Receive waits for the next event. Any error ends the socket, and a
	// [*RefusedError] says not to redial.
	Receive() (Event, error)
	// Send queues a signal for another socket. It does not block.
	Send(to PeerID, data json.RawMessage) error
	// Close ends the socket and its goroutines, and unblocks Receive.
	Close() error
}

// Dialer opens sockets. The context bounds the dial, not the socket's life.
type Dialer interface {
	Dial(ctx context.Context, url string) (Conn, error)
}
