package netsim

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim/internal/engine"
	"github.com/dunlin/dunlin/test/netsim/internal/observe"
	"github.com/dunlin/dunlin/test/netsim/internal/scenario"
)

// T is the part of [testing.TB] that a [Sim] uses. Outside a test it may be nil, and then a failure panics.
type T interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// noTest stands in for a nil T.
type noTest struct{}

func (noTest) Helper()                             {}
func (t noTest) Errorf(format string, args ...any) { t.Fatalf(format, args...) }
func (noTest) Fatalf(format string, args ...any)   { panic(fmt.Sprintf(format, args...)) }

// Frame is a game's work in one tick. The simulator calls Update before it,
// which brings the events, and Commit after it.
type Frame func(p *peer.Peer, events []peer.Event)

// Sim is a room in virtual time, for a game's own tests. Time passes only inside
// its methods, and between them a test may use any peer as its game would. All
// of it runs on the test's goroutine, so nothing needs a lock.
type Sim struct {
	t        T
	room     *engine.Room
	players  []*Player
	reported int // failures that t has been told of
}

// New returns an empty room for [Sim.Join]. Its settings are a scenario without
// peers, such as "network: {latency: 75ms, loss: 5%}", or "" for a clean network.
func New(t T, settings string) *Sim {
	t = cmp.Or[T](t, noTest{})
	t.Helper()
	sim := open(t, settings)
	if s := sim.room.Scenario; s.TotalPeers() > 0 {
		t.Fatalf("netsim.New: the settings name peers, but no game for them; use netsim.Play")
	}
	sim.room.Open(nil)
	return sim
}

// Play runs a whole scenario with a game in place of the built-in workload, and
// then [Sim.Settle]. The game is asked once for each peer, by its number. It
// must stop writing when [Sim.Over] says so, or the worlds never come to rest.
func Play(t T, text string, game func(sim *Sim, number int) (peer.Config, Frame)) *Sim {
	t = cmp.Or[T](t, noTest{})
	t.Helper()
	sim := open(t, text)
	s := sim.room.Scenario
	if s.Peers == 0 {
		t.Fatalf("netsim.Play: the scenario needs peers, such as \"peers: 8\"")
	}
	sim.room.Open(func(number int) engine.Cast {
		config, frame := game(sim, number)
		return sim.cast(config, frame)
	})
	sim.Run(s.Duration)
	sim.Settle()
	for _, e := range sim.room.Report().Failures[sim.reported:] {
		sim.reported++
		t.Errorf("%v", e)
	}
	return sim
}

