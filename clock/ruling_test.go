package clock

import (
	"testing"
	"time"
)

// Two groups that are a second apart, and share one link, each keep their own majority until the host is asked.
func TestTheHostSettlesWhatVotesCannot(t *testing.T) {
	const host = 0
	for _, asks := range []bool{false, true} {
		m := newModel(t, 1, 6)
		m.weave(0, 3)
		m.weave(3, 6)
		m.link(2, 3)
		m.run(10 * time.Second)
		for _, p := range m.peers[3:] {
			p.offset += time.Second
		}
		for range 400 {
			m.run(50 * ms)
			for _, p := range m.peers[1:] {
				if now := m.local(p); p.Appeal(now) && asks {
					p.Rule(now, now-20*ms, m.peers[host].Aim(m.local(m.peers[host]))-10*ms)
				}
			}
		}
		if spread, _ := m.measure(5 * time.Second); spread < agreement != asks {
			t.Errorf("with appeals %t, the spread is %v", asks, spread)
		}
		m.neverRewound()
	}
}
