package engine

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim/internal/cheat"
	"github.com/dunlin/dunlin/test/netsim/internal/netmodel"
	"github.com/dunlin/dunlin/test/netsim/internal/observe"
)

// redialAfter is how long a player waits before trying a failed join again.
const redialAfter = time.Second

// epoch is what the wall clocks read at the start, apart from their error.
var epoch = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// Frame is a game's work between Update and Commit.
type Frame func(p *peer.Peer, events []peer.Event)

// Cast is what a player runs.
type Cast struct {
	Config peer.Config
	// Game is called for each new process.
	Game func(*observe.Subject) Frame
	// Save, if set, is a saved world that the first process loads and opens to the room.
	Save []byte
	// MayBeRefused is set if it is no failure for the peer to be closed on.
	MayBeRefused bool
	// Forget is set if nobody will look at a peer once it has ended, so that a long run can free it.
	Forget bool
}

// Player is one machine and its owner, who may start the game more than once.
type Player struct {
	Number int
	// Peer and Subject are those of the latest process, or nil before the first.
	Peer    *peer.Peer
	Subject *observe.Subject

	room   *Room
	cast   Cast
	random *rand.Rand
	clock  netmodel.Clock
	wall   time.Duration // the wall clock's error
	game   *game         // nil while there is no process

	cheater  *cheat.Cheater // of the latest process
	cheating bool

	wanted  bool // it is, or is going to be, in the room
	starts  int  // which planned start is still meant
	ready   bool
	leaving bool
	err     error
	dialled time.Duration
	start   func() // a planned start that waits for the faults to end
	// misled means that it joined under a cheater, and is still there.
	misled bool
}

// Add makes a player, who starts after a delay.
func (r *Room) Add(cast Cast, delay time.Duration) *Player {
	number, clocks := len(r.Players), r.Scenario.Clocks
	p := &Player{Number: number, room: r, cast: cast, random: rand.New(rand.NewPCG(r.Scenario.Seed, 1<<32|uint64(number)))}
	within := func(limit float64) float64 { return limit * (2*p.random.Float64() - 1) }
	p.wall = time.Duration(within(float64(clocks.Offset)))
	p.clock = netmodel.Clock{Origin: time.Hour + clocks.Offset + p.wall, Drift: within(float64(clocks.Drift)) / 1e6}
	if seed := p.seed(); p.cast.Config.Key == nil {
		p.cast.Config.Key = ed25519.NewKeyFromSeed(seed[:])
	}
	p.cast.Config.Name = cmp.Or(cast.Config.Name, fmt.Sprintf("peer-%d", number))
	r.Players = append(r.Players, p)
	p.startAfter(delay, true)
	return p
}

func (p *Player) seed() (seed [32]byte) {
	for i := 0; i < len(seed); i += 8 {
		binary.LittleEndian.PutUint64(seed[i:], p.random.Uint64())
	}
	return seed
}

// Ready reports whether the peer is running and has joined.
func (p *Player) Ready() bool { return p.ready }

// Playing reports whether it has joined, and is neither stalled nor suspended.
func (p *Player) Playing() bool { return p.ready && !p.game.stalled && !p.game.suspended }

// Wanted reports whether the player is in the room, or means to be.
func (p *Player) Wanted() bool { return p.wanted }

// Err is why the peer last closed by itself, if it did.
func (p *Player) Err() error { return p.err }

// Wall is the machine's wall clock.
func (p *Player) Wall() time.Time {
	return epoch.Add(p.clock.Read(p.room.Now()) - p.clock.Origin).Add(p.wall)
}

// startAfter plans a new process. A fresh one times its join from its own dial.
func (p *Player) startAfter(delay time.Duration, fresh bool) {
	p.wanted = true
	p.starts++
	planned := p.starts
	p.start = func() {
		if p.starts != planned || p.game != nil {
			return
		}
		if p.start = nil; fresh {
			p.dialled = p.room.Now()
		}
		if p.err = p.connect(); p.err != nil {
			p.refused()
		}
		p.starts++
	}
	if delay == 0 {
		p.start()
	} else {
		p.room.loop.After(delay, p.start)
	}
}

