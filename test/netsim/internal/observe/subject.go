package observe

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/internal/platform/driver"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/peer"
)

// Process is a driver that counts what it sends where the network sees it.
type Process interface {
	driver.Driver
	BytesSent() uint64
}

// Subject is one run of one peer's process, from its start to its end.
type Subject struct {
	o       *Observer
	index   int // among all subjects ever
	number  int // the peer's, which a restart keeps
	name    string
	process Process
	node    *node.Node
	peer    *peer.Peer

	ready, stalled, suspended bool
	ended, crashed            bool
	loaded                    bool // it began from a save
	banned                    bool // some host has thrown it out
	hosts, merged             bool // it is the host; its room has yielded to another
	readyAt, endedAt          time.Duration
	framedAt                  time.Duration // its last Update

	ends      map[mesh.LinkID]*linkEnd
	relations []relation // by the other's index
	island    int
	reunion   time.Duration // when it was last on its way back to a peer that it had lost

	shownWorld World
	// followed is the charter that it had at its last Update.
	followed *charter.Charter
	// relayedAt has, by the other's index, when its streams last came through a third peer.
	relayedAt map[int]time.Duration
	shownTerm lww.Term
	log       authorLog
	clock     subjectClock
	sent      subjectUpload
	shown     []time.Duration // by body: when the position that it shows was written
	avatar    *body
	gave      map[peer.Entity]bool
	parts     []string // of the packet being traced
}

// Watch starts to observe a process. The peer must run on [Subject.Driver].
func (o *Observer) Watch(number int, name string, process Process) *Subject {
	s := &Subject{o: o, index: o.started, number: number, name: name, process: process, banned: o.outcasts[number], ends: map[mesh.LinkID]*linkEnd{}, gave: map[peer.Entity]bool{}, relayedAt: map[int]time.Duration{}}
	o.started++
	o.subjects = append(o.subjects, s)
	return s
}

// Attach names the peer that runs on the subject's driver, and says whether it has loaded a save.
func (s *Subject) Attach(p *peer.Peer, loaded bool) { s.peer, s.loaded = p, loaded }

// Ready notes that the peer has joined, having first dialled at the given time.
func (s *Subject) Ready(dialled time.Duration) {
	o := s.o
	o.Drain()
	s.ready, s.readyAt = true, o.Now()
	if _, ok := o.readyAt[s.number]; !ok {
		o.readyAt[s.number] = s.readyAt
	}
	o.joins.Add(s.readyAt - dialled)
	o.members = append(o.members, s)
	o.introduce(s, func(other *Subject) bool {
		seat := s.charter().Seat(other.id())
		return other.room() != s.room() || seat != nil && seat.Standing.Away()
	})
	s.clock.lead, _ = o.readClock(s)
	s.tracef("ready in domain %d", s.peer.Domain())
}

// Retried notes that a join failed, and will be tried again.
func (s *Subject) Retried(err error) {
	s.o.report.Mesh.JoinRetries++
	s.tracef("could not join: %v", err)
}

// Updated notes a call of Update, and its events.
func (s *Subject) Updated(events []peer.Event) {
	s.framedAt = s.o.Now()
	s.checkTick(events)
	s.noteWorld()
	s.noteGrants(events)
	s.checkSeizures(events)
	s.checkVoids(events)
	s.checkHost()
	s.checkSeats()
	s.checkAccusations(events)
	s.countRareEvents(events)
}

// Late reports whether a tick has passed since the subject's last Update.
func (s *Subject) Late() bool { return s.o.Now()-s.framedAt > s.o.tickLength() }

// Stall notes that the game loop has stopped, or goes on.
func (s *Subject) Stall(stalled bool) {
	if stalled {
		s.o.Aim(s.number)
	}
	s.stalled = stalled
}

// Suspend notes that the process has stopped, or goes on.
func (s *Subject) Suspend(suspended bool) {
	if suspended {
		s.o.Aim(s.number)
		s.o.Splitting()
	} else if s.o.Network.Whole() {
		s.o.openContests()
	}
	s.suspended = suspended
}

// End notes that the process is gone.
func (s *Subject) End(crashed bool) {
	o := s.o
	o.Drain()
	now := o.Now()
	s.ended, s.crashed, s.endedAt = true, crashed, now
	o.retireLog(s)
	s.countRareEnd()
	is := func(other *Subject) bool { return other == s }
	o.subjects, o.members = slices.DeleteFunc(o.subjects, is), slices.DeleteFunc(o.members, is)
	for link := range s.ends {
		o.linkClosed(s, link)
	}
	if s.ready {
		o.gone = append(slices.DeleteFunc(o.gone, func(g *Subject) bool { return now-g.endedAt > newsTime }), s)
		o.reach.lastFault = now
		o.routes.broken = append(o.routes.broken, now)
	}
	o.upload.retire(s)
	o.clocks.retire(s)
	s.gave = nil
	s.sent.final = s.process.BytesSent()
	s.peer, s.node, s.process, s.relations, s.shown, s.log.applied = nil, nil, nil, nil, nil, nil
	s.followed, s.relayedAt = nil, nil
}

func (s *Subject) running() bool { return !s.ended && !s.suspended }

func (s *Subject) playing() bool { return s.running() && !s.stalled }

// grown returns a slice that has index i.
func grown[T any](slice []T, i int) []T {
	if i < len(slice) {
		return slice
	}
	return append(slice, make([]T, i+1-len(slice))...)
}

// Outcast reports whether a host has banned the peer, after which the others need not hear it.
func (s *Subject) Outcast() bool { return s.banned }

// Ended reports whether the process is gone.
func (s *Subject) Ended() bool { return s.ended }
