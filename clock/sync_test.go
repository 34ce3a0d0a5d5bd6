package clock

import (
	"errors"
	"fmt"
	"testing"
	"time"
)

const seeds = 3

func TestRoomKeepsOneTimeAtTheTrueRate(t *testing.T) {
	shift := func(by time.Duration) func(time.Duration) time.Duration {
		return func(honest time.Duration) time.Duration { return honest + by }
	}
	for _, c := range []struct {
		name   string
		peers  int
		bias   time.Duration
		lie    func(time.Duration) time.Duration
		spread time.Duration
	}{
		{name: "2 peers", peers: 2, spread: 8 * ms},
		{name: "3 peers", peers: 3, spread: 8 * ms},
		{name: "32 peers", peers: 32, spread: 8 * ms},
		{name: "128 peers", peers: 128, spread: 12 * ms},
		{name: "samples 1 ms high", peers: 32, bias: ms, spread: 8 * ms},
		{name: "samples 1 ms low", peers: 32, bias: -ms, spread: 8 * ms},
		{name: "liars an hour ahead", peers: 60, lie: shift(time.Hour), spread: 16 * ms},
		{name: "liars a second behind", peers: 60, lie: shift(-time.Second), spread: 16 * ms},
		{name: "liars 20 ms ahead", peers: 60, lie: shift(20 * ms), spread: 16 * ms},
		{name: "liars 9 ms ahead", peers: 60, lie: shift(9 * ms), spread: 16 * ms},
		{name: "liars 9 ms behind", peers: 60, lie: shift(-9 * ms), spread: 16 * ms},
	} {
		t.Run(c.name, func(t *testing.T) {
			var worstSpread time.Duration
			var worstRate int64
			for seed := range uint64(seeds) {
				m := newModel(t, seed, c.peers)
				m.bias = c.bias
				m.weave(0, c.peers)
				m.run(5 * time.Second)
				for id := 7; c.lie != nil && id < c.peers; id += 20 {
					m.peers[id].lie = c.lie
				}
				m.run(5 * time.Second)
				spread, ppm := m.measure(50 * time.Second)
				worstSpread, worstRate = max(worstSpread, spread), max(worstRate, ppm, -ppm)
				m.neverRewound()
			}
			t.Logf("spread p99 %v, rate error %d ppm", worstSpread, worstRate)
			if worstSpread > c.spread || worstRate > 300 {
				t.Errorf("want at most %v and 300 ppm", c.spread)
			}
		})
	}
}

func TestNewcomerIsReadyWithinThreeRoundTrips(t *testing.T) {
	for seed := range uint64(50) {
		m := newModel(t, seed, 2)
		m.run(time.Second)
		m.linkWith(0, 1, 20*ms)
		m.run(3 * (40*ms + m.jitter))
		if off := m.time(1) - m.time(0); !m.peers[1].Ready() || off.Abs() > m.jitter/2 {
			t.Errorf("seed %d: ready %v, off by %v", seed, m.peers[1].Ready(), off)
		}
	}
}

func TestLiarCannotPoisonANewcomerWithOtherNeighbours(t *testing.T) {
	for _, c := range []struct {
		lie, headStart time.Duration
		honest         int
	}{
		{time.Hour, 0, 1}, {time.Hour, 0, 2}, {-9 * time.Second, 0, 2},
		{time.Hour, time.Second, 2}, {-9 * time.Second, time.Second, 2},
	} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			m := newModel(t, 1, 5)
			m.weave(0, 4)
			m.run(10 * time.Second)
			m.peers[3].lie = func(honest time.Duration) time.Duration { return honest + c.lie }
			m.linkWith(3, 4, 10*ms)
			m.run(c.headStart)
			for id := range c.honest {
				m.linkWith(id, 4, 50*ms)
			}
			m.run(2 * time.Second)
			if spread, _ := m.measure(10 * time.Second); spread > 8*ms {
				t.Errorf("spread is %v", spread)
			}
			if c.headStart == 0 {
				m.neverRewound()
			}
		})
	}
}