func (p *Player) connect() error {
	r, config := p.room, p.cast.Config
	process := r.stage.Start(p.Number, p.clock, p.seed())
	p.cheater, p.cheating = cheat.New(process, r.Scenario.Seed+uint64(p.Number)), false
	subject := r.Observer.Watch(p.Number, config.Name, turncoat{p.cheater, process})
	if config.Driver = subject.Driver(); config.Logger == nil {
		config.Logger = subject.Logger()
	}
	loads := p.cast.Save != nil
	connecting, err := p.open(config)
	if err != nil {
		subject.End(true)
		process.Kill()
		return err
	}
	subject.Attach(connecting, loads)
	p.Peer, p.Subject = connecting, subject
	p.game = &game{player: p, process: process, frame: p.cast.Game(subject)}
	r.loop.At(r.loop.Now(), p.game)
	return nil
}

// open makes the peer of a new process.
func (p *Player) open(config peer.Config) (*peer.Peer, error) {
	save, url := p.cast.Save, p.room.stage.URL()
	if save == nil {
		return peer.Connect(url, config)
	}
	p.cast.Save = nil
	loaded, err := peer.Load(bytes.NewReader(save), config)
	if err != nil {
		return nil, err
	}
	return loaded, loaded.Open(url)
}

// closed follows a peer's own end: it left, failed to join, or was thrown out.
func (p *Player) closed() {
	left, joined := p.leaving, p.ready
	_ = p.Peer.Close() // Err has the cause
	cause := p.Peer.Err()
	p.end(false)
	if left {
		return
	}
	p.err = cause
	unreachable := errors.Is(p.err, peer.ErrServerUnreachable)
	if !joined && (unreachable || errors.Is(p.err, peer.ErrJoinTimeout)) {
		p.Subject.Retried(p.err)
		p.startAfter(redialAfter, unreachable)
		return
	}
	p.refused()
}

func (p *Player) refused() {
	p.wanted = false
	if !p.cast.MayBeRefused && (!errors.Is(p.err, peer.ErrRoomFull) || !p.room.Observer.TurnedAway(p.Subject)) {
		p.room.Observer.Fail("peer", p.Number, "closed by itself: %v", p.err)
	}
}

func (p *Player) end(crashed bool) {
	p.Subject.End(crashed)
	p.game.process.Kill()
	p.game, p.ready, p.leaving = nil, false, false
	if p.cast.Forget {
		p.Peer, p.cheater = nil, nil
	}
}

// Crash kills the process, and any start that is planned.
func (p *Player) Crash() {
	p.room.Observer.Aim(p.Number)
	p.wanted, p.start = false, nil
	p.starts++
	if p.game != nil {
		p.end(true)
	}
}

// Restart crashes the process, and starts another with the same key after a delay.
func (p *Player) Restart(delay time.Duration) {
	p.Crash()
	p.startAfter(delay, true)
}

// RestartFrom crashes the process, and starts another with the same key that loads a saved world.
func (p *Player) RestartFrom(save []byte) {
	p.cast.Save = append([]byte{}, save...) // An empty save is a bad one, and not none.
	p.Restart(0)
}

// save keeps the world as the game sees it, for the next process to load.
func (p *Player) save() {
	if !p.ready {
		return
	}
	var file bytes.Buffer
	if err := p.Peer.Save(&file); err != nil {
		p.room.Observer.Fail("peer", p.Number, "could not save: %v", err)
		return
	}
	p.cast.Save = file.Bytes()
}

// Leave leaves politely, as soon as the game next runs.
func (p *Player) Leave() {
	if !p.ready {
		p.Crash()
		return
	}
	p.wanted, p.leaving = false, true
}

// Roam gives the machine a new address, so that its links and its socket go silent.
func (p *Player) Roam() {
	if p.game == nil {
		return
	}
	if process, ok := p.game.process.(roamer); ok {
		p.room.Observer.Splitting()
		process.Roam()
	}
}

// wake ends every stall and suspension, and the wait for a restart.
func (p *Player) wake() {
	if p.game != nil {
		p.game.resume()
		p.game.unstall()
	} else if p.start != nil && p.Subject != nil {
		p.start()
	}
}
