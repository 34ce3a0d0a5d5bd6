package inspect

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/peer"
)

const (
	maxHistory  = 120 // samples, a second apart
	maxHandoffs = 200
	maxOwn      = 8 // handoffs of one entity
)

// record is the latest sample and what earlier ones showed. Its slices are only
// ever appended to, so a copy of it is a snapshot.
type record struct {
	world    peer.Inspection
	stats    peer.Stats
	history  []moment
	handoffs []handoff
	// own has each live entity's last handoffs, which a busy room soon pushes out of the others. Each sample has a new map.
	own map[peer.Entity][]handoff
	// heldBack is the share of streamed updates that had to wait, over the last moment.
	heldBack float64

	lastMoment time.Time
	lastStats  peer.Stats // as of lastMoment
}

// moment is one point on the charts.
type moment struct {
	Sent     float64                 `json:"sent"` // bytes a second
	Received float64                 `json:"received"`
	Offsets  map[peer.Domain]float64 `json:"offsets"` // each neighbour's clock less mine, in ms
}

type handoff struct {
	Tick   peer.Tick   `json:"tick"`
	Entity peer.Entity `json:"entity"`
	Kind   string      `json:"kind"`
	From   peer.Domain `json:"from"`
	To     peer.Domain `json:"to"`
}

// historyDue allows for a sample that comes a little early.
func (r *record) historyDue(now time.Time) bool {
	return now.Sub(r.lastMoment) > historyInterval-watchedInterval/2
}

func (r *record) add(now time.Time, world peer.Inspection, stats peer.Stats) {
	// A link to someone who has no seat yet has no place on the page.
	stats.Links = slices.DeleteFunc(stats.Links, func(l peer.LinkStats) bool { return l.Domain == peer.Nobody })
	holders := make(map[peer.Entity]peer.Domain, len(r.world.Entities))
	for _, e := range r.world.Entities {
		holders[e.Entity] = e.Info.Holder
	}
	own := make(map[peer.Entity][]handoff, len(r.own))
	for _, e := range world.Entities {
		past := r.own[e.Entity]
		if was, ok := holders[e.Entity]; ok && was != e.Info.Holder {
			h := handoff{world.Tick, e.Entity, e.Info.Kind, was, e.Info.Holder}
			r.handoffs, past = append(r.handoffs, h), last(append(past, h), maxOwn)
		}
		if past != nil {
			own[e.Entity] = past
		}
	}
	r.handoffs, r.own = last(r.handoffs, maxHandoffs), own
	r.world, r.stats = world, stats

	if !r.historyDue(now) {
		return
	}
	if !r.lastMoment.IsZero() {
		seconds := now.Sub(r.lastMoment).Seconds()
		m := moment{
			Sent:     float64(stats.BytesSent-r.lastStats.BytesSent) / seconds,
			Received: float64(stats.BytesReceived-r.lastStats.BytesReceived) / seconds,
			Offsets:  map[peer.Domain]float64{},
		}
		for _, link := range stats.Links {
			m.Offsets[link.Domain] = milliseconds(link.ClockOffset)
		}
		r.history = last(append(r.history, m), maxHistory)
		sent, deferred := stats.StreamsSent-r.lastStats.StreamsSent, stats.StreamsDeferred-r.lastStats.StreamsDeferred
		r.heldBack = float64(deferred) / float64(max(sent+deferred, 1))
	}
	r.lastMoment, r.lastStats = now, stats
}

func last[T any](s []T, n int) []T { return s[max(0, len(s)-n):] }

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
