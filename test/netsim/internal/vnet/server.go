package vnet

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/mesh"
)

const (
	// FrameOverhead is the JSON envelope and the WebSocket, TCP and IP headers of a signal.
	FrameOverhead = 130
	// tcpRetransmit is what a lost segment costs, and maxRetransmits how often it can in a row.
	tcpRetransmit  = 200 * time.Millisecond
	maxRetransmits = 5
	// keepAliveTimeout is how long either end takes to notice that a socket has gone silent.
	keepAliveTimeout = 3 * time.Second
	// settleTime is for how long a restarted server tells newcomers that members may be redialling.
	settleTime = 3 * time.Second
	// serverSite stands for the server in the trace hash.
	serverSite = -1
)

var (
	errRefused = errors.New("connection refused")
	errSilent  = errors.New("the signal server stopped answering")
	errReset   = errors.New("connection reset by the signal server")
)

// server relays signals as Dunlin's own does. Partitions and cuts do not touch it.
type server struct {
	down bool
	// settledAt is zero at first, as if the server had long been up.
	settledAt time.Duration
	rooms     map[string][]*socket
	sockets   map[string]*socket
}

// socket is a WebSocket. Each direction delivers everything, in order.
type socket struct {
	host     *Host
	id, room string
	up, down time.Duration // when the last frame each way arrives
	stranded bool          // its host has changed address
}

// SetSignal starts or stops the signal server. Stopping it ends every socket.
func (n *Network) SetSignal(up bool) {
	if up && n.server.down {
		n.server.settledAt = n.loop.Now() + settleTime
	}
	n.server.down = !up
	if up {
		return
	}
	for _, id := range slices.Sorted(maps.Keys(n.server.sockets)) {
		n.server.sockets[id].fail(errReset)
	}
	clear(n.server.sockets)
	clear(n.server.rooms)
}

// Dial implements [mesh.Network].
func (h *Host) Dial() {
	h.hangUp()
	n := h.net
	a, b := n.rand.Uint64(), n.rand.Uint64()
	s := &socket{host: h, room: h.url, id: fmt.Sprintf("%08x-%04x-4%03x-8%03x-%012x", a>>32, a>>16&0xffff, a&0xfff, b>>52, b&(1<<48-1))}
	h.socket = s
	tcpHandshake := 2 * n.model.ServerLatency(h.site)
	s.toServer(tcpHandshake, func() {
		if n.server.down {
			s.fail(errRefused)
			return
		}
		greeting := mesh.Greeting{Settling: max(n.server.settledAt-n.loop.Now(), 0)}
		s.toClient(func(now time.Duration) {
			h.machine.SocketOpened(now, s.id)
			h.machine.SocketGreeted(now, greeting)
		})
		for _, other := range n.server.rooms[s.room] {
			other.toClient(func(now time.Duration) { other.host.machine.SocketJoined(now, s.id) })
		}
		n.server.rooms[s.room] = append(n.server.rooms[s.room], s)
		n.server.sockets[s.id] = s
	})
}

// Tell implements [mesh.Network].
func (h *Host) Tell(to string, data []byte) {
	s, n := h.socket, h.net
	if s == nil || s.stranded {
		return
	}
	data = bytes.Clone(data)
	h.sent += uint64(len(data) + FrameOverhead)
	n.record(h.site, serverSite, data)
	s.toServer(0, func() {
		if other := n.server.sockets[to]; other != nil && other.room == s.room && n.server.sockets[s.id] == s {
			other.toClient(func(now time.Duration) { other.host.machine.SocketData(now, s.id, data) })
		}
	})
}

func (h *Host) hangUp() {
	s, server := h.socket, &h.net.server
	if s == nil {
		return
	}
	h.socket = nil
	s.toServer(0, func() {
		if server.sockets[s.id] != s {
			return
		}
		delete(server.sockets, s.id)
		server.rooms[s.room] = slices.DeleteFunc(server.rooms[s.room], func(other *socket) bool { return other == s })
		for _, other := range server.rooms[s.room] {
			other.toClient(func(now time.Duration) { other.host.machine.SocketLeft(now, s.id) })
		}
	})
}

// strand silences a socket both ways, until each end gives up on it.
func (s *socket) strand() {
	h := s.host
	s.stranded = true
	h.net.loop.After(keepAliveTimeout, func() {
		h.input(func(now time.Duration) {
			if h.socket == s {
				h.hangUp()
				h.machine.SocketClosed(now, errSilent, false)
			}
		})
	})
}

func (s *socket) fail(err error) {
	s.toClient(func(now time.Duration) {
		s.host.socket = nil
		s.host.machine.SocketClosed(now, err, false)
	})
}

func (s *socket) toServer(wait time.Duration, arrive func()) {
	l := s.host.net.loop
	s.up = max(s.up, l.Now()+wait+s.delay())
	l.After(s.up-l.Now(), arrive)
}

func (s *socket) toClient(call func(now time.Duration)) {
	l := s.host.net.loop
	s.down = max(s.down, l.Now()+s.delay())
	l.After(s.down-l.Now(), func() {
		s.host.input(func(now time.Duration) {
			if s.host.socket == s && !s.stranded {
				call(now)
			}
		})
	})
}

func (s *socket) delay() time.Duration {
	n := s.host.net
	delay := n.model.ServerLatency(s.host.site)
	for range maxRetransmits {
		if n.rand.Float64() >= n.model.Conditions().Loss {
			break
		}
		delay += tcpRetransmit
	}
	return delay
}
