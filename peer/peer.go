// Package peer is what a game embeds to share a world with other players, with no game server.
//
// [Join] a room, declare components with [NewComponent], and call [Peer.Update]
// once a frame. The world changes in Update and nowhere else. Between two
// Updates the game reads any entity, and writes those that it holds; its writes
// show at once, and reach the others together when the frame commits.
//
// A Peer belongs to the game's goroutine. Relaying, acknowledgements and clock
// sync go on in the background, even while the game is stalled.
package peer

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/driver"
	"github.com/dunlin/dunlin/internal/live"
	"github.com/dunlin/dunlin/internal/node"
	"github.com/dunlin/dunlin/mesh"
)

// Tick counts the room's fixed steps. Every member has the same tick at the same moment.
type Tick = clock.Tick

// Peer is one player's place in a room.
type Peer struct {
	cfg    Config
	driver driver.Driver
	// node belongs to the driver. It is touched only between Lock and Unlock.
	node *node.Node
	self mesh.ID
	url  string

	timestep   *clock.Timestep
	clockSteps int
	steps      int

	room  room
	world world
	frame frame
	post  post

	events []Event
	// early counts the events at the start of events that the game has not been given yet.
	early int
	// names backs the lists of component names in events.
	names []string
	buf   bytes.Buffer

	state   State
	err     error
	leaving bool
	stopped bool
	tracer  atomic.Pointer[tracer]

	forgetPage func()
}

// Join enters the room at url, such as "ws://localhost:3536/meadow", and founds it
// if it is empty. It returns once the peer has a domain, the room's time and the
// world. The first [Peer.Update] has the events for what is already there.
func Join(ctx context.Context, url string, cfg Config) (*Peer, error) {
	p, err := Connect(url, cfg)
	if err != nil {
		return nil, err
	}
	if err = p.driver.Wait(ctx, func() bool { return p.node.Leases.Ready() || p.node.Err() != nil }); err != nil {
		err = fmt.Errorf("join %s: %w", redact(url), err)
	} else {
		p.early, err = len(p.Update()), p.err
	}
	if err != nil {
		_ = p.Close() // The failure to join is the one to report.
		return nil, err
	}
	return p, nil
}

// Connect starts to join, and does not wait. Call [Peer.Update] each frame until
// [Peer.State] is no longer Connecting. If it is Closed, [Peer.Err] says why.
func Connect(url string, cfg Config) (*Peer, error) {
	if err := checkURL(url, cfg); err != nil {
		return nil, err
	}
	p, err := start(cfg)
	if err == nil {
		p.dial(url)
	}
	return p, err
}

// Offline starts a world with no server and no other players. [Peer.Open] lets others in later.
func Offline(cfg Config) (*Peer, error) {
	p, err := start(cfg)
	if err != nil {
		return nil, err
	}
	now := p.driver.Lock()
	p.node.Found(now)
	p.node.Leases.Follow(now)
	p.driver.Unlock()
	p.early = len(p.Update())
	return p, nil
}

// Open connects an offline world to a room on a signal server. If players are
// there already, the two rooms merge. The server is dialled until it answers.
func (p *Peer) Open(url string) error {
	if p.url != "" || p.state == Closed {
		return fmt.Errorf("open %s: %w: the peer is not offline", redact(url), ErrInvalid)
	}
	if err := checkURL(url, p.cfg); err != nil {
		return err
	}
	p.dial(url)
	return nil
}

