// Package swarm makes random scenarios, and shrinks those that fail.
package swarm

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/dunlin/dunlin/test/netsim/internal/scenario"
)

const ms = time.Millisecond

// dice draw one scenario.
type dice struct {
	*rand.Rand
	s *scenario.Scenario
}

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

func (d dice) between(least, most int) int { return least + d.IntN(most-least+1) }

func (d dice) millis(least, most int) time.Duration {
	return time.Duration(d.between(least, most)) * ms
}

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func percent(n int) *scenario.Share { return new(scenario.Share(float64(n) / 100)) }

// Draw returns a seed's scenario. Most are small, since most bugs show among a
// few peers and a small run is a quick one. Every invariant must hold in each.
func Draw(seed uint64) *scenario.Scenario {
	s := scenario.Default()
	s.Name, s.File, s.Seed = fmt.Sprintf("swarm-%d", seed), "swarm", seed
	d := dice{rand.New(rand.NewPCG(seed, 0x737761726d)), &s}
	switch size := d.IntN(100); {
	case size < 65:
		s.Peers = d.between(2, 6)
	case size < 96:
		s.Peers = d.between(7, 12)
	default:
		s.Peers = d.between(13, 24)
	}
	s.Duration, s.Warmup = time.Duration(d.between(15, 25))*time.Second, 5*time.Second
	// These outlast the timers of 20 s, 30 s and two minutes. Few peers and few frames keep them quick.
	if d.IntN(8) == 0 {
		s.Peers, s.Duration = d.between(2, 5), time.Duration(d.between(90, 200))*time.Second
	}
	if d.chance(15) {
		s.JoinOver = pick(d, 0, 300*ms, time.Second)
	}
	d.mesh()
	s.Network = d.network()
	d.access()
	if d.chance(80) {
		s.Clocks = scenario.Clocks{Offset: pick(d, 50*ms, 10*time.Second, 24*time.Hour), Drift: pick[scenario.Drift](d, 0, 50, 100, 300)}
	}
	d.world()
	if s.Peers >= 5 && !d.long() && s.Topology != scenario.Star && d.chance(12) {
		d.cheats()
	} else {
		d.faults(d.kinds())
	}
	if swampsHub(&s) {
		s.Network.Uplink = nil
		for i := range s.Access {
			s.Access[i].Uplink = nil
		}
	}
	if !Fair(&s) {
		s.Network.BlockedPairs = nil
		for i := range s.Access {
			s.Access[i].NAT = ""
		}
	}
	return &s
}

// DrawFaults returns a seed's network and faults, for a game other than the built-in one.
func DrawFaults(seed uint64) *scenario.Scenario {
	s := Draw(seed)
	s.World, s.Topology, s.Mesh, s.Expect = scenario.Default().World, scenario.Partial, scenario.Mesh{}, nil
	s.Events = slices.DeleteFunc(s.Events, func(e scenario.Event) bool { return e.Cheat != nil || e.Ban != nil })
	for i := range s.Events {
		s.Events[i].FromSave = false
	}
	return s
}

// swampsHub reports whether a star's transactions alone are twice what its hub can upload, which no protocol could get through.
func swampsHub(s *scenario.Scenario) bool {
	const bytesEach = 190
	copies := float64((s.Peers-1)*(s.Peers-1)) * (s.World.Transactions + s.World.Messages) // Each message comes with a transaction.
	swamps := func(uplink *scenario.Rate) bool {
		return uplink != nil && *uplink > 0 && copies*bytesEach > 2*float64(*uplink)
	}
	return s.Topology == scenario.Star &&
		(swamps(s.Network.Uplink) || slices.ContainsFunc(s.Access, func(a scenario.Access) bool { return swamps(a.Uplink) }))
}

func (d dice) long() bool { return d.s.Duration > time.Minute }

