package swarm

import (
	"bytes"
	"slices"
	"time"

	"github.com/dunlin/dunlin/test/netsim/internal/scenario"
)

// maxTries bounds the runs that one shrinking takes.
const maxTries = 200

// Shrink returns the smallest scenario that it can find which still fails. It
// tries one simplification at a time, and keeps each that leaves the failure.
func Shrink(s *scenario.Scenario, fails func(*scenario.Scenario) bool) *scenario.Scenario {
	tried := map[string]bool{}
	for progress := true; progress; {
		progress = false
		for _, simplify := range simplifications(s) {
			candidate := clone(s)
			simplify(candidate)
			text := candidate.YAML()
			if bytes.Equal(text, s.YAML()) || tried[string(text)] || candidate.Check() != nil || !Fair(candidate) {
				continue
			}
			if tried[string(text)] = true; len(tried) > maxTries {
				return s
			}
			if fails(candidate) {
				s, progress = candidate, true
			}
		}
	}
	return s
}

// clone goes through the file format, so that what is run is what a file would say.
func clone(s *scenario.Scenario) *scenario.Scenario {
	copied, err := scenario.Parse(s.File, s.YAML())
	if err != nil {
		panic(err) // what the format writes, it reads
	}
	return copied
}

type edit = func(*scenario.Scenario)

// simplifications come with those that make a run quicker first. Events and
// peers go from the last down, so that an index outlives the removals before it.
func simplifications(s *scenario.Scenario) []edit {
	var edits []edit
	for _, cut := range []time.Duration{time.Minute, 20 * time.Second, 8 * time.Second, 3 * time.Second, time.Second} {
		edits = append(edits, func(s *scenario.Scenario) { shorten(s, s.Duration-cut) })
	}
	for i := range slices.Backward(s.Events) {
		edits = append(edits, func(s *scenario.Scenario) {
			if i < len(s.Events) {
				s.Events = slices.Delete(s.Events, i, i+1)
			}
		})
	}
	edits = append(edits, settings...)
	for peer := s.Peers - 1; peer >= 0; peer-- {
		edits = append(edits, func(s *scenario.Scenario) { dropPeer(s, peer) })
	}
	return edits
}

var settings = []edit{
	func(s *scenario.Scenario) { s.World.NPCs = 0 },
	func(s *scenario.Scenario) { s.World.NPCs /= 2 },
	func(s *scenario.Scenario) { s.World.Transactions = 0 },
	func(s *scenario.Scenario) { s.World.Shared = 0 },
	func(s *scenario.Scenario) { s.World.Items = 0 },
	func(s *scenario.Scenario) { s.World.Litter = 0 },
	func(s *scenario.Scenario) { s.World.Messages = 0 },
	func(s *scenario.Scenario) { s.World.Chests = 0 },
	func(s *scenario.Scenario) { s.World.Carts = 0 },
	func(s *scenario.Scenario) { s.World.Seats = 0 },
	func(s *scenario.Scenario) { s.World.Authority = false },
	func(s *scenario.Scenario) { s.World.Validate = false },
	func(s *scenario.Scenario) { s.World.TickRate = scenario.Default().World.TickRate },
	func(s *scenario.Scenario) { s.World.Economy = 0 },
	func(s *scenario.Scenario) { s.World.Rooms = 0 },
	func(s *scenario.Scenario) { s.World.InterestRadius = 0 },
	func(s *scenario.Scenario) { s.World.UpdateRate = scenario.Default().World.UpdateRate },
	func(s *scenario.Scenario) { s.Network = scenario.Network{} },
	func(s *scenario.Scenario) { s.Network.Loss, s.Network.Burst = nil, nil },
	func(s *scenario.Scenario) { s.Network.Jitter = nil },
	func(s *scenario.Scenario) { s.Network.Duplicate = nil },
	func(s *scenario.Scenario) { s.Network.Uplink = nil },
	func(s *scenario.Scenario) { s.Network.BlockedPairs = nil },
	func(s *scenario.Scenario) { s.Access = nil },
	func(s *scenario.Scenario) { s.Clocks = scenario.Clocks{} },
	func(s *scenario.Scenario) { s.Topology, s.Mesh = scenario.Partial, scenario.Mesh{} },
	func(s *scenario.Scenario) { s.JoinOver = scenario.Default().JoinOver },
}

func shorten(s *scenario.Scenario, to time.Duration) {
	if to > s.JoinOver {
		s.Duration, s.Warmup = to, min(s.Warmup, to)
		s.Events = slices.DeleteFunc(s.Events, func(e scenario.Event) bool { return e.At > to })
	}
}

// dropPeer removes a peer, and gives those after it the next number down.
func dropPeer(s *scenario.Scenario, peer int) {
	if s.Peers == 1 || peer >= s.Peers {
		return
	}
	s.Peers--
	renumber := func(selection *scenario.Selection) {
		var kept []int
		for _, number := range selection.Numbers(0) {
			if number > peer {
				kept = append(kept, number-1)
			} else if number < peer {
				kept = append(kept, number)
			}
		}
		roles := slices.DeleteFunc(*selection, func(t scenario.Term) bool { return t.Role == "" })
		*selection = append(scenario.Select(kept...), roles...)
	}
	for i := range s.Access {
		renumber(&s.Access[i].Peers)
	}
	for i := range s.Events {
		e := &s.Events[i]
		for _, selection := range e.Selections() {
			renumber(selection)
		}
		if e.Partition = slices.DeleteFunc(e.Partition, func(side scenario.Selection) bool { return side == nil }); len(e.Partition) < 2 {
			e.Partition = nil
		}
	}
	s.Events = slices.DeleteFunc(s.Events, func(e scenario.Event) bool { return e.Action() == "" })
}
