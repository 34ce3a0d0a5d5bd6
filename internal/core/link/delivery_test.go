package link_test

import (
	"bytes"
	"encoding/binary"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/dunlin/dunlin/internal/core/link"
)

var (
	reliably = link.Delivery{Lane: link.Normal, Reliable: true}
	loosely  = link.Delivery{Lane: link.Normal}
)

// ledger sends numbered messages one way, and checks what arrives.
type ledger struct {
	p        *pair
	from     *end
	sizes    []int
	reliable []bool
	heard    []bool
}

func newLedger(p *pair, from, to *end) *ledger {
	l := &ledger{p: p, from: from}
	to.hear = func(msg []byte) {
		n := int(binary.BigEndian.Uint32(msg))
		if l.heard[n] || !bytes.Equal(msg, numbered(n, l.sizes[n])) {
			p.t.Fatalf("message %d came twice, or changed", n)
		}
		l.heard[n] = true
	}
	return l
}

// numbered returns a message that starts with its number. No two of its fragments are alike.
func numbered(n, size int) []byte {
	msg := make([]byte, size)
	for i := 0; i+4 <= size; i += 128 {
		binary.BigEndian.PutUint32(msg[i:], uint32(n+i))
	}
	return msg
}

func (l *ledger) send(size int, d link.Delivery) {
	if !l.from.Queue(l.p.now, numbered(len(l.sizes), size), d) {
		l.p.t.Fatalf("a message of %d bytes was refused", size)
	}
	l.sizes, l.reliable, l.heard = append(l.sizes, size), append(l.reliable, d.Reliable), append(l.heard, false)
}

func (l *ledger) mustBalance() {
	l.p.t.Helper()
	l.p.settle()
	for n := range l.sizes {
		if l.reliable[n] && !l.heard[n] {
			l.p.t.Fatalf("the link has settled without message %d of %d", n, len(l.sizes))
		}
	}
}

func TestReliableMessagesArriveOnceAndOthersAtMostOnce(t *testing.T) {
	millis := func(most int64) *rapid.Generator[time.Duration] {
		return rapid.Map(rapid.Int64Range(0, most), func(n int64) time.Duration { return time.Duration(n) * ms })
	}
	rapid.Check(t, func(t *rapid.T) {
		p := newPair(t, rapid.Uint64().Draw(t, "seed"), weather{Latency: 20 * ms}, 0)
		ledgers := []*ledger{newLedger(p, &p.a, &p.b), newLedger(p, &p.b, &p.a)}
		send := func(reliable bool, sizes ...int) func(*rapid.T) {
			return func(t *rapid.T) {
				d := link.Delivery{Lane: link.Lane(rapid.IntRange(0, int(link.Bulk)).Draw(t, "lane")), Reliable: reliable, Patience: millis(50).Draw(t, "patience")}
				l, size := ledgers[rapid.IntRange(0, 1).Draw(t, "from")], rapid.SampledFrom(sizes).Draw(t, "size")
				for range rapid.IntRange(1, 8).Draw(t, "count") {
					l.send(size, d)
				}
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"reliable":   send(true, 4, 300, 548, 549, 1096, 40_000),
			"unreliable": send(false, 4, 300, link.MaxUnreliable),
			"wait":       func(t *rapid.T) { p.run(millis(500).Draw(t, "time")) },
			"weather": func(t *rapid.T) {
				p.weather = weather{
					Latency: millis(250).Draw(t, "latency"), Jitter: millis(300).Draw(t, "jitter"),
					Loss: rapid.SampledFrom([]int{5, 40, 100}).Draw(t, "loss"), Duplicates: rapid.IntRange(0, 30).Draw(t, "duplicates"),
					MTU: rapid.SampledFrom([]int{0, 0, 700}).Draw(t, "mtu"),
				}
			},
		})
		p.Loss = min(p.Loss, 40)
		p.keepAlive = true
		for _, l := range ledgers {
			l.mustBalance()
		}
		if partial := p.a.Receiving() + p.b.Receiving(); partial != 0 {
			t.Fatalf("%d bytes of fragments are left over", partial)
		}
	})
}

