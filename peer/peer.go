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
	"crypto/ed25519"
	"math/rand/v2"
	"sync/atomic"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/internal/platform/driver"
	"github.com/dunlin/dunlin/internal/platform/live"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// Peer is one player's place in a room.
type Peer struct {
	cfg    Config
	driver driver.Driver
	// node belongs to the driver. It is touched only between Lock and Unlock.
	node   *node.Node
	self   mesh.ID
	player PlayerID
	url    string

	timestep   *clock.Timestep
	clockJumps int
	steps      int

	room  roll
	world world
	// roomState is the entity that [Peer.Room] returns, or nil.
	roomState *entity
	frame     frame
	// minted is the id of the last entity that the game has spawned.
	minted       lww.ID
	provisional  provisional
	draft        draft
	history      history
	post         post
	presence     presence
	surroundings surroundings
	confirmed    confirmed
	// entries has the map entries that the last Update changed.
	entries []cellRef
	eventLog
	// Values are encoded in buf, and rounded to their grids in rounded.
	buf     bytes.Buffer
	rounded []byte
	grids   grids

	state   State
	err     error
	leaving bool
	stopped bool
	tracer  atomic.Pointer[tracer]

	forgetPage func()
}

func start(cfg Config) (*Peer, error) {
	cfg, err := cfg.checked()
	if err != nil {
		return nil, err
	}
	p := &Peer{cfg: cfg, driver: cfg.Driver, timestep: clock.NewTimestep(cfg.TickRate), world: newWorld()}
	p.presence.Radius = cfg.InterestRadius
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
	p.self, p.player = p.node.ID(), PlayerID(p.node.Player())
	p.room = newRoll(p.self, cfg.HideAfter)
	p.driver.Start(p.node)
	p.forgetPage = p.leaveWithPage()
	return p, nil
}
