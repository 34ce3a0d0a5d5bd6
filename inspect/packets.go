package inspect

import (
	"slices"
	"sync"

	"github.com/dunlin/dunlin/peer"
)

// maxTicks is how many ticks of traffic are kept.
const maxTicks = 120

// packetLog sums up packets by tick. It is fed inside the peer's lock, so it
// does little, and stops allocating once its ring has come round.
type packetLog struct {
	mu    sync.Mutex
	ring  [maxTicks]tickTraffic
	ticks int // how many have been begun
}

type tickTraffic struct {
	Tick     peer.Tick `json:"tick"`
	Sent     flow      `json:"sent"`
	Received flow      `json:"received"`
}

// flow is one direction of one tick.
type flow struct {
	Packets int     `json:"packets"`
	Bytes   int     `json:"bytes"`
	Kinds   []cargo `json:"kinds,omitempty"`
}

type cargo struct {
	Kind  string `json:"kind"`
	Count int    `json:"count"`
	Bytes int    `json:"bytes"`
}

func (l *packetLog) add(packet peer.PacketTrace) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ticks == 0 || l.ring[(l.ticks-1)%maxTicks].Tick != packet.Tick {
		t := &l.ring[l.ticks%maxTicks]
		*t = tickTraffic{packet.Tick, flow{Kinds: t.Sent.Kinds[:0]}, flow{Kinds: t.Received.Kinds[:0]}}
		l.ticks++
	}
	t := &l.ring[(l.ticks-1)%maxTicks]
	if packet.Sent {
		t.Sent.add(packet)
	} else {
		t.Received.add(packet)
	}
}

func (f *flow) add(packet peer.PacketTrace) {
	f.Packets++
	f.Bytes += packet.Size
	for _, m := range packet.Messages {
		at := slices.IndexFunc(f.Kinds, func(c cargo) bool { return c.Kind == m.Kind })
		if at < 0 {
			at, f.Kinds = len(f.Kinds), append(f.Kinds, cargo{Kind: m.Kind})
		}
		f.Kinds[at].Count++
		f.Kinds[at].Bytes += m.Size
	}
}

// recent returns a copy of the ticks that carried anything, oldest first.
func (l *packetLog) recent() []tickTraffic {
	l.mu.Lock()
	defer l.mu.Unlock()
	ticks := make([]tickTraffic, 0, maxTicks)
	for n := max(0, l.ticks-maxTicks); n < l.ticks; n++ {
		t := l.ring[n%maxTicks]
		t.Sent.Kinds, t.Received.Kinds = slices.Clone(t.Sent.Kinds), slices.Clone(t.Received.Kinds)
		ticks = append(ticks, t)
	}
	return ticks
}
