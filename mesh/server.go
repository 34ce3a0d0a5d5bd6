package mesh

import (
	"fmt"
	"slices"
	"time"
)

const (
	// A newcomer that has met only peers that it cannot play with gives up after this long.
	mismatchAfter = 700 * time.Millisecond
	maxRedial     = 3 * time.Second
)

// server tracks the socket to the signal server, which the mesh needs only to meet strangers.
type server struct {
	wanted, dialling bool
	dialledAt        time.Duration
	redial           backoff
	// id is this peer's socket, or empty while there is none.
	id string
	// greeted counts the later arrivals that were told that the room is occupied.
	greeted int

	sockets map[string]*socket
	// order has the sockets as they were first seen.
	order []*socket
	// strangers has those that no reachable peer advertises, by the routes of generation sifted.
	strangers []*socket
	sifted    uint64

	foundAt, joinBy time.Duration
	mismatch        error
	mismatchAt      time.Duration
	// refusal is why the server will not have this peer back.
	refusal error
}

// Connect dials the signal server, and keeps redialling it.
func (m *Mesh) Connect(now time.Duration) {
	m.server.wanted, m.server.refusal, m.server.joinBy = true, nil, now+m.cfg.JoinTimeout
	m.server.redial = backoff{}
	m.tendServer(now)
}

// SocketOpened reports that a dial succeeded, under this socket id.
func (m *Mesh) SocketOpened(now time.Duration, id string) {
	s := &m.server
	s.dialling, s.id, s.greeted = false, id, 0
	s.foundAt = now + m.cfg.FoundAfter + min(2*(now-s.dialledAt), 2*time.Second)
	m.readvertise(now, false)
}

// SocketClosed reports that a dial failed or the socket ended. If final, the
// server refused this peer. Either way, a member stays in the room.
func (m *Mesh) SocketClosed(now time.Duration, err error, final bool) {
	s := &m.server
	first := s.id == "" && s.redial.failures == 0
	if s.id != "" && now-s.dialledAt > maxRedial {
		s.redial = backoff{}
	}
	s.dialling, s.id, s.order, s.sifted = false, "", nil, 0
	clear(s.sockets)
	m.retryLater(now, &s.redial, 250*time.Millisecond, maxRedial)
	switch {
	case final && m.Charter() == nil:
		m.fail(err)
	case final:
		s.wanted, s.refusal = false, err
	case first && m.Charter() == nil:
		m.fail(fmt.Errorf("%w: %w", ErrServerUnreachable, err))
	}
}

// SocketJoined reports another socket in the room.
func (m *Mesh) SocketJoined(now time.Duration, id string) {
	s := m.noteSocket(now, id)
	if s == nil {
		return
	}
	s.listed = true
	// The two sockets before a newcomer speak up whether or not they are members
	// yet, so of peers that start together only the first founds a room.
	if m.server.greeted++; m.server.greeted <= 2 || m.Charter() != nil && m.rank(s) < 2*firstOfferers {
		m.sendStep(now, id, nil, step{Kind: occupied})
	}
	m.tendSockets(now)
}

// SocketLeft reports that another socket closed. That says nothing of its peer, whose links may be fine.
func (m *Mesh) SocketLeft(now time.Duration, id string) {
	for _, p := range m.roster {
		if p.advert.socket == id {
			p.socketLeft = id
		}
	}
	if s := m.server.sockets[id]; s != nil {
		m.forgetSocket(s)
		if s.spoke {
			m.server.foundAt = max(m.server.foundAt, now+m.cfg.FoundAfter)
		}
	}
	if c := m.handshakeWith(id, nil); c != nil && c.binding == nil {
		m.drop(now, c)
	}
}

func (s *server) mismatched(now time.Duration, socket string, why error) {
	if other := s.sockets[socket]; other != nil {
		other.foreign = true
	}
	if s.mismatch == nil {
		s.mismatch, s.mismatchAt = why, now
	}
}

func (m *Mesh) tendServer(now time.Duration) {
	s := &m.server
	if s.wanted && !s.dialling && s.id == "" && s.redial.ready(now) && !m.adverts.leaving {
		s.dialling, s.dialledAt = true, now
		m.net.Dial()
	}
	if s.wanted && !m.room.Stance().Returning {
		m.tendJoin(now)
	}
	m.tendSockets(now)
}

// tendJoin founds a room if there is none, or gives up on one that will not have this peer.
func (m *Mesh) tendJoin(now time.Duration) {
	s := &m.server
	linked := slices.ContainsFunc(m.links, (*conn).up)
	occupied := slices.ContainsFunc(s.order, func(other *socket) bool { return other.spoke })
	switch {
	case s.mismatch != nil && !linked && now-s.mismatchAt >= mismatchAfter:
		m.fail(s.mismatch)
	case s.id != "" && m.Charter() == nil && !occupied && len(m.links) == 0 && s.mismatch == nil && now >= s.foundAt:
		m.Found(now)
	case now < s.joinBy:
	case s.id == "" && !linked:
		m.fail(fmt.Errorf("%w: no answer in %v", ErrServerUnreachable, m.cfg.JoinTimeout))
	case !linked:
		m.fail(fmt.Errorf("%w: the room has peers, but no link to them opened in %v; a NAT may need a STUN or TURN server",
			ErrJoinTimeout, m.cfg.JoinTimeout))
	default:
		m.fail(fmt.Errorf("%w: the host did not admit this peer in %v", ErrJoinTimeout, m.cfg.JoinTimeout))
	}
}