func (d dice) mesh() {
	switch shape := d.IntN(100); {
	case shape < 6 && d.s.Peers <= 12:
		d.s.Topology = scenario.Full
	case shape < 12:
		d.s.Topology = scenario.Star
	case shape < 50: // so that small rooms relay too
		d.s.Mesh.Degree = d.between(3, 4)
		d.s.Mesh.MaxLinks = d.s.Mesh.Degree + d.between(2, 6)
	}
}

func (d dice) network() scenario.Network {
	if d.chance(25) {
		return scenario.Network{Profile: pick[scenario.Profile](d, "clean", "lan", "broadband", "wifi", "mobile", "intercontinental")}
	}
	least := d.millis(1, 40)
	n := scenario.Network{
		Latency: &scenario.Span{Min: least, Max: least + d.millis(0, 110)},
		Jitter:  new(pick(d, 0, 5*ms, 10*ms, 30*ms)),
		Loss:    percent(pick(d, 0, 1, 2, 2, 5, 10)),
	}
	if d.chance(35) {
		n.Burst = new(float64(d.between(2, 5)))
	}
	if d.chance(35) {
		n.Duplicate = percent(pick(d, 1, 10))
	}
	if d.chance(20) {
		n.Uplink = new(pick[scenario.Rate](d, 128_000, 256_000))
	}
	if d.chance(10) {
		n.Downlink = new(pick[scenario.Rate](d, 256_000, 1_000_000))
	}
	return n
}

func (d dice) access() {
	if d.chance(15) {
		d.s.Access = append(d.s.Access, scenario.Access{Peers: d.some(d.s.Peers, d.s.Peers), Browser: new(true), MTU: new(pick(d, 1000, 1280, 1500))})
	}
	if d.chance(20) {
		d.s.Network.BlockedPairs = percent(pick(d, 5, 10, 20))
	}
	if d.chance(10) {
		d.s.Access = append(d.s.Access, scenario.Access{Peers: d.some(d.s.Peers, 3), NAT: scenario.StrictNAT})
	}
	if d.chance(15) {
		d.s.Access = append(d.s.Access, d.badAccess(d.s.Peers, 5))
	}
}

func (d dice) badAccess(peers, worstLoss int) scenario.Access {
	return scenario.Access{
		Peers:   d.some(peers, 2),
		Latency: new(d.millis(0, 80)),
		Loss:    percent(d.between(0, worstLoss)),
		Uplink:  new(pick[scenario.Rate](d, 0, 48_000, 96_000)),
	}
}

func (d dice) world() {
	w := &d.s.World
	w.Size, w.Speed = pick(d, 200.0, 400, 1000), pick(d, 10.0, 20, 40)
	w.NPCs = pick(d, 0, 1, 4, 8, 8, 12, 12, 16, 30)
	w.UpdateRate, w.Transactions = pick(d, 10, 10, 20, 20, 20, 30), pick(d, 0, 0.5, 1, 2, 2, 4)
	w.TickRate = pick(d, 20, 30, 60, 60, 60)
	if d.long() {
		w.TickRate, w.NPCs = pick(d, 10, 20), min(w.NPCs, 8)
	}
	if d.chance(35) {
		w.InterestRadius = w.Size / pick(d, 2.0, 4, 8)
	}
	if d.chance(15) {
		w.Rooms = d.between(2, 4)
	}
	if d.chance(50) {
		w.Shared = d.between(1, 3)
	}
	if d.chance(35) {
		w.Items = d.between(1, 3)
	}
	if d.chance(25) {
		w.Litter = d.between(1, 3)
	}
	if d.chance(50) {
		w.Messages = pick(d, 1.0, 2, 4, 10)
	}
	if d.chance(40) && w.Transactions > 0 {
		w.Chests = d.between(1, 3)
	}
	if d.chance(50) && w.Transactions > 0 {
		w.Economy = d.between(1, 40)
	}
	if d.chance(20) {
		w.Carts = d.between(1, 2)
	}
	if d.chance(15) {
		w.Seats = d.s.Peers + d.between(0, 1)
	}
	w.Authority, w.Validate = d.chance(12), d.chance(25)
}
