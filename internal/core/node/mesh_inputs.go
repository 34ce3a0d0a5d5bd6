package node

import (
	"time"

	"github.com/dunlin/dunlin/mesh"
)

// These inputs of driver.Machine concern the mesh alone.

// SocketOpened reports that a dial succeeded.
func (n *Node) SocketOpened(now time.Duration, id string) { n.Mesh.SocketOpened(now, id) }

// SocketGreeted reports what the server said as the socket opened.
func (n *Node) SocketGreeted(now time.Duration, g mesh.Greeting) { n.Mesh.SocketGreeted(now, g) }

// SocketClosed reports that a dial failed or the socket ended.
func (n *Node) SocketClosed(now time.Duration, err error, final bool) {
	n.Mesh.SocketClosed(now, err, final)
}

// SocketJoined reports another socket in the room.
func (n *Node) SocketJoined(now time.Duration, id string) { n.Mesh.SocketJoined(now, id) }

// SocketLeft reports that another socket closed.
func (n *Node) SocketLeft(now time.Duration, id string) { n.Mesh.SocketLeft(now, id) }

// SocketNamed reports who the server says is behind another socket.
func (n *Node) SocketNamed(now time.Duration, id, subject string) {
	n.Mesh.SocketNamed(now, id, subject)
}

// SocketData takes what another socket sent.
func (n *Node) SocketData(now time.Duration, from string, data []byte) {
	n.Mesh.SocketData(now, from, data)
}

// LinkSignal takes a local description or candidate.
func (n *Node) LinkSignal(now time.Duration, link mesh.LinkID, s mesh.Signal) {
	n.Mesh.LinkSignal(now, link, s)
}

// LinkOpened reports that a link can carry packets.
func (n *Node) LinkOpened(now time.Duration, link mesh.LinkID, binding []byte, overhead int) {
	n.Mesh.LinkOpened(now, link, binding, overhead)
}

// LinkClosed reports that a link failed, or that the other end closed it.
func (n *Node) LinkClosed(now time.Duration, link mesh.LinkID) { n.Mesh.LinkClosed(now, link) }
