package observe

import (
	"math"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim/internal/report"
)

// probation is how long a newcomer may find that it took its time from a clock that is ahead of the room's.
const probation = 5 * time.Second

type subjectClock struct {
	tick  peer.Tick
	room  uint64
	moved bool // to another room, whose earlier time it may yet take
	// lead is room time less true time, at the sample taken at readAt.
	lead, readAt time.Duration
	// gained is how far lead moved while it was watched.
	gained, watched time.Duration
}

type clocks struct {
	spread report.Histogram
	rates  []float64 // each peer's error, in ppm
}

// Lead is the subject's room time less true time, as last sampled.
func (s *Subject) Lead() time.Duration { return s.clock.lead }

// checkTick lets the tick go down once for each move to another room, in the
// frame that tells the game so. Coming back to the same room excuses nothing, unless a machine has slept.
func (s *Subject) checkTick(events []peer.Event) {
	c := &s.clock
	s.followed = s.charter()
	tick, before, room := s.peer.Tick(), c.tick, s.followed.Room
	if room != c.room {
		s.enter(room)
	}
	c.tick, c.room, c.moved = tick, room, c.moved || s.ready && room != c.room
	misled := s.o.rooms.anyFrozen && (s.o.Now()-s.readyAt < probation || !s.followed.Present(s.id()))
	told := (c.moved || misled) && s.peer.State() == peer.Rejoined &&
		slices.ContainsFunc(events, func(e peer.Event) bool { return e.Kind == peer.StateChanged })
	if told {
		c.gained, c.watched, c.moved = 0, 0, tick >= before
	} else if s.ready && tick < before {
		s.o.report.Clock.BackwardTicks++
		s.o.Fail("clock.backward_ticks", s.number, "the tick went from %d to %d", before, tick)
	}
}

func (s *Subject) room() uint64 { return s.charter().Room }

func (s *Subject) charter() *charter.Charter {
	s.process.Lock()
	defer s.process.Unlock()
	return s.node.Mesh.Charter()
}

func (o *Observer) sampleClocks(now time.Duration) {
	earliest, latest := time.Duration(math.MaxInt64), time.Duration(math.MinInt64)
	for _, s := range o.members {
		if !s.running() {
			continue
		}
		c := &s.clock
		lead, at := o.readClock(s)
		if o.measuring(c.readAt) && o.measuring(at) && c.readAt > s.readyAt {
			c.gained, c.watched = c.gained+lead-c.lead, c.watched+at-c.readAt
		}
		c.lead, c.readAt = lead, at
		earliest, latest = min(earliest, lead), max(latest, lead)
	}
	if earliest > latest {
		return
	}
	spread := latest - earliest
	if o.reach.split {
		spread = o.spreadAmongConnected(now)
	}
	o.history.spread(spread)
	if o.measuring(now) {
		o.clocks.spread.Add(spread)
	}
}

// readClock reads room time and true time together. On a live engine the
// reading is taken again if the goroutine lost its core between the two.
func (o *Observer) readClock(s *Subject) (lead, at time.Duration) {
	const patience, tries = 100 * time.Microsecond, 5
	for range tries {
		before := o.Now()
		room := s.peer.Time()
		at = o.Now()
		if lead = room - at; at-before < patience {
			break
		}
	}
	return lead, at
}

func (o *Observer) spreadAmongConnected(now time.Duration) (spread time.Duration) {
	for i, a := range o.members {
		for _, b := range o.members[:i] {
			if gap := (a.clock.lead - b.clock.lead).Abs(); gap > spread && a.running() && b.running() && a.connected(b, now) {
				spread = gap
			}
		}
	}
	return spread
}

func (c *clocks) retire(s *Subject) {
	if s.clock.watched > 0 {
		c.rates = append(c.rates, 1e6*float64(s.clock.gained)/float64(s.clock.watched))
	}
}

// reportClocks takes the median peer's rate, as one whose clock stopped has to
// make the time up.
func (o *Observer) reportClocks() {
	for _, s := range o.members {
		o.clocks.retire(s)
	}
	o.report.Clock.SpreadMS = o.clocks.spread.Distribution()
	if rates := o.clocks.rates; len(rates) > 0 {
		slices.Sort(rates)
		o.report.Clock.RateErrorPPM = report.Measured(math.Abs(rates[len(rates)/2]), 1)
	}
}