// Packets, frames and fragmented messages each have a 16-bit number.
func TestDeliverySurvivesEveryNumberWrapping(t *testing.T) {
	p := newPair(t, 1, weather{Latency: 2 * ms, Jitter: 3 * ms, Loss: 5, Duplicates: 10}, 0)
	l := newLedger(p, &p.a, &p.b)
	for range 1<<16 + 1000 {
		l.send(1100, reliably)
		l.send(200, loosely)
		p.run(ms)
	}
	l.mustBalance()
	lost := 0
	for _, heard := range l.heard[len(l.heard)-2000:] {
		if !heard {
			lost++
		}
	}
	if lost > 100 {
		t.Errorf("after the wrap, %d of 1,000 unreliable messages were lost on a path that loses 5%%", lost)
	}
}

func TestALostMessageIsResentAfterAboutARoundTripAndHoldsNothingUp(t *testing.T) {
	p := newPair(t, 1, weather{Latency: 50 * ms}, 0)
	l := newLedger(p, &p.a, &p.b)
	for range 50 {
		l.send(10, reliably)
		p.run(20 * ms)
	}
	p.Loss = 100
	l.send(10, reliably)
	p.run(0)
	p.Loss = 0
	l.send(10, reliably)
	if p.run(50 * ms); l.heard[50] || !l.heard[51] {
		t.Fatal("after one trip, it is not the second message alone that has come")
	}
	if p.run(160 * ms); !l.heard[50] {
		t.Error("the lost message has not come within two round trips")
	}
}

func TestPatientMessagesShareAPacket(t *testing.T) {
	p := newPair(t, 1, weather{}, 0)
	l := newLedger(p, &p.a, &p.b)
	for range 10 {
		l.send(20, link.Delivery{Lane: link.Fresh, Patience: 20 * ms})
		p.run(ms)
	}
	if p.run(10 * ms); p.a.packets != 1 || !l.heard[0] || !l.heard[9] {
		t.Errorf("they took %d packets, and these came: %v", p.a.packets, l.heard)
	}
}

func TestTheRoundTripAndTheLossAreMeasured(t *testing.T) {
	p := newPair(t, 1, weather{Latency: 40 * ms, Loss: 10}, 0)
	l := newLedger(p, &p.a, &p.b)
	for range 1000 {
		l.send(10, reliably)
		p.run(20 * ms)
	}
	if trip, loss := p.a.RoundTrip(), p.a.Loss(); (trip-80*ms).Abs() > 2*ms || loss < 0.03 || loss > 0.2 {
		t.Errorf("it measured %v and %.2f, want 80ms and 0.1", trip, loss)
	}
}

func TestAPathThatDropsLargePacketsGetsSmallerOnesUntilItWidens(t *testing.T) {
	p := newPair(t, 1, weather{Latency: 30 * ms, MTU: 1100}, 0)
	p.keepAlive = true
	l := newLedger(p, &p.a, &p.b)
	l.send(100_000, reliably)
	p.run(2 * time.Second)
	l.send(link.MaxUnreliable, loosely)
	p.run(time.Second)
	if !l.heard[0] || !l.heard[1] {
		t.Fatalf("of a large reliable and a large unreliable message, these came: %v", l.heard)
	}
	p.MTU = 0
	p.run(3 * time.Second)
	before := p.a.packets
	l.send(1_000_000, reliably)
	p.settle()
	if packets := p.a.packets - before; packets > 1100 {
		t.Errorf("on a path that is wide again, a megabyte took %d packets", packets)
	}
}

func TestADeepQueueIsNotFilledWithCopies(t *testing.T) {
	p := newPair(t, 1, weather{Latency: 30 * ms, Rate: 20_000}, 0)
	l := newLedger(p, &p.a, &p.b)
	l.send(200_000, reliably)
	l.mustBalance()
	if p.a.bytes > 260_000 || p.now > 18*time.Second {
		t.Errorf("200 kB at 20 kB/s took %d bytes and %v", p.a.bytes, p.now)
	}
}