func TestPausedProcessCatchesUpByOneStep(t *testing.T) {
	for _, peers := range []int{2, 3, 12} {
		for _, span := range []time.Duration{300 * ms, 5 * time.Second, time.Hour} {
			t.Run(fmt.Sprint(peers, " peers, ", span), func(t *testing.T) {
				for seed := range uint64(seeds) {
					m := newModel(t, seed, peers)
					m.weave(0, peers)
					m.run(10 * time.Second)
					before, steps := m.time(1), m.peers[0].Steps()
					m.pause(0, span)
					m.run(2 * time.Second)
					if off := m.time(1) - before - span - 2*time.Second; off.Abs() > 5*ms {
						t.Errorf("seed %d: the others moved by %v", seed, off)
					}
					if spread, _ := m.measure(5 * time.Second); spread > 8*ms {
						t.Errorf("seed %d: spread is %v", seed, spread)
					}
					if got := m.peers[0].Steps() - steps; got != 1 {
						t.Errorf("seed %d: %d steps", seed, got)
					}
					m.neverRewound()
				}
			})
		}
	}
}

func TestJumpOfTheLocalClockIsOvercome(t *testing.T) {
	for _, c := range []struct{ by, settle time.Duration }{
		{-time.Hour, 0}, {time.Hour, 0}, {-500 * ms, 2 * time.Second}, {2 * time.Second, 10 * time.Second},
	} {
		m := newModel(t, 1, 6)
		m.weave(0, 6)
		m.run(10 * time.Second)
		m.time(3)
		m.peers[3].offset += c.by
		m.time(3)
		m.run(c.settle)
		if spread, ppm := m.measure(10 * time.Second); spread > 8*ms || max(ppm, -ppm) > 300 {
			t.Errorf("jump of %v: spread is %v, rate error %d ppm", c.by, spread, ppm)
		}
		m.neverRewound()
	}
}

// split returns two groups of eight that had one time and have been out of touch
// for span, one with fast crystals and the other with slow ones.
func split(t *testing.T, seed uint64, span time.Duration) *model {
	m := newModel(t, seed, 16)
	for _, p := range m.peers {
		p.ppm = time.Duration(90 - p.id/8*180)
	}
	m.weave(0, 8)
	m.weave(8, 16)
	m.link(0, 8)
	m.run(5 * time.Second)
	m.cut(0, 8)
	m.run(span)
	return m
}

func TestSidesOfAPartitionHealOverOneLink(t *testing.T) {
	for _, apart := range []time.Duration{10 * time.Second, 2 * time.Minute, 15 * time.Minute} {
		m := split(t, 1, apart)
		m.link(3, 12)
		for _, p := range m.peers {
			p.Heal(m.local(p), apart)
		}
		m.run(3 * time.Second)
		if spread, _ := m.measure(3 * time.Second); spread > 10*ms {
			t.Errorf("after %v apart, spread is %v", apart, spread)
		}
		// The link stays the only one, and the crystals keep pulling apart.
		if spread, _ := m.measure(3 * time.Minute); spread > 16*ms {
			t.Errorf("after %v apart, spread grows to %v", apart, spread)
		}
		m.neverRewound()
	}
}

func TestHealAllowsNoMoreThanDriftExplains(t *testing.T) {
	m := split(t, 1, time.Minute)
	m.peers[3].lie = func(honest time.Duration) time.Duration { return honest + time.Second }
	m.link(3, 12)
	for _, p := range m.peers {
		p.Heal(m.local(p), time.Minute)
	}
	before := m.time(12)
	m.run(10 * time.Second)
	if off := m.time(12) - before - 10*time.Second; off.Abs() > 5*ms {
		t.Errorf("moved by %v", off)
	}
}

func TestFollowersTrackTheAuthorityOverSeveralHops(t *testing.T) {
	m := newModel(t, 1, 6)
	m.peers[0].Lead()
	for id := 1; id < 6; id++ {
		m.peers[id].Follow(Source(id - 1))
		m.link(id-1, id)
	}
	m.peers[5].lie = func(honest time.Duration) time.Duration { return honest + time.Hour }
	m.link(5, 0)
	m.run(5 * time.Second)
	room, local := m.time(0), m.local(m.peers[0])
	if spread, _ := m.measure(time.Minute); spread > 5*ms {
		t.Errorf("spread is %v", spread)
	}
	if got, want := m.time(0)-room, m.local(m.peers[0])-local; got != want {
		t.Errorf("the authority's room time moved by %v in %v", got, want)
	}
	m.neverRewound()
}

