package observe

import (
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim/internal/netmodel"
	"github.com/dunlin/dunlin/test/netsim/internal/scenario"
)

// script plays made-up writes of one NPC to an observer of a full mesh, with no real peers.
type script struct {
	*Observer
	model *netmodel.Model
	now   time.Duration
}

func newScript(peers int) *script {
	s, settings := &script{model: netmodel.New(1, netmodel.Conditions{})}, scenario.Default()
	settings.Warmup = 0
	s.Observer = New(Config{Scenario: &settings, Network: s.model, Now: func() time.Duration { return s.now }})
	for number := range peers {
		subject := s.Watch(number, "", nil)
		for _, other := range s.members {
			binding := string(rune(number)) + string(rune(other.number))
			s.linkOpened(&note{subject: subject, binding: binding})
			s.linkOpened(&note{subject: other, binding: binding})
		}
		subject.readyAt = time.Duration(number) * time.Second
		s.readyAt[number] = subject.readyAt
		subject.ready, s.members = true, append(s.members, subject)
		s.introduce(subject, func(*Subject) bool { return false })
	}
	s.now = 10 * time.Second
	return s
}

// hand is a peer that writes the NPC, and the state that it holds.
type hand struct {
	peer  int
	state State
}

// play has each hand write in each of so many ticks.
func (s *script) play(ticks int, hands ...*hand) {
	for range ticks {
		s.now += Interval
		s.sampleReach(s.now)
		for _, h := range hands {
			subject, before := s.members[h.peer], h.state
			h.state = State{X: float64(before.Steps + 1), Y: float64(h.peer), Steps: before.Steps + 1}
			subject.Wrote(0, peer.Tick(s.now/Interval), before, h.state)
		}
	}
}

// heal ends the partition, and has the peers see each other at once.
func (s *script) heal() {
	s.Healing()
	s.model.Heal()
	for _, e := range s.links.open {
		e.dark, e.other.dark = false, false
	}
	for _, a := range s.members {
		for i, rel := range a.relations {
			if a.reunion = s.now; rel.apart {
				a.relations[i] = relation{since: s.now + 1}
			}
		}
	}
}

func (s *script) want(t *testing.T, handoffs, doubleWrites, lostSteps, overwritten int) {
	t.Helper()
	own := s.report.Ownership
	got := [4]int{own.Handoffs, own.DoubleWrites, own.LostSteps, own.MajorityOverwritten}
	if want := [4]int{handoffs, doubleWrites, lostSteps, overwritten}; got != want {
		t.Errorf("handoffs, double writes, lost steps and overwritten are %v, want %v\n%v", got, want, s.Failures())
	}
}

func TestAHandoffAndAFlapAreCounted(t *testing.T) {
	s, a := newScript(2), &hand{}
	s.play(10, a)
	s.play(2)
	b := &hand{1, a.state}
	s.play(10, b)
	s.play(10, &hand{0, b.state})
	s.want(t, 2, 0, 0, 0)
	if gap := s.leases.gap.Distribution().Max; s.report.Ownership.Flaps != 1 || gap != 50 {
		t.Errorf("%d flaps and a gap of %v ms, want 1 and 50", s.report.Ownership.Flaps, gap)
	}
}

func TestAHandoffOfAnOldStateLosesSteps(t *testing.T) {
	for _, behind := range []int{3, 2 * rememberedWrites} {
		s, a := newScript(2), &hand{}
		s.play(10, a)
		b := &hand{1, a.state}
		s.play(behind, a)
		s.play(10, b)
		s.want(t, 1, 0, behind, 0)
	}
}

func TestTwoWritersAreExcusedOnlyByMostOfALinkTimeout(t *testing.T) {
	for ticks, doubleWrites := range map[int]int{20: 1, 40: 0} {
		s, a := newScript(2), &hand{}
		s.play(10, a)
		s.model.Cut(0, 1)
		s.play(ticks, a)
		s.play(1, a, &hand{1, State{X: 10, Steps: 10}})
		if got := s.report.Ownership.DoubleWrites; got != doubleWrites {
			t.Errorf("%d ticks into a cut there are %d double writes, want %d", ticks, got, doubleWrites)
		}
	}
}

func TestACutThatCanBeRoutedRoundExcusesNothing(t *testing.T) {
	s, a := newScript(3), &hand{}
	s.model.Cut(0, 1)
	s.play(120, a)
	if s.play(1, a, &hand{1, a.state}); s.report.Ownership.DoubleWrites != 1 {
		t.Errorf("%d double writes, want 1", s.report.Ownership.DoubleWrites)
	}
}

func TestTheLargerSidesHistoryMustStand(t *testing.T) {
	for _, tc := range []struct {
		sides       [][]int
		smallStands bool
		overwritten int
	}{
		{[][]int{{1, 2, 3}, {0}}, false, 0},
		{[][]int{{1, 2, 3}, {0}}, true, 1},
		{[][]int{{1, 2}, {0, 3}}, true, 0},
		{[][]int{{1, 2}, {0, 3}}, false, 1}, // A tie goes to the side of the founder.
	} {
		s, small := newScript(4), &hand{}
		s.play(10, small)
		large := &hand{1, small.state}
		s.model.Partition(tc.sides)
		s.play(90, small)
		s.play(300, small, large)
		s.heal()
		stands := &hand{2, large.state}
		if tc.smallStands {
			stands.state = small.state
		}
		s.play(400, stands)
		if own := s.report.Ownership; own.MajorityOverwritten != tc.overwritten || own.DoubleWrites+own.LostSteps != 0 {
			t.Errorf("%+v: %v", tc, s.Failures())
		}
	}
}
