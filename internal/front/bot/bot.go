// Package bot is a player who wanders, for trying a room or loading it. It uses
// only what any game can.
package bot

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/dunlin/dunlin/peer"
)

const (
	size  = 1000 // the side of the square that bots keep to
	speed = 20   // units a second; NPCs move at half of it

	avatarKind, npcKind = "bot", "bot-npc"
)

// goal is where an entity is walking. It is in the world, so that an NPC keeps
// its course when it changes hands.
var goal = peer.NewComponent[[2]float64]("goal")

// Summary is what a bot saw.
type Summary struct {
	Domain            peer.Domain
	Members, Entities int // the most at once
	Acquired          int // leases
	BytesSent         uint64
	Played            time.Duration
}

func (s Summary) String() string {
	return fmt.Sprintf("domain %d, %.1f s, up to %d members and %d entities, %d leases taken, %.1f kB sent",
		s.Domain, s.Played.Seconds(), s.Members, s.Entities, s.Acquired, float64(s.BytesSent)/1000)
}

// Play spawns an avatar and some NPCs, and walks until ctx ends or the room
// puts p out. It closes p.
func Play(ctx context.Context, p *peer.Peer, npcs int) (s Summary, err error) {
	start := time.Now()
	defer func() {
		s.Domain, s.Played, s.BytesSent = p.Domain(), time.Since(start), p.Stats().BytesSent
		err = errors.Join(err, p.Close())
	}()
	frames := time.NewTicker(time.Second / time.Duration(p.TickRate()))
	defer frames.Stop()

	_, err = p.Spawn(somewhere(), peer.Kind(avatarKind), peer.Focus)
	for i := 0; i < npcs && err == nil; i++ {
		_, err = p.Spawn(somewhere(), peer.Kind(npcKind), peer.ByProximity)
	}
	for frame := 0; err == nil && ctx.Err() == nil; frame++ {
		for _, event := range p.Update() {
			if event.Kind == peer.Acquired {
				s.Acquired++
			}
		}
		if frame%p.TickRate() == 0 {
			s.count(p)
		}
		for e := range p.Held() {
			walk(p, e, float64(p.Steps())/float64(p.TickRate()))
		}
		err = p.Err()
		<-frames.C
	}
	return s, err
}

func (s *Summary) count(p *peer.Peer) {
	entities := 0
	for range p.Entities() {
		entities++
	}
	s.Members, s.Entities = max(s.Members, len(p.Members())), max(s.Entities, entities)
}

// walk moves e towards its goal. A game's own entities that come to a bot are left as they are.
// A write fails only if the lease has gone or the peer is busy, and then the step is just not taken.
func walk(p *peer.Peer, e peer.Entity, seconds float64) {
	stride := speed * seconds
	if info, _ := p.Info(e); info.Kind == npcKind {
		stride /= 2
	} else if info.Kind != avatarKind {
		return
	}
	at, _ := peer.Position.Get(p, e)
	to, ok := goal.Get(p, e)
	dx, dy := to[0]-at.X, to[1]-at.Y
	if distance := math.Hypot(dx, dy); ok && distance > stride {
		_ = peer.Position.Set(p, e, peer.Vec{X: at.X + dx/distance*stride, Y: at.Y + dy/distance*stride})
	} else {
		_ = goal.Set(p, e, [2]float64{coordinate(), coordinate()})
	}
}

func somewhere() peer.SpawnOption { return peer.At(coordinate(), coordinate()) }

func coordinate() float64 { return float64(rand.IntN(size)) }
