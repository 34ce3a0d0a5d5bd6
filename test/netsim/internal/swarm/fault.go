package swarm

import (
	"cmp"
	"slices"
	"time"

	"github.com/dunlin/dunlin/test/netsim/internal/scenario"
)

// some picks from one to most different peers.
func (d dice) some(peers, most int) scenario.Selection {
	return scenario.Select(d.Perm(peers)[:d.between(1, min(peers, most))]...)
}

// victim is a peer or two by number, or a role.
func (d dice) victim(peers int) scenario.Selection {
	if d.chance(55) {
		return d.some(peers, pick(d, 1, 1, 2))
	}
	return scenario.Selection{{Role: pick(d, scenario.Host, scenario.Host, scenario.Giver, scenario.Receiver)}}
}

// lasting favours the lengths around the protocol's timeouts.
func (d dice) lasting() time.Duration {
	if d.long() && d.chance(70) {
		return pick(d, d.millis(15_000, 25_000), d.millis(25_000, 45_000), d.millis(115_000, 140_000))
	}
	return pick(d, d.millis(100, 700), d.millis(700, 1500), d.millis(1500, 5500), d.millis(5500, 10_000))
}

// kind adds one kind of fault to a scenario that has so many peers by then.
type kind = func(at time.Duration, peers int)

func (d dice) kinds() []kind {
	return []kind{
		d.partition, d.partition, d.partition, d.cut, d.crash, d.crash, d.leave, d.restart, d.resume, d.join,
		d.stall, d.suspend, d.outage, d.weather, d.trivia, d.ban, d.roam, d.secondRoom,
	}
}

// cheats has one member misbehave. The host is trusted, so no fault here can make that member the host.
func (d dice) cheats() {
	d.s.Access, d.s.Network.BlockedPairs, d.s.JoinOver = nil, nil, scenario.Default().JoinOver
	d.add(scenario.Event{At: d.millis(4000, 10_000), Cheat: scenario.Select(d.between(2, d.s.Peers-1)), How: pick(d, scenario.Cheats()...)})
	d.faults([]kind{d.join, d.stall, d.outage})
	d.s.Expect = scenario.Expectations{scenario.None("cheats.succeeded")}
}

// faults draws from a random few of the kinds of fault, so that a kind which
// would mask another is often absent. Half come hard on the heels of the last.
func (d dice) faults(kinds []kind) {
	d.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
	kinds = kinds[:d.between(2, len(kinds))]
	at := d.millis(500, 5000)
	for range d.between(1, 8) {
		at += pick(d, d.millis(0, 1200), d.millis(1200, 6000))
		if d.long() {
			at += pick(d, 0, d.millis(0, 40_000))
		}
		if at > d.s.Duration {
			break
		}
		before := len(d.s.Events)
		pick(d, kinds...)(at, d.s.TotalPeers())
		if departures(d.s) >= d.s.TotalPeers() {
			d.s.Events = d.s.Events[:before]
		}
	}
	slices.SortStableFunc(d.s.Events, func(a, b scenario.Event) int { return cmp.Compare(a.At, b.At) })
}

// add drops what would come after the end, when all faults end anyway.
func (d dice) add(e scenario.Event) {
	if e.At <= d.s.Duration {
		d.s.Events = append(d.s.Events, e)
	}
}

func (d dice) partition(at time.Duration, peers int) {
	sides := []scenario.Selection{d.victim(peers), {{Role: scenario.Rest}}}
	if d.chance(70) {
		groups := make([][]int, min(pick(d, 2, 2, 3), peers))
		for i, peer := range d.Perm(peers) {
			if i >= len(groups) {
				i = d.IntN(len(groups))
			}
			groups[i] = append(groups[i], peer)
		}
		sides = nil
		for _, group := range groups {
			sides = append(sides, scenario.Select(group...))
		}
	}
	d.add(scenario.Event{At: at, Partition: sides})
	d.add(scenario.Event{At: at + d.lasting(), Heal: true})
}

func (d dice) cut(at time.Duration, peers int) {
	from, to := d.some(peers, 3), pick(d, d.some(peers, 3), scenario.Selection{{Role: scenario.Rest}})
	if d.chance(50) {
		from, to = to, from
	}
	d.add(scenario.Event{At: at, Cut: from, To: to})
	d.add(scenario.Event{At: at + d.lasting(), Heal: true})
}

func (d dice) crash(at time.Duration, peers int) {
	d.add(scenario.Event{At: at, Crash: d.victim(peers)})
}