func TestOnlyNeighboursOfTheSameRoomHaveASay(t *testing.T) {
	m := newModel(t, 1, 2)
	m.run(time.Minute)
	m.peers[1].Found(m.local(m.peers[1]), testRoom+1, 0)
	m.link(0, 1)
	m.run(5 * time.Second)
	if _, ok := m.peers[1].Offset(0); ok || m.time(1) > 6*time.Second {
		t.Fatalf("heeded another room: time is %v", m.time(1))
	}

	before := m.time(0)
	m.peers[0].Join(testRoom + 1)
	if m.peers[0].Ready() || m.time(0) != before {
		t.Fatal("Join must unready the clock and leave its time alone")
	}
	m.run(time.Second)
	off, ok := m.peers[0].Offset(1)
	if actual := m.time(1) - m.time(0); !ok || actual.Abs() > 3*ms || off.Abs() > 3*ms {
		t.Errorf("after rejoining, off by %v and reports %v, %v", actual, off, ok)
	}
}

func TestSettledLinkIsProbedFourTimesASecond(t *testing.T) {
	m := newModel(t, 1, 2)
	m.link(0, 1)
	m.run(2 * time.Second)
	p := m.peers[0]
	now := m.local(p)
	if size := len(p.AppendProbe(nil, now, 1)); size != probeSize || p.Due(1)-now != 250*ms {
		t.Errorf("%d bytes, and the next in %v", size, p.Due(1)-now)
	}
	if p.Due(99) > now {
		t.Error("a new link is not due at once")
	}
}

func FuzzObserve(f *testing.F) {
	var run []byte
	for i := range stamp(40) {
		run = probe{ready: true, echoes: true, room: roomTag(testRoom), sent: i * 50_000, time: maxRoomTime}.append(run)
	}
	f.Add(run, uint8(1))
	f.Add([]byte{0xff}, uint8(3))
	f.Fuzz(func(t *testing.T, data []byte, links uint8) {
		s := NewSync()
		s.Found(0, testRoom, 0)
		var now, last time.Duration
		for i := 0; len(data) > 0; i++ {
			size := min(len(data), probeSize)
			now += 50 * ms
			if err := s.Observe(now, Source(i%max(int(links), 1)), data[:size]); err != nil && !errors.Is(err, ErrProbe) {
				t.Fatal(err)
			}
			if s.Now(now) < last {
				t.Fatalf("time went from %v to %v", last, s.Now(now))
			}
			last, data = s.Now(now), data[size:]
		}
	})
}

// Each of two cliques is its members' majority, so voting alone would keep them apart.
func TestAGroupWithOneErrorComesRoundToTheAnchor(t *testing.T) {
	for _, wrong := range []time.Duration{120 * ms, -120 * ms} {
		m := newModel(t, 1, 12)
		for a := range 12 {
			for b := a + 1; b < a/6*6+6; b++ {
				m.link(a, b)
			}
		}
		for a := range 6 {
			m.link(a, 6+a)
			m.link(a, 6+(a+1)%6)
		}
		m.run(10 * time.Second)
		for id, p := range m.peers[6:] {
			p.step(p.correction + wrong)
			p.Anchor(Source(id)) // Peer 6 gets zero, and so has none.
		}
		m.run(15 * time.Second)
		for id := range m.peers {
			if off := (m.time(id) - m.time(0)).Abs(); off > 12*ms {
				t.Errorf("from %v, peer %d is still %v off", wrong, id, off)
			}
		}
	}
}

func TestSleepersThatWakeTogetherTakeTheTimeOverOneLink(t *testing.T) {
	const nap = 40 * time.Second
	m := newModel(t, 1, 6)
	m.weave(0, 3)
	m.weave(3, 6)
	m.link(2, 3)
	m.run(10 * time.Second)
	for _, p := range m.peers[:3] {
		p.offset += nap
	}
	for rest := nap; rest > 0; rest -= time.Second {
		for _, p := range m.peers[3:] {
			p.offset += time.Second
			m.time(p.id)
		}
	}
	m.run(15 * time.Second)
	if spread, _ := m.measure(5 * time.Second); spread > 25*ms {
		t.Errorf("spread is %v", spread)
	}
	m.neverRewound()
}
