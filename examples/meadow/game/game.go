// Package game is the meadow: players walk, sheep wander, and lanterns can be
// carried. The same code runs in every tab and every bot, and none of them is a
// server. Read this file first: it is all of the rules.
package game

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/predict"
)

// The meadow's size, and its speeds in units a second.
const (
	Width, Height = 1400, 900
	playerSpeed   = 170
	sheepSpeed    = 28
	reach         = 60
)

// An entity's kind tells whoever receives it what to draw.
const player, sheep, lantern = "player", "sheep", "lantern"

// A component is a name and a Go type. These change now and then, so they are
// replicated reliably. peer.Position changes every frame, so it is streamed.
var (
	colour = peer.NewComponent[int]("colour")    // a player's place in the palette
	goal   = peer.NewComponent[peer.Vec]("goal") // where a sheep is going
)

// Config returns the settings that every peer in the meadow uses.
func Config(name string) peer.Config {
	return peer.Config{Name: name, Build: "meadow/1", PositionStep: 1.0 / 16}
}

// Input is what the player wants in one frame.
type Input struct {
	X, Y float64 // a direction, of length 1 for full speed
	Use  bool    // pick up or put down
}

// Game is one player's part in the meadow.
type Game struct {
	p       *peer.Peer
	time    time.Duration // the room's, at the last frame
	me      peer.Entity
	lantern peer.Entity // the one that I carry or have asked for, or 0
	asking  *peer.Call
	filling *peer.Call
	view    *predict.View[peer.Vec]
}

// Start puts a player in the meadow that p has joined.
func Start(p *peer.Peer) (*Game, error) {
	p.Update() // brings in the world as it is
	// An avatar is pinned, which is the default: only I can move it, and it goes
	// when I do. Focus says that this is where I am, for deciding who is nearest.
	me, err := p.Spawn(peer.Kind(player), somewhere(), colour.With(freeColour(p)), peer.Focus)
	view := predict.NewView(peer.Position, predict.Style[peer.Vec]{Lerp: predict.LerpVec})
	return &Game{p: p, me: me, view: view}, err
}

// fill spawns the sheep and the lanterns, unless someone has. Every player tries, and the room
// confirms a key only once, so no race, restart or merge of two rooms can double them.
func (g *Game) fill() {
	const key = "meadow"
	p := g.p
	if _, done := p.Keyed(key); done || g.filling.Pending() {
		return
	}
	g.filling = p.Confirm(func() error {
		for i := range 30 {
			// A sheep is simulated by the nearest player. A lantern is held by whoever asks.
			options := []peer.SpawnOption{somewhere(), peer.Kind(sheep), peer.ByProximity}
			if i < 5 {
				options = []peer.SpawnOption{somewhere(), peer.Kind(lantern), peer.ByRequest}
			}
			if i == 0 {
				options = append(options, peer.Keyed(key))
			}
			if _, err := p.Spawn(options...); err != nil {
				return err
			}
		}
		return nil
	})
}

// Frame plays one frame. A write fails only if the lease has just gone to
// another peer, who carries on from there, so the game need not look at the error.
func (g *Game) Frame(in Input) {
	p := g.p
	for _, event := range p.Update() { // the world changes here, and nowhere else
		if event.Kind == peer.Rebound && event.Was == g.me {
			g.me = event.Entity // two rooms have merged, and I have a new id
		}
	}
	g.fill()
	// Moving by the clock is smooth at any frame rate. A fixed-step game would use p.Steps.
	last := g.time
	g.time = p.Time()
	seconds := min(max(g.time-last, 0).Seconds(), 0.1)

	at := g.at(g.me)
	g.walk(g.me, peer.Vec{X: at.X + in.X*reach, Y: at.Y + in.Y*reach}, playerSpeed*seconds*min(1, math.Hypot(in.X, in.Y)))
	g.carry(in.Use, seconds)
	g.keepColourApart()

	// This loop is all that a game does to share out its simulation. Dunlin moves
	// each sheep to the nearest player, who finds its goal where the last one left it.
	for e := range p.Held() {
		if info, _ := p.Info(e); info.Kind == sheep {
			g.graze(e, seconds)
		}
	}
}

func (g *Game) graze(e peer.Entity, seconds float64) {
	to, ok := goal.Get(g.p, e)
	if ok && distance(g.at(e), to) > 1 {
		g.walk(e, to, sheepSpeed*seconds)
	} else if rand.Float64() < seconds/2 { // after two seconds' grazing, on average
		at := g.at(e)
		_ = goal.Set(g.p, e, inside(peer.Vec{X: at.X + rand.NormFloat64()*120, Y: at.Y + rand.NormFloat64()*80}))
	}
}

// carry picks a lantern up, brings it along, and puts it down.
func (g *Game) carry(use bool, seconds float64) {
	switch {
	case g.asking != nil:
		// If two players grab at once, one is granted the lease and the other is refused.
		if g.asking.Done() {
			// The lock refuses everyone else until I let go, or leave.
			if g.asking.Err() != nil || g.p.Lock(g.lantern, true) != nil {
				g.lantern = 0
			}
			g.asking = nil
		}
	case g.lantern == 0:
		if e, away := g.nearestLantern(); use && away <= reach {
			g.lantern, g.asking = e, g.p.Request(e)
		}
	case use || !g.p.Holds(g.lantern):
		_ = g.p.Release(g.lantern) // which unlocks it too
		g.lantern = 0
	default:
		hand := g.at(g.me)
		hand.X += 30
		g.walk(g.lantern, hand, 2*playerSpeed*seconds)
	}
}

// nearestLantern finds the nearest one that nobody carries.
func (g *Game) nearestLantern() (nearest peer.Entity, away float64) {
	away = math.Inf(1)
	for e, at := range peer.Position.All(g.p) {
		info, _ := g.p.Info(e)
		if d := distance(at, g.at(g.me)); info.Kind == lantern && !info.Locked && d < away {
			nearest, away = e, d
		}
	}
	return nearest, away
}

// walk moves e up to stride towards a point. The write shows here at once.
func (g *Game) walk(e peer.Entity, to peer.Vec, stride float64) {
	at := g.at(e)
	if d := distance(at, to); d > 0 && stride > 0 {
		_ = peer.Position.Set(g.p, e, inside(predict.LerpVec(at, to, min(1, stride/d))))
	}
}

func (g *Game) at(e peer.Entity) peer.Vec {
	at, _ := peer.Position.Get(g.p, e)
	return at
}
