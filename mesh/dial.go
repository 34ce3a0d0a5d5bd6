package mesh

import (
	"encoding/json"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
)

// maxSignal bounds the text of one handshake step.
const maxSignal = 16 << 10

// Besides the three steps of WebRTC, a handshake has two of its own.
const (
	// decline turns an offer down, so that the offerer need not wait for a timeout.
	decline SignalKind = Candidate + 1 + iota
	// occupied tells a newcomer that the room is not empty, so it should not found one.
	occupied
)

// step is a Signal on its way, through the server as JSON or through the mesh as mail.
type step struct {
	Kind  SignalKind `json:"kind"`
	Token uint64     `json:"token,string,omitempty"`
	Text  string     `json:"text,omitempty"`
	// Spare marks an offer of a link that is not for the backbone.
	Spare bool `json:"-"`
}

// envelope keeps Dunlin's signals apart from those of stock matchbox clients.
type envelope struct {
	Dunlin *step
}

// offer starts a link, to a socket or else to a member.
func (m *Mesh) offer(now time.Duration, socket string, to *member, backbone bool) *conn {
	c := m.newConn(now, m.rand.Uint64(), backbone)
	c.offered, c.socket, c.peer = true, socket, to
	m.net.Offer(c.id)
	return c
}

// LinkSignal takes a local description or candidate, and sends it to the other end.
func (m *Mesh) LinkSignal(now time.Duration, id LinkID, s Signal) {
	if c := m.linkByID[id]; c != nil && c.binding == nil {
		m.sendStep(now, c.socket, c.peer, step{Kind: s.Kind, Token: c.token, Text: s.Text, Spare: !c.role.backbone})
	}
}

func (m *Mesh) sendStep(now time.Duration, socket string, to *member, s step) {
	if socket == "" {
		msg := wire.Start(wire.Signal).Byte(byte(s.Kind)).Flags(s.Spare).Uint64(s.Token).Text(s.Text)
		m.Post(now, to.id, msg, Normal)
	} else if data, err := json.Marshal(envelope{&s}); err == nil && m.server.id != "" {
		m.net.Tell(socket, data)
	}
}

// SocketData takes what another socket sent. What is not Dunlin's is ignored.
func (m *Mesh) SocketData(now time.Duration, from string, data []byte) {
	var e envelope
	if json.Unmarshal(data, &e) != nil || e.Dunlin == nil || len(e.Dunlin.Text) > maxSignal {
		return
	}
	if s := m.noteSocket(now, from); s != nil {
		s.spoke, s.listed = true, true
		m.onStep(now, from, nil, *e.Dunlin)
	}
}

func (m *Mesh) onMailedStep(now time.Duration, from *member, r wire.Reader) error {
	s := step{Kind: SignalKind(r.Byte())}
	r.Flags(&s.Spare)
	s.Token, s.Text = r.Uint64(), string(r.Bytes(maxSignal))
	if r.End() == nil {
		m.onStep(now, "", from, s)
	}
	return r.Err()
}

func (m *Mesh) onStep(now time.Duration, socket string, from *member, s step) {
	c := m.handshakeWith(socket, from)
	switch {
	case s.Kind == Offer:
		m.onOffer(now, socket, from, s, c)
	case c == nil || c.token != s.Token:
	case s.Kind == decline:
		m.drop(now, c)
	case s.Kind == Answer && c.offered, s.Kind == Candidate:
		m.net.Apply(c.id, Signal{Kind: s.Kind, Text: s.Text})
	}
}

// handshakeWith returns the link being set up with a socket or a member. There is at most one.
func (m *Mesh) handshakeWith(socket string, p *member) *conn {
	for _, c := range m.links {
		if !c.up() && c.socket == socket && c.peer == p {
			return c
		}
	}
	return nil
}

func (m *Mesh) onOffer(now time.Duration, socket string, from *member, s step, rival *conn) {
	if rival != nil {
		// Both ends offered at once. SDP cannot roll back, so the lower token
		// wins and the loser answers on a fresh connection.
		if rival.token == s.Token || rival.offered && rival.token < s.Token {
			return
		}
		m.drop(now, rival)
	}
	if !m.accepts(now, socket, from, s.Spare) {
		m.sendStep(now, socket, from, step{Kind: decline, Token: s.Token})
		return
	}
	c := m.newConn(now, s.Token, !s.Spare)
	c.socket, c.peer, c.role.needed = socket, from, m.claim(from) == forNeededSpare
	m.net.Answer(c.id)
	m.net.Apply(c.id, Signal{Kind: Offer, Text: s.Text})
}

// accepts decides on an offer, and makes room for it.
func (m *Mesh) accepts(now time.Duration, socket string, from *member, spare bool) bool {
	switch {
	case m.adverts.leaving:
		return false
	case spare:
		return m.makeRoom(now, m.claim(from))
	case socket == "":
		return m.backboneCount() < m.backboneLimit() && m.makeRoom(now, forBackbone)
	case m.routes.sockets[socket]:
		return false // It is already in the mesh, and has not yet heard that this peer is.
	case !m.room.Stance().Returning:
		// A newcomer needs few ways in. Offers that stall do not count, so others can step in.
		return m.countLinks(func(c *conn) bool { return c.up() || now-c.began < stalledAfter }) < waysIn &&
			m.makeRoom(now, forStranger)
	}
	return m.makeRoom(now, forStranger)
}

func (m *Mesh) handshakeFailed(now time.Duration, c *conn) {
	if c.peer != nil && c.offered {
		m.retryLater(now, &c.peer.dialling, 2*time.Second, time.Minute)
	}
	if s := m.server.sockets[c.socket]; s != nil && c.offered {
		m.retrySocket(now, s)
	}
}

func (m *Mesh) countLinks(counts func(*conn) bool) (n int) {
	for _, c := range m.links {
		if counts(c) {
			n++
		}
	}
	return n
}