func open(t T, text string) *Sim {
	t.Helper()
	s, err := scenario.Parse("scenario", []byte(text))
	if err == nil {
		err = s.Check()
	}
	if err == nil {
		err = engine.Refuse(s, false)
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
	s.World.NPCs = 0
	room, err := engine.NewRoom(s, engine.Options{})
	if err != nil {
		t.Fatalf("%v", err)
	}
	return &Sim{t: t, room: room}
}

func (s *Sim) cast(config peer.Config, frame Frame) engine.Cast {
	p := &Player{sim: s, number: len(s.players), Frame: frame}
	s.players = append(s.players, p)
	return engine.Cast{Config: config, MayBeRefused: true, Game: func(*observe.Subject) engine.Frame {
		return func(on *peer.Peer, events []peer.Event) {
			if p.Frame != nil {
				p.Frame(on, events)
			}
		}
	}}
}

// Start starts a peer, and returns before it has joined. The frame may be nil.
func (s *Sim) Start(config peer.Config, frame Frame) *Player {
	s.room.Add(s.cast(config, frame), 0)
	return s.players[len(s.players)-1]
}

// Join starts a peer, and runs until it has joined and every peer sees it that
// it sees. The test fails if that does not happen. The frame may be nil.
func (s *Sim) Join(config peer.Config, frame Frame) *Player {
	s.t.Helper()
	p := s.Start(config, frame)
	p.await()
	return p
}

// Load starts a peer from a world that [peer.Peer.Save] wrote, opens that world to the
// room, and waits as [Sim.Join] does. If others are playing, the two rooms then meet as they would for real.
func (s *Sim) Load(save []byte, config peer.Config, frame Frame) *Player {
	s.t.Helper()
	cast := s.cast(config, frame)
	cast.Save = append([]byte{}, save...) // An empty save is a bad one, and not none.
	s.room.Add(cast, 0)
	p := s.players[len(s.players)-1]
	p.await()
	return p
}

// Players returns every player so far, by number, crashed ones too.
func (s *Sim) Players() []*Player { return s.players }

// Peers returns the peers that are running and have joined.
func (s *Sim) Peers() []*peer.Peer {
	var peers []*peer.Peer
	for _, p := range s.room.Players {
		if p.Ready() {
			peers = append(peers, p.Peer)
		}
	}
	return peers
}

// Host returns the player that most of the largest side take for the host, or nil if it is gone.
func (s *Sim) Host() *Player {
	if host := s.room.Host(); host != nil {
		return s.players[host.Number]
	}
	return nil
}

// Now is the true time since the start.
func (s *Sim) Now() time.Duration { return s.room.Now() }

// Over reports whether the scenario's duration has passed.
func (s *Sim) Over() bool { return s.Now() >= s.room.Scenario.Duration }

// Run lets time pass.
func (s *Sim) Run(d time.Duration) {
	s.t.Helper()
	s.room.RunUntil(context.Background(), s.Now()+d)
	s.tell()
}

// Until runs until done, which it asks once a tick. The test fails if that takes longer than limit.
func (s *Sim) Until(limit time.Duration, done func() bool) {
	s.t.Helper()
	if !s.until(limit, done) {
		s.t.Fatalf("netsim: not done within %v, at %v", limit, s.Now())
	}
}

func (s *Sim) until(limit time.Duration, done func() bool) bool {
	s.t.Helper()
	for end := s.Now() + limit; !done(); s.Run(min(observe.Interval, end-s.Now())) {
		if s.Now() >= end {
			return false
		}
	}
	return true
}

// Settle ends every fault, and runs until the live peers are in one room and
// hold the same entities, components and holders. The test fails, with the
// difference, if that takes 30 s. A game that never stops moving things never
// settles, and peers in different scopes see different worlds.
func (s *Sim) Settle() {
	s.t.Helper()
	s.room.Calm()
	start := s.Now()
	s.Run(2 * observe.Interval) // for each game to commit what the test wrote
	dispute := s.room.Agree(context.Background(), nil)
	if s.tell(); dispute != nil {
		s.t.Fatalf("netsim: no agreement within %v: peer %d %s", engine.AgreeWithin, dispute.Peer, dispute.What)
	}
	s.room.Observer.Conclude(nil, s.Now()-start)
}

// tell passes on what the observer has caught, such as a tick that went down.
func (s *Sim) tell() {
	s.t.Helper()
	for _, f := range s.room.Observer.Failures()[s.reported:] {
		s.reported++
		s.t.Errorf("netsim: %v", f)
	}
}

// Do makes any event of a scenario happen now, such as "network: {loss: 20%}",
// "signal: down" or "{cut: [0], to: [1, 2]}".
func (s *Sim) Do(event string) {
	s.t.Helper()
	if !strings.HasPrefix(strings.TrimSpace(event), "{") {
		event = "{" + event + "}"
	}
	e, err := scenario.ParseEvent(event, len(s.players))
	switch {
	case err != nil:
		s.t.Fatalf("%v", err)
	case e.Join > 0 || e.At != 0:
		s.t.Fatalf("netsim: Do takes no \"at\" or \"join\": %s", event)
	}
	s.room.Apply(&e)
}

// Partition cuts the links between the sides, and between them and everyone
// else, until [Sim.Heal]. Signaling still works.
func (s *Sim) Partition(sides ...[]*Player) {
	e := scenario.Event{Partition: []scenario.Selection{{{Role: scenario.Rest}}}}
	for _, side := range sides {
		var numbers []int
		for _, p := range side {
			numbers = append(numbers, p.number)
		}
		e.Partition = append(e.Partition, scenario.Select(numbers...))
	}
	s.room.Apply(&e)
}

// Isolate cuts some players off from the rest, together.
func (s *Sim) Isolate(players ...*Player) { s.Partition(players) }

// Heal ends the partition and every cut.
func (s *Sim) Heal() { s.room.Apply(&scenario.Event{Heal: true}) }

// Trace starts to tell what happens. Use t.Output() for its Out.
func (s *Sim) Trace(trace Trace) { s.room.Observer.Trace = trace.internal() }
