package link

import (
	"testing"
	"time"
)

// fan is an uplink whose links each carry 100 kB/s, or their share of its budget.
type fan struct {
	*Uplink
	now   time.Duration
	links []*Conn
}

func newFan(links int) *fan {
	f := &fan{Uplink: NewUplink(0, 0)}
	for range links {
		f.links = append(f.links, New(0, f.Uplink, 0))
	}
	f.review(make([]int, links)...)
	return f
}

// review plays one interval, in which each link's way out is so many milliseconds slower than at first.
func (f *fan) review(slower ...int) {
	f.now += ReviewInterval
	for i, c := range f.links {
		bytes := min(c.budget.rate, f.Rate()/len(f.links), 100_000) / 4
		for _, b := range []*budget{&c.budget, &f.budget} {
			b.spend(f.now, bytes)
			b.acked += bytes
		}
		trip := time.Duration(150+slower[i]) * time.Millisecond
		c.path.sample(f.now, trip, momentOf(trip))
	}
	f.Review(f.now, f.links)
}

func TestALongerPathIsToldFromAQueue(t *testing.T) {
	for _, c := range []struct {
		name   string
		slower []int
		cut    bool
	}{
		{"a step that cuts do not move", []int{150, 160, 145, 155}, false},
		{"a growing queue", []int{70, 110, 150, 190}, true},
		{"a draining queue", []int{250, 220, 170, 100}, true},
	} {
		f := newFan(1)
		for _, slower := range c.slower {
			f.review(slower)
		}
		if cut := f.Rate() < 100_000; cut != c.cut {
			t.Errorf("%s: the rate is %d", c.name, f.Rate())
		}
	}
}

func TestAQueueOnMostLinksIsTheUplinksAndOnOneIsItsOwn(t *testing.T) {
	f := newFan(3)
	f.review(200, 0, 0)
	if f.links[0].budget.rate > 100_000 || f.links[1].budget.rate < maxRate || f.Rate() < maxRate {
		t.Errorf("a queue on one link left it %d, the next %d and the uplink %d", f.links[0].budget.rate, f.links[1].budget.rate, f.Rate())
	}
	f = newFan(3)
	f.review(200, 200, 0)
	if f.links[0].budget.rate < maxRate || f.Rate() > 300_000 {
		t.Errorf("a queue on two links of three left one %d and the uplink %d", f.links[0].budget.rate, f.Rate())
	}
}

func TestAQueueOnTheWayBackCutsNothing(t *testing.T) {
	uplink := NewUplink(0, 0)
	conn := New(0, uplink, 0)
	for i := range 8 {
		now := time.Duration(i) * ReviewInterval
		// The far clock is such that its moments wrap.
		conn.path.sample(now, time.Duration(50+40*i)*time.Millisecond, moment(126+i))
		uplink.Review(now, []*Conn{conn})
		if uplink.Rate() < maxRate {
			t.Fatalf("review %d cut the rate", i)
		}
	}
}
