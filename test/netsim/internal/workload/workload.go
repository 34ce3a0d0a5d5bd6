// Package workload is the game that scenarios play, written against the same
// API as any other. Each peer walks an avatar between random waypoints, and
// whoever holds an NPC moves it and counts its steps.
package workload

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim/internal/observe"
	"github.com/dunlin/dunlin/test/netsim/internal/report"
	"github.com/dunlin/dunlin/test/netsim/internal/scenario"
)

var (
	tags   = peer.NewComponent[observe.Tag]("tag")
	steps  = peer.NewComponent[int]("steps", peer.Streamed)
	score  = peer.NewComponent[int]("score")
	litter = peer.NewComponent[bool]("litter")
)

// Game is one run of the workload. It is not safe for concurrent use.
type Game struct {
	scenario *scenario.Scenario
	world    *scenario.World
	observer *observe.Observer
	courses  []course
	// players has each peer's latest run, by its number.
	players   []*Player
	furnished int // how many of the founder's entities it has spawned
	stopped   bool
	// npcs has the id with which each was spawned.
	npcs   map[observe.Tag]peer.Entity
	scores scorebook
	// witness is a live peer, once all have agreed on the world.
	witness *peer.Peer
	// activities are those that the scenario turns on.
	activities []activity
}

// New returns the game of a scenario.
func New(s *scenario.Scenario, o *observe.Observer) *Game {
	g := &Game{scenario: s, world: &s.World, observer: o, npcs: map[observe.Tag]peer.Entity{}}
	random := rand.New(rand.NewPCG(s.Seed, 0x6e7063))
	for range s.World.NPCs {
		g.courses = append(g.courses, newCourse(random, g.world))
	}
	g.scores.Game = g
	g.activities = activitiesOf(g)
	return g
}

// Config returns the settings of the peer with a number.
func (g *Game) Config(number int) peer.Config {
	s := g.scenario
	config := peer.Config{
		Name:            fmt.Sprintf("peer-%d", number),
		TickRate:        s.World.TickRate,
		StreamRate:      min(s.World.UpdateRate, s.World.TickRate),
		MaxMembers:      s.Seats(),
		Degree:          s.Mesh.Degree,
		MaxLinks:        s.Mesh.MaxLinks,
		Topology:        map[scenario.Topology]peer.Topology{scenario.Full: peer.Full, scenario.Star: peer.Star}[s.Topology],
		InterestRadius:  s.World.InterestRadius,
		PositionStep:    observe.Grain,
		Authority:       s.World.Authority && number == 0,
		AcceptAuthority: s.World.Authority,
	}
	if s.World.Validate {
		config.Validate = validate
	}
	return config
}

// Stop ends the walking and the writing. Frames go on.
func (g *Game) Stop() { g.stopped = true }

// Dispute returns nil if the world, on which the peers agree, is complete: it
// has one avatar for each live peer, and every NPC that one of them has moved.
func (g *Game) Dispute() *observe.Dispute {
	var witness *peer.Peer
	wanted := map[observe.Tag]bool{}
	for _, p := range g.players {
		if p == nil || p.subject.Ended() {
			continue
		}
		if !p.surveying {
			return observe.Disputef(p.number, "has yet to see the whole world")
		}
		witness, wanted[p.tag] = p.peer, true
		for tag, moved := range p.moved {
			wanted[observe.Tag(tag)] = wanted[observe.Tag(tag)] || moved
		}
	}
	if witness == nil {
		return nil
	}
	found := map[observe.Tag][]peer.Entity{}
	for e, tag := range tags.All(witness) {
		found[tag] = append(found[tag], e)
	}
	for tag := range observe.Tag(g.world.NPCs + len(g.players)) {
		if n := len(found[tag]); n > 1 || n == 0 && wanted[tag] && !g.observer.Forfeit(g.npcs[tag]) {
			return observe.Disputef(report.NoPeer, "the world has %s %d times", g.observer.Name(tag), n)
		}
	}
	for tag := range observe.Tag(g.world.NPCs) {
		for _, e := range found[tag] {
			at, _ := peer.Position.Get(witness, e)
			count, _ := steps.Get(witness, e)
			g.observer.Ended(tag, observe.State{X: at.X, Y: at.Y, Steps: count})
		}
	}
	for _, a := range g.activities {
		if dispute := a.dispute(); dispute != nil {
			return dispute
		}
	}
	return nil
}

// Conclude has each activity make its last checks, once the peers have agreed or run out of time.
func (g *Game) Conclude(agreed bool) {
	if i := slices.IndexFunc(g.players, func(p *Player) bool { return p != nil && !p.subject.Ended() }); agreed && i >= 0 {
		g.witness = g.players[i].peer
		g.scores.audit(g.witness)
	}
	for _, a := range g.activities {
		a.conclude()
	}
}
