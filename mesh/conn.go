package mesh

import (
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/link"
)

// stage is how far a link has got.
type stage uint8

const (
	// An opening link is being signalled, or its ends have yet to prove who they are.
	opening stage = iota
	up
	// A quiet link has stopped carrying packets. Routes avoid it, but it is kept in case they return.
	quiet
	closed
)

// conn is a link at any stage.
type conn struct {
	// Conn is nil while it is opening.
	*link.Conn
	id    LinkID
	stage stage
	// overhead is what its carrier adds to each packet.
	overhead int
	// began is when the handshake did, and changedAt when the link reached its stage.
	began, changedAt time.Duration
	// closeAt, if set, is when to close a link whose other end has been told why.
	closeAt time.Duration
	// due is when the link next has something to send.
	due time.Duration

	// peer is the other end, or while opening, the member through which it is signalled.
	peer *member
	handshake
	greeting greeting
	role     role
	liveness liveness
	pulse    pulsing
	owed     owedAdverts
	onward   onward

	// latency is what this end advertises, and latencyAt when that last changed.
	latency, latencyAt time.Duration
	// shunnedAt, if set, is when the other end was last found not to relay.
	shunnedAt time.Duration
}

// role says what a link is for. Either end may change it, and the later change wins.
type role struct {
	// backbone links are advertised and relay. The others are spares.
	backbone bool
	serial   uint8
	// A spare is kept while either end wants it. needed marks one that this end
	// is using, and does not just expect to.
	wanted, needed bool
	wantedAt       time.Duration
}

func (c *conn) up() bool      { return c.stage == up }
func (c *conn) opening() bool { return c.stage == opening }

// relays reports whether c is a backbone link that is up.
func (c *conn) relays() bool { return c.stage == up && c.role.backbone }

// idle reports whether c is a spare that this end has no present use for.
func (c *conn) idle() bool { return !c.role.backbone && !c.role.needed }

func (c *conn) source() clock.Source { return clock.Source(c.id) }

func (c *conn) peerID() ID {
	if c.peer == nil {
		return 0
	}
	return c.peer.id
}
