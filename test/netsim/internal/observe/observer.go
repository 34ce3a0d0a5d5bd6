// Package observe measures a room from outside, against true time.
//
// It sits between each peer and its driver, so it sees every link and packet,
// and the workload tells it what each game wrote and what each game was shown.
// It asks a peer only what a player could see, such as its world and its clock,
// or what it would do, such as its next hop, and never for its own statistics.
package observe

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim/internal/netmodel"
	"github.com/dunlin/dunlin/test/netsim/internal/report"
	"github.com/dunlin/dunlin/test/netsim/internal/scenario"
)

// Interval is how often [Observer.Sample] must be called: once a tick.
const Interval = time.Second / 60

// Network is what the observer needs to know of the faults in force.
type Network interface {
	Carries(from, to int) bool
	Latency(a, b int) time.Duration
	Jitter(a, b int) time.Duration
	Side(site int) int
	Whole() bool
}

var _ Network = (*netmodel.Model)(nil)

// Config says what to observe.
type Config struct {
	Scenario *scenario.Scenario
	Network  Network
	// Now is the true time.
	Now func() time.Duration
	// Live says that drivers call from goroutines of their own.
	Live bool
	// BuiltIn says that the game is the built-in workload, which gives no orders of its own as host.
	BuiltIn bool
	// History keeps what a page needs.
	History bool
	// Trace, if set, gets a line for each thing that happens.
	Trace *Trace
}

// Observer watches one run. Only its subjects' drivers may be used from other goroutines.
type Observer struct {
	Config
	report report.Report

	started  int
	subjects []*Subject // those whose process exists, oldest first
	members  []*Subject // those of them that have been ready
	gone     []*Subject // members that have lately ended
	authors  map[mesh.ID]*Subject
	readyAt  map[int]time.Duration // when each peer first was, by its number

	inbox struct {
		sync.Mutex
		notes []note
	}
	drained []note

	links   links
	reach   reach
	routes  routes
	logs    logs
	clocks  clocks
	upload  upload
	bodies  []*body
	streams struct{ near, far report.Histogram }
	leases  leases
	history *history
	joins   report.Histogram
	rooms   rooms
	bans    []peer.PlayerID // those that have yet to reach the whole room
	// touched has the peers that an event has affected, and named those that it was aimed at, by number.
	touched, named map[int]bool
	seats          seats
	cheaters       []cheater
	forfeit        map[peer.Entity]bool
	// grants are dear to find, and so are noted only if cheatsExpected.
	grants         []grant
	cheatsExpected atomic.Bool
	// outcasts has the peers that some host has banned, by number.
	outcasts map[int]bool
	// reporters add the figures of a workload's own books.
	reporters []func(*report.Report)
}

// New returns an observer of an empty room.
func New(config Config) *Observer {
	s := config.Scenario
	o := &Observer{Config: config, authors: map[mesh.ID]*Subject{}, readyAt: map[int]time.Duration{}, touched: map[int]bool{}, named: map[int]bool{}, seats: seats{}, outcasts: map[int]bool{}}
	o.forfeit = map[peer.Entity]bool{}
	o.cheatsExpected.Store(slices.ContainsFunc(s.Events, func(e scenario.Event) bool { return e.Cheat != nil }))
	o.rooms = rooms{byID: map[uint64]*room{}, outnumbered: map[int]bool{}, hostMayMove: s.World.Authority || len(s.Access) > 0 || s.Conditions().Uplink > 0 || s.Conditions().Downlink > 0}
	o.links.halfOpen = map[string]*linkEnd{}
	o.upload.payload = map[string]*uint64{}
	o.report = report.Report{
		Scenario: s.Name, Seed: s.Seed, Engine: "virtual", Peers: s.Peers, Topology: string(s.Topology),
		DurationS: s.Duration.Seconds(), Passed: true, Failures: []report.Failure{},
		RarePaths: map[report.Path]int{}, WarmupS: s.Warmup.Seconds(),
	}
	if config.Live {
		o.report.Engine = "live"
	}
	if config.History {
		o.history, o.report.Source = newHistory(s), string(s.YAML())
	}
	return o
}

func (o *Observer) tickLength() time.Duration {
	return time.Second / time.Duration(o.Scenario.World.TickRate)
}

// measuring reports whether rates and percentiles count this moment.
func (o *Observer) measuring(at time.Duration) bool {
	return at >= o.Scenario.Warmup && at < o.Scenario.Duration
}

// Fail records a failure on a peer, or on [report.NoPeer].
func (o *Observer) Fail(check string, peer int, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	o.report.Fail(check, o.Now(), peer, message)
	o.Trace.Printf(o.Now(), peer, Always, "FAILED %s: %s", check, message)
}

// Failures returns what has failed so far.
func (o *Observer) Failures() []report.Failure { return o.report.Failures }

// Mark notes an event of the scenario.
func (o *Observer) Mark(what string) {
	o.history.mark(o.Now(), what)
	o.Trace.Printf(o.Now(), report.NoPeer, Always, "%s", what)
}

// Sample takes the measurements that are due every tick.
func (o *Observer) Sample() {
	o.Drain()
	now := o.Now()
	o.sampleReach(now)
	o.sampleMajority()
	o.sampleBans()
	o.sampleForfeits()
	o.sampleSeats(now)
	o.sampleClocks(now)
	o.sampleRoutes(now)
	o.sampleUpload(now)
	o.sampleHistory(now)
}

// Report ends the observation. It is called once.
func (o *Observer) Report() *report.Report {
	o.Drain()
	r := &o.report
	r.Mesh.JoinMS = o.joins.Distribution()
	r.Streams.NearAgeMS, r.Streams.FarAgeMS = o.streams.near.Distribution(), o.streams.far.Distribution()
	o.reportRoutes()
	o.reportLogs()
	o.reportClocks()
	o.reportUpload()
	o.reportLeases()
	for _, add := range o.reporters {
		add(r)
	}
	if o.history != nil {
		r.History = &o.history.History
	}
	return r
}
