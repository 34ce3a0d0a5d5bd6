package mesh

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/link"
	"github.com/dunlin/dunlin/internal/core/wire"
)

const (
	helloInterval = 100 * time.Millisecond
	// MaxBuild bounds the name of a game's build, in bytes.
	MaxBuild = 128
	// A refused link stays open this long, so that the other end learns why.
	refusalTime = 400 * time.Millisecond
)

// LinkOpened reports that a link can carry packets. Both ends must get the same
// binding, made from their DTLS fingerprints: a hello signs it, so a peer in the
// middle cannot pass one link's hello on to another.
func (m *Mesh) LinkOpened(now time.Duration, id LinkID, binding []byte) {
	c := m.linkByID[id]
	if c == nil || c.binding != nil {
		return
	}
	c.binding = append([]byte{}, binding...)
	hello := wire.Start(wire.Hello).Uint16(wire.Version).
		Raw(m.self.identity[:]).Count(m.cfg.TickRate).Text(m.cfg.Build)
	signed := m.Sign(c.bound(hello))
	c.hello = hello.Raw(signed[len(Unsigned(signed)):])
	m.greet(now, c)
}

// bound is what a hello's signature covers.
func (c *conn) bound(hello []byte) wire.Writer {
	return wire.Writer(slices.Clone(hello)).Uint64(c.token).Bytes(c.binding)
}

func (m *Mesh) greet(now time.Duration, c *conn) {
	c.helloAt = now
	m.transmit(c, c.hello)
}

func (m *Mesh) onHello(now time.Duration, c *conn, packet []byte) error {
	if c.up() || c.closeAt != 0 {
		return nil
	}
	_, r := wire.Open(packet)
	if version := r.Uint16(); r.Err() == nil && version != wire.Version {
		m.refuse(now, c, fmt.Errorf("%w: the room speaks version %d, and this peer %d", ErrVersion, version, wire.Version))
		return nil
	}
	identity, rate, build := readIdentity(&r), r.Count(1<<20), r.Bytes(MaxBuild)
	signature := r.Rest()
	if r.Err() != nil || !m.Verify(&identity, c.bound(packet[:len(packet)-len(signature)]).Raw(signature)) {
		return wire.ErrMalformed
	}
	switch p := m.member(identity); {
	case rate != m.cfg.TickRate:
		m.refuse(now, c, fmt.Errorf("%w: the room runs at %d, and this peer at %d", ErrTickRate, rate, m.cfg.TickRate))
	case !bytes.Equal(build, []byte(m.cfg.Build)):
		m.refuse(now, c, fmt.Errorf("%w: the room has %q, and this peer %q", ErrBuild, build, m.cfg.Build))
	case p == nil || p == m.self || c.peer != nil && c.peer != p,
		p.link != nil && p.link.token < c.token: // Of two links between one pair, both ends keep the same.
		m.drop(now, c)
	default:
		m.raise(now, c, p)
	}
	return nil
}

func (m *Mesh) refuse(now time.Duration, c *conn, why error) {
	c.closeAt = now + refusalTime
	m.server.mismatched(now, c.socket, why)
}

// raise puts a proven link to use.
func (m *Mesh) raise(now time.Duration, c *conn, p *member) {
	if p.link != nil {
		m.drop(now, p.link)
	}
	c.Conn, c.peer, c.heard, c.raisedAt = link.New(now, &m.uplink), p, now, now
	c.pulse = pulsing{due: now, sentAt: now - time.Second, checkAt: now + checkInterval, advertsDue: link.Never}
	c.role.wantedAt = now
	p.link, p.dialling = c, backoff{}
	if s := m.server.sockets[c.socket]; s != nil {
		s.backoff, s.idleSince = backoff{}, now
	}
	m.schedule(c)
	if m.expelled(p) {
		m.dismiss(now, c)
	} else if c.role.backbone {
		m.readvertise(now, !p.reachable)
		m.introduce(now, c)
	}
	m.handler.Linked(now, p.id, true)
}