func (d dice) leave(at time.Duration, peers int) {
	if d.chance(35) {
		d.add(scenario.Event{At: at, Leave: d.victim(peers)})
		return
	}
	cutOff := d.some(peers, 1)
	d.add(scenario.Event{At: at, Partition: []scenario.Selection{cutOff, {{Role: scenario.Rest}}}})
	d.add(scenario.Event{At: at + d.millis(0, 2000), Leave: cutOff})
	// A leave waits 3 s for anyone to come back, so some of these heal in time and some do not.
	d.add(scenario.Event{At: at + 3500*ms + d.lasting(), Heal: true})
}

func (d dice) restart(at time.Duration, peers int) {
	d.add(scenario.Event{At: at, Restart: d.victim(peers), For: pick(d, 0, d.lasting())})
}

func (d dice) resume(at time.Duration, peers int) {
	d.add(scenario.Event{At: at, Restart: d.victim(peers), For: pick(d, 0, d.lasting()), FromSave: true})
}

// ban has the banned peer try to come back, half of the time.
func (d dice) ban(at time.Duration, peers int) {
	banned := d.some(peers, 1)
	d.add(scenario.Event{At: at, Ban: banned})
	if d.chance(50) {
		d.add(scenario.Event{At: at + d.lasting(), Restart: banned})
	}
}

func (d dice) roam(at time.Duration, peers int) { d.add(scenario.Event{At: at, Roam: d.victim(peers)}) }

func (d dice) join(at time.Duration, _ int) { d.add(scenario.Event{At: at, Join: d.between(1, 3)}) }

func (d dice) stall(at time.Duration, peers int) {
	d.add(scenario.Event{At: at, Stall: d.victim(peers), For: d.lasting(), MidFrame: d.chance(40)})
}

func (d dice) suspend(at time.Duration, peers int) {
	d.add(scenario.Event{At: at, Suspend: d.victim(peers), For: d.lasting(), Freeze: d.chance(40)})
}

func (d dice) outage(at time.Duration, _ int) {
	d.add(scenario.Event{At: at, Signal: scenario.Down})
	d.add(scenario.Event{At: at + d.lasting(), Signal: scenario.Up})
}

// secondRoom has newcomers find the server empty, as it restarts while every member is stopped. They found a room of their own.
func (d dice) secondRoom(at time.Duration, _ int) {
	d.add(scenario.Event{At: at, Suspend: scenario.Selection{{Role: scenario.All}}, For: d.millis(7000, 12_000)})
	d.add(scenario.Event{At: at, Signal: scenario.Down})
	d.add(scenario.Event{At: at + 100*ms, Signal: scenario.Up})
	d.add(scenario.Event{At: at, Join: d.between(1, 3)})
}

func (d dice) weather(at time.Duration, peers int) {
	if d.chance(50) {
		d.add(scenario.Event{At: at, Network: new(d.network())})
	} else {
		d.add(scenario.Event{At: at, Access: new(d.badAccess(peers, 30))})
	}
}

func (d dice) trivia(at time.Duration, peers int) {
	if d.chance(70) {
		d.add(scenario.Event{At: at, PassHost: d.some(peers, 1)})
	} else {
		d.add(scenario.Event{At: at, ClockJump: d.some(peers, 2), By: pick(d, -time.Hour, time.Hour)})
	}
}

// departures is the most peers that a scenario can lose for good.
func departures(s *scenario.Scenario) (n int) {
	n = max(0, s.TotalPeers()-s.Seats())
	for i := range s.Events {
		for _, term := range slices.Concat(s.Events[i].Crash, s.Events[i].Leave, s.Events[i].Ban) {
			n += term.Last - term.First + 1
		}
	}
	return n
}

// Fair reports whether the survivors of a scenario can form one mesh, whoever
// they are: each pair that NATs keep apart has more go-betweens than can depart.
// A star has no go-between but its hub, so there no pair may be blocked.
func Fair(s *scenario.Scenario) bool {
	model, peers, departing := s.Model(), s.TotalPeers(), departures(s)
	for a := range peers {
		for b := range a {
			if !model.Blocked(a, b) {
				continue
			}
			between := 0
			for c := range peers {
				if c != a && c != b && !model.Blocked(a, c) && !model.Blocked(c, b) {
					between++
				}
			}
			if between <= departing || s.Topology == scenario.Star {
				return false
			}
		}
	}
	return true
}
