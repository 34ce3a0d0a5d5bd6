package link_test

import (
	"testing"
	"time"

	"github.com/dunlin/dunlin/internal/core/link"
)

// overload offers each kind of message at 100 kB/s for a time, and returns the bytes of each that arrived.
func (p *pair) overload(d time.Duration, kinds ...link.Delivery) []int {
	arrived := make([]int, len(kinds))
	p.b.hear = func(msg []byte) { arrived[msg[0]] += len(msg) }
	for until := p.now + d; p.now < until; p.run(10 * ms) {
		for i, kind := range kinds {
			msg := make([]byte, 1000)
			msg[0] = byte(i)
			p.a.Queue(p.now, msg, kind)
		}
	}
	return arrived
}

func TestLanesShareABudgetByPriorityAndNoneStarves(t *testing.T) {
	const uplink = 50_000
	p := newPair(t, 1, weather{Latency: 20 * ms}, uplink)
	got := p.overload(10*time.Second, reliably, link.Delivery{Lane: link.Fresh}, link.Delivery{Lane: link.Background}, link.Delivery{Lane: link.Bulk, Reliable: true})
	if got[0] <= got[1] || got[1] <= got[2] || got[2] <= got[3] || got[3] < got[0]/20 {
		t.Errorf("from the highest lane to the lowest, %v bytes arrived", got)
	}
	if rate := p.a.bytes / 10; rate < uplink*98/100 || rate > uplink*102/100 {
		t.Errorf("it sent %d bytes a second on a budget of %d", rate, uplink)
	}
}

func TestNeitherKindOfMessageStarvesTheOtherInOneLane(t *testing.T) {
	got := newPair(t, 1, weather{Latency: 20 * ms}, 50_000).overload(10*time.Second, reliably, loosely)
	if min(got[0], got[1]) < 100_000 {
		t.Errorf("%d reliable and %d unreliable bytes arrived", got[0], got[1])
	}
}

func TestUrgentMessagesWaitForNoBudget(t *testing.T) {
	p := newPair(t, 1, weather{Latency: 20 * ms}, 20_000)
	p.overload(2*time.Second, reliably)
	came := false
	p.b.hear = func(msg []byte) { came = came || string(msg) == "grant" }
	p.a.Queue(p.now, []byte("grant"), link.Delivery{Lane: link.Urgent, Reliable: true})
	if p.run(20 * ms); !came {
		t.Errorf("it waited behind %d bytes", p.a.Queued(link.Normal))
	}
}

func TestTheBudgetBacksOffAtABottleneckAndRecovers(t *testing.T) {
	const bottleneck = 50_000
	p, fresh := newPair(t, 1, weather{Latency: 20 * ms, Rate: bottleneck}, 0), link.Delivery{Lane: link.Fresh}
	p.overload(10*time.Second, fresh)
	arrived, queue := 0, time.Duration(0)
	for range 200 {
		arrived += p.overload(100*ms, fresh)[0]
		queue = max(queue, p.a.freeAt-p.now)
	}
	if rate := arrived / 20; queue > 500*ms || rate < bottleneck/2 {
		t.Errorf("it got %d bytes a second through, and queued for up to %v", rate, queue)
	}
	p.Rate = 0
	p.overload(5*time.Second, fresh)
	if rate := p.overload(time.Second, fresh)[0]; rate < 95_000 {
		t.Errorf("with the bottleneck gone, it sends %d bytes a second of 100,000", rate)
	}
}

func TestLossAloneIsNotTakenForCongestion(t *testing.T) {
	p := newPair(t, 1, weather{Latency: 40 * ms, Jitter: 10 * ms, Loss: 10}, 0)
	if rate := p.overload(10*time.Second, link.Delivery{Lane: link.Fresh})[0] / 10; rate < 85_000 {
		t.Errorf("%d bytes a second of 100,000 arrived over a path that loses a tenth", rate)
	}
}

func TestQueuesStayBoundedWhileTheOtherEndIsSilent(t *testing.T) {
	p := newPair(t, 1, weather{Latency: 20 * ms, Loss: 100}, 0)
	large, accepted := make([]byte, 1<<20), 0
	for range 100 {
		if p.a.Queue(p.now, large, link.Delivery{Lane: link.Bulk, Reliable: true}) {
			accepted++
		}
		for range 200 {
			p.a.Queue(p.now, large[:1000], link.Delivery{Lane: link.Fresh})
		}
		if queued := p.a.Queued(link.Fresh); queued > 96<<10 {
			t.Fatalf("%d unreliable bytes are waiting", queued)
		}
		p.run(100 * ms)
	}
	arrived := 0
	p.Loss, p.b.hear = 0, func(msg []byte) { arrived += len(msg) >> 20 }
	if p.settle(); accepted > 9 || arrived != accepted {
		t.Errorf("it accepted %d MiB, and %d arrived", accepted, arrived)
	}
}

func TestAStaleUnreliableMessageIsDropped(t *testing.T) {
	p := newPair(t, 1, weather{}, 0)
	l := newLedger(p, &p.a, &p.b)
	l.send(10, link.Delivery{Lane: link.Fresh})
	p.now += time.Second // The process was not running.
	l.send(10, link.Delivery{Lane: link.Fresh})
	if p.run(ms); l.heard[0] || !l.heard[1] {
		t.Errorf("of the stale and the fresh, these came: %v", l.heard)
	}
}

func TestAnOutageIsNotTakenForCongestion(t *testing.T) {
	p, fresh := newPair(t, 1, weather{Latency: 20 * ms}, 0), link.Delivery{Lane: link.Fresh}
	p.overload(time.Second, fresh)
	p.Loss = 100
	p.overload(5*time.Second, fresh)
	p.Loss = 0
	if rate := p.overload(2*time.Second, fresh)[0] / 2; rate < 95_000 {
		t.Errorf("after an outage it sends %d bytes a second of 100,000", rate)
	}
}

func TestATrialMeasuresAnIdleUplink(t *testing.T) {
	for _, rate := range []int{20_000, 40_000, 80_000, 200_000} {
		p := newPair(t, 1, weather{Latency: 40 * ms, Jitter: 10 * ms, Rate: rate}, 0)
		p.keepAlive = true
		p.b.hear = func([]byte) { t.Error("padding was delivered") }
		p.run(2 * time.Second)
		measured, done := 0, false
		for ; !done; p.run(link.ReviewInterval) {
			measured, done = p.a.uplink.Measure(p.now, []*link.Conn{p.a.Conn})
		}
		if measured < rate*3/4 || measured > rate*5/4 {
			t.Errorf("%d bytes a second were measured as %d", rate, measured)
		}
	}
}

func TestAThinUplinkFillsItsPackets(t *testing.T) {
	p := newPair(t, 1, weather{Latency: 20 * ms}, 30_000)
	p.a.uplink.Economise([]*link.Conn{p.a.Conn})
	l := newLedger(p, &p.a, &p.b)
	for range 200 {
		l.send(10, reliably)
		p.run(5 * ms)
	}
	if p.run(100 * ms); p.a.packets > 20 || !l.heard[199] {
		t.Errorf("200 small messages took %d packets, and the last came: %t", p.a.packets, l.heard[199])
	}
}
