package mesh

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
)

const (
	helloInterval = 100 * time.Millisecond
	// MaxBuild bounds the name of a game's build, in bytes.
	MaxBuild = 128
	// A refused link stays open this long, so that the other end learns why.
	refusalTime = 400 * time.Millisecond
)

// greeting is the exchange of hellos, by which each end of an open channel proves who it is.
type greeting struct {
	// binding is made from the two DTLS fingerprints. A hello signs it, so a
	// peer in the middle cannot pass one link's hello on to another.
	binding, hello []byte
	sentAt         time.Duration
	// confirmed is set once the other end has shown that it has this end's hello.
	confirmed bool
}

func (g *greeting) begun() bool { return g.binding != nil }

func (g *greeting) due(now, pace time.Duration) bool {
	return g.begun() && !g.confirmed && now-g.sentAt >= min(max(helloInterval, pace/4), refusalTime/2)
}

// bound is what a hello's signature covers.
func (c *conn) bound(hello []byte) wire.Writer {
	return wire.Writer(slices.Clone(hello)).Uint64(c.token).Bytes(c.greeting.binding)
}

// opened starts the greeting on a channel that can now carry packets.
func (s *linkSet) opened(now time.Duration, id LinkID, binding []byte, overhead int) {
	c := s.byID[id]
	if c == nil || c.greeting.begun() {
		return
	}
	c.overhead = overhead
	c.greeting.binding, c.changedAt = append([]byte{}, binding...), now
	hello := wire.Start(wire.Hello).Uint16(wire.Version).
		Raw(s.keys.identity[:]).Count(s.cfg.TickRate).Text(s.cfg.Build)
	signed := s.keys.sign(c.bound(hello))
	c.greeting.hello = hello.Raw(signed[len(Unsigned(signed)):])
	s.greet(now, c)
}

func (s *linkSet) greet(now time.Duration, c *conn) {
	c.greeting.sentAt = now
	s.transmit(c, c.greeting.hello)
}

func (s *linkSet) onHello(now time.Duration, c *conn, packet []byte) error {
	if !c.opening() || c.closeAt != 0 {
		return nil
	}
	_, r := wire.Open(packet)
	if version := r.Uint16(); r.Err() == nil && version != wire.Version {
		s.refuse(now, c, fmt.Errorf("%w: the room speaks version %d, and this peer %d", ErrVersion, version, wire.Version))
		return nil
	}
	identity, rate, build := readIdentity(&r), r.Count(1<<20), r.Bytes(MaxBuild)
	signature := r.Rest()
	if r.Err() != nil || !s.keys.verify(&identity, c.bound(packet[:len(packet)-len(signature)]).Raw(signature)) {
		return wire.ErrMalformed
	}
	switch p := s.roster.add(now, identity); {
	case rate != s.cfg.TickRate:
		s.refuse(now, c, fmt.Errorf("%w: the room runs at %d, and this peer at %d", ErrTickRate, rate, s.cfg.TickRate))
	case !bytes.Equal(build, []byte(s.cfg.Build)):
		s.refuse(now, c, fmt.Errorf("%w: the room has %q, and this peer %q", ErrBuild, build, s.cfg.Build))
	case p == nil || p == s.roster.self || c.peer != nil && c.peer != p,
		p.link != nil && p.link.token < c.token: // Of two links between one pair, both ends keep the same.
		s.close(now, c)
	default:
		s.raise(now, c, p)
	}
	return nil
}

func (s *linkSet) refuse(now time.Duration, c *conn, why error) {
	c.closeAt = now + refusalTime
	s.events.mismatched(now, c, why)
}
