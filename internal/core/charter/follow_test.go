package charter

import (
	"testing"
	"time"
)

// The adverts of a lost host's followers go on naming it for a while after the next term has opened.
func TestANewcomerDoesNotGoBackToALostHost(t *testing.T) {
	r := newRoom(4, Config{})
	old := r.member(1).Charter()
	r.member(1).part = -1
	r.reroute()
	r.elapse(4*time.Second, interval, true)
	next := r.member(2).Charter()

	m := New(r.now, Config{Self: 5, Player: 5})
	for id, host := range map[ID]ID{2: 2, 3: 1, 4: 1, 6: 1} {
		m.Observe(r.now, Peer{ID: id, Stance: Stance{Host: host, Returning: true}, Reachable: true, Proved: true})
	}
	m.Learn(r.now, next)
	m.Learn(r.now, old)
	for step := range 10 {
		if m.Advance(r.now+time.Duration(step)*interval, 0); m.Charter() != next {
			t.Fatalf("at step %d it follows %d", step, m.Charter().Host)
		}
	}
}
