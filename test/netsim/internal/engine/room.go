// Package engine runs a scenario: it starts the peers, drives their frames,
// brings on the faults, and then demands that they agree. The virtual and the
// live engine differ only in their [Stage].
package engine

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim/internal/loop"
	"github.com/dunlin/dunlin/test/netsim/internal/netmodel"
	"github.com/dunlin/dunlin/test/netsim/internal/observe"
	"github.com/dunlin/dunlin/test/netsim/internal/scenario"
	"github.com/dunlin/dunlin/test/netsim/internal/vnet"
)

const (
	// AgreeWithin is how long the peers have to agree once the faults have ended.
	AgreeWithin = 30 * time.Second
	// agreeEvery is how often their worlds are compared until then, at first.
	agreeEvery = 50 * time.Millisecond
)

// Options say how to run a scenario. The zero value runs it in virtual time.
type Options struct {
	// Stage makes a stage other than the virtual one.
	Stage func(l *loop.Loop, model *netmodel.Model, sites int) (Stage, error)
	// History keeps what a page needs.
	History bool
	Trace   *observe.Trace
	// Progress, if set, is called four times in each simulated second.
	Progress func(*Room)
}

// Room is a simulation in progress. It belongs to one goroutine.
type Room struct {
	Scenario *scenario.Scenario
	Observer *observe.Observer
	Players  []*Player

	loop   *loop.Loop
	model  *netmodel.Model
	stage  Stage
	cast   func(number int) Cast // for the peers that the scenario starts
	random *rand.Rand

	waiting []*scenario.Event // for a host or a handoff to be named
	calms   int               // how often the faults have been ended
}

// NewRoom returns an empty room on a scenario's network.
func NewRoom(s *scenario.Scenario, options Options) (*Room, error) {
	r := &Room{Scenario: s, loop: new(loop.Loop), model: s.Model(), random: rand.New(rand.NewPCG(s.Seed, 0x726f6f6d))}
	if options.Stage == nil {
		r.stage = virtual{vnet.New(r.loop, r.model, s.Seed), r.loop}
	} else {
		var err error
		if r.stage, err = options.Stage(r.loop, r.model, s.TotalPeers()); err != nil {
			return nil, err
		}
	}
	r.Observer = observe.New(observe.Config{
		Scenario: s, Network: r.model, Now: r.stage.Now, Live: options.Stage != nil, History: options.History, Trace: options.Trace,
	})
	r.every(observe.Interval, func() {
		r.Observer.Sample()
		r.retryWaiting(nil)
	})
	return r, nil
}

// Open schedules the scenario's peers and events.
func (r *Room) Open(cast func(number int) Cast) {
	s := r.Scenario
	r.cast = cast
	for number := range s.Peers {
		r.Add(cast(number), s.JoinTime(number))
	}
	for i := range s.Events {
		r.loop.After(s.Events[i].At, func() { r.Apply(&s.Events[i]) })
	}
}

func (r *Room) every(interval time.Duration, f func()) {
	var repeat loop.Func
	repeat = func() {
		f()
		r.loop.At(r.loop.Now()+interval, repeat)
	}
	r.loop.At(interval, repeat)
}

// Now is the true time.
func (r *Room) Now() time.Duration { return r.stage.Now() }

// RunUntil runs the room up to a true time, or until ctx ends.
func (r *Room) RunUntil(ctx context.Context, end time.Duration) { r.stage.RunUntil(ctx, end) }

// Calm ends every fault. The network goes back to how it began, and crashed peers stay dead.
func (r *Room) Calm() {
	r.calms++
	r.waiting = nil
	r.heal()
	r.stage.Change(func() { r.Scenario.Restore(r.model) })
	r.stage.SetSignal(true)
	for _, p := range r.Players {
		p.wake()
	}
}

// Agree runs the room until the peers agree and also has no objection, or for
// [AgreeWithin]. It returns what is still in dispute.
func (r *Room) Agree(ctx context.Context, also func() *observe.Dispute) *observe.Dispute {
	for start := r.Now(); ; {
		r.dropExiles()
		dispute := r.absentee()
		if dispute == nil {
			dispute = r.Observer.Dispute()
		}
		if dispute == nil && also != nil {
			dispute = also()
		}
		waited := r.Now() - start
		if dispute == nil || waited >= AgreeWithin || ctx.Err() != nil {
			return dispute
		}
		r.RunUntil(ctx, start+min(waited+max(agreeEvery, waited/20), AgreeWithin))
	}
}

// dropExiles ends each banned player that plays on where the ban is not known, alone or with others like it. No member will link with it.
func (r *Room) dropExiles() {
	for _, exile := range r.Players {
		bans := func(p *Player) bool {
			return p.ready && slices.ContainsFunc(p.Peer.Banned(), func(m peer.Member) bool { return m.Player == exile.Peer.Player() })
		}
		keepsCompany := func(p *Player) bool {
			return p.ready && !p.Subject.Outcast() && slices.ContainsFunc(exile.Peer.Members(), func(m peer.Member) bool { return m.Player == p.Peer.Player() })
		}
		if exile.ready && exile.Subject.Outcast() && !slices.ContainsFunc(r.Players, keepsCompany) && slices.ContainsFunc(r.Players, bans) {
			exile.Crash()
		}
	}
}

func (r *Room) absentee() *observe.Dispute {
	for _, p := range r.Players {
		switch {
		case p.leaving:
			return observe.Disputef(p.Number, "has not finished leaving")
		case p.wanted && !p.ready && p.err != nil:
			return observe.Disputef(p.Number, "has not joined: %v", p.err)
		case p.wanted && !p.ready:
			return observe.Disputef(p.Number, "has not joined")
		}
	}
	return nil
}

func (r *Room) heal() {
	r.Observer.Healing()
	r.stage.Change(r.model.Heal)
}
