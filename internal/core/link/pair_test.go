package link_test

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/dunlin/dunlin/internal/core/link"
)

const (
	ms = time.Millisecond
	// overhead is what the path adds to each packet.
	overhead = 145
)

// weather is what a path does to packets, in each direction.
type weather struct {
	Latency, Jitter time.Duration
	// Loss and Duplicates are percentages.
	Loss, Duplicates int
	// Rate, unless zero, is the bytes a second of a bottleneck with an endless queue.
	Rate int
	// MTU, unless zero, is the largest packet that gets through.
	MTU int
}

type datagram struct {
	at   time.Duration
	data []byte
}

// end is one end of a link, and the packets on their way from it.
type end struct {
	*link.Conn
	uplink *link.Uplink
	hear   func(msg []byte)

	flying         []datagram
	freeAt         time.Duration
	packets, bytes int
}

// pair is a link over a path, in virtual time.
type pair struct {
	weather
	t        rapid.TB
	rand     *rand.Rand
	now      time.Duration
	reviewAt time.Duration
	a, b     end
	// keepAlive has each end send a packet at every review, as the mesh does.
	keepAlive bool
	buffer    [link.MTU]byte
}

// newPair returns a link whose ends may each send so many bytes a second, or any amount for zero.
func newPair(t rapid.TB, seed uint64, w weather, uplink int) *pair {
	p := &pair{weather: w, t: t, rand: rand.New(rand.NewPCG(seed, 0)), reviewAt: link.ReviewInterval}
	for _, e := range []*end{&p.a, &p.b} {
		e.uplink, e.hear = link.NewUplink(0, uplink), func([]byte) {}
		e.Conn = link.New(0, e.uplink, overhead)
	}
	return p
}

// run lets time pass. The ends are flushed only when their deadlines ask for it.
func (p *pair) run(d time.Duration) {
	for until := p.now + d; ; {
		next := min(p.reviewAt, p.a.next(), p.b.next())
		if next > until {
			p.now = until
			return
		}
		if p.now = max(p.now, next); p.now >= p.reviewAt {
			p.reviewAt += link.ReviewInterval
			p.a.uplink.Review(p.now, []*link.Conn{p.a.Conn})
			p.b.uplink.Review(p.now, []*link.Conn{p.b.Conn})
			if p.keepAlive {
				p.a.Wake(p.now)
				p.b.Wake(p.now)
			}
		}
		p.serve(&p.a, &p.b)
		p.serve(&p.b, &p.a)
	}
}

func (e *end) next() time.Duration {
	if len(e.flying) == 0 {
		return e.Deadline()
	}
	return min(e.Deadline(), e.flying[0].at)
}

func (p *pair) serve(from, to *end) {
	for ; len(from.flying) > 0 && from.flying[0].at <= p.now; from.flying = from.flying[1:] {
		if err := to.Receive(p.now, from.flying[0].data, to.hear); err != nil {
			p.t.Fatal(err)
		}
		p.flush(to)
	}
	p.flush(from)
}

func (p *pair) flush(from *end) {
	for from.Deadline() <= p.now {
		packet := from.Flush(p.now, p.buffer[:], func() []byte { return nil })
		if len(packet) > link.MTU || packet == nil && from.Deadline() <= p.now {
			p.t.Fatalf("at %v, Flush gave %d bytes and left the deadline at %v", p.now, len(packet), from.Deadline())
		}
		if packet != nil {
			p.carry(from, bytes.Clone(packet))
		}
	}
}

func (p *pair) carry(from *end, packet []byte) {
	size := len(packet) + overhead
	from.packets, from.bytes, from.freeAt = from.packets+1, from.bytes+size, max(from.freeAt, p.now)
	if p.Rate > 0 {
		from.freeAt += time.Duration(size) * time.Second / time.Duration(p.Rate)
	}
	if p.MTU > 0 && len(packet) > p.MTU {
		return
	}
	for more := p.rand.IntN(100) >= p.Loss; more; more = p.rand.IntN(100) < p.Duplicates {
		at := from.freeAt + p.Latency + time.Duration(p.rand.Int64N(int64(p.Jitter)+1))
		i, _ := slices.BinarySearchFunc(from.flying, at+1, func(d datagram, at time.Duration) int { return cmp.Compare(d.at, at) })
		from.flying = slices.Insert(from.flying, i, datagram{at, packet})
	}
}

// settle runs until both ends have had everything acknowledged.
func (p *pair) settle() {
	p.t.Helper()
	for limit := p.now + 10*time.Minute; !p.a.Settled() || !p.b.Settled(); p.run(10 * ms) {
		if p.now > limit {
			p.t.Fatal("the link has not settled in ten minutes")
		}
	}
}