func start(cfg Config) (*Peer, error) {
	cfg, err := cfg.checked()
	if err != nil {
		return nil, err
	}
	p := &Peer{cfg: cfg, driver: cfg.Driver, timestep: clock.NewTimestep(cfg.TickRate), world: newWorld()}
	if p.driver == nil {
		p.driver = live.New(live.Config{
			Dialer: cfg.Signaling, ICEServers: cfg.ICEServers, Loopback: cfg.Loopback, RelayOnly: cfg.RelayOnly, Logger: cfg.Logger,
		})
	}
	source := rand.NewChaCha8(p.driver.Seed())
	var seed [ed25519.SeedSize]byte
	_, _ = source.Read(seed[:]) // It cannot fail.
	settings := cfg.node()
	if settings.Mesh.Key == nil {
		settings.Mesh.Key = ed25519.NewKeyFromSeed(seed[:])
	}
	settings.Mesh.Rand, settings.Mesh.Verify, settings.Mesh.Trace = rand.New(source), p.driver.Verify, p.trace

	p.node = node.New(p.driver.Lock(), settings, p.driver)
	p.driver.Unlock()
	p.self = p.node.ID()
	p.driver.Start(p.node)
	p.forgetPage = p.leaveWithPage()
	return p, nil
}

func (p *Peer) dial(url string) {
	p.url = url
	now := p.driver.Lock()
	defer p.driver.Unlock()
	p.driver.Target(url)
	p.node.Connect(now)
}

func checkURL(raw string, cfg Config) error {
	u, err := url.Parse(raw)
	switch {
	case cfg.Signaling != nil || cfg.Driver != nil:
	case err == nil && u.Scheme == "lan":
		return fmt.Errorf("join %s: %w: a lan:// room needs Config.Signaling from package lan", redact(raw), ErrInvalid)
	case err != nil || u.Scheme != "ws" && u.Scheme != "wss" || u.Host == "":
		return fmt.Errorf("join %s: %w: want a URL like ws://host:port/room", redact(raw), ErrInvalid)
	}
	return nil
}

// redact drops the parts of a URL that can hold a secret.
func redact(raw string) string {
	u, err := url.Parse(raw)
	if err != nil {
		return "(a malformed URL)"
	}
	u.User, u.RawQuery, u.Fragment = nil, "", ""
	return u.String()
}

// Leave commits the frame and starts a polite leave: the peer hands over its
// leases, and delivers what it has committed. It does not wait. [Peer.State]
// becomes Closed when it is done, and [Peer.Close] must still be called.
func (p *Peer) Leave() {
	if p.leaving || p.stopped {
		return
	}
	now := p.driver.Lock()
	defer p.driver.Unlock()
	_ = p.commit(now) // A failure is reported by events, as at any commit.
	p.leaving = true
	p.node.Leave(now)
}

// Close leaves politely, waits until that is done, and ends the peer's goroutines.
func (p *Peer) Close() error {
	if p.stopped {
		return nil
	}
	p.Leave()
	// The node bounds the wait itself, and a driver in virtual time cannot wait at all.
	_ = p.driver.Wait(context.Background(), func() bool { return p.node.Err() != nil })
	p.driver.Stop()
	p.forgetPage()
	p.stopped, p.state = true, Closed
	p.failCalls()
	return nil
}

// Err returns why the peer is Closed, or nil if it is not or has only left.
func (p *Peer) Err() error { return p.err }

func (p *Peer) closedBy(err error) {
	switch {
	case errors.Is(err, node.ErrLeft):
	case p.state == Connecting:
		p.err = cmp.Or(p.err, fmt.Errorf("join %s: %w", redact(p.url), joinError(err)))
	default:
		p.err = cmp.Or(p.err, err)
	}
}

// Tick returns the room's tick as of the last Update. This frame's writes carry it.
func (p *Peer) Tick() Tick { return p.timestep.Tick() }

// Steps returns how many ticks the last Update moved on, which is how many
// steps a fixed-step game should simulate. A stall or a jump of the clock causes no burst.
func (p *Peer) Steps() int { return p.steps }

// TickRate returns the room's ticks a second.
func (p *Peer) TickRate() int { return p.cfg.TickRate }

// Time reads the room's clock.
func (p *Peer) Time() time.Duration {
	now := p.driver.Lock()
	defer p.driver.Unlock()
	return p.node.Clock().Now(now)
}
