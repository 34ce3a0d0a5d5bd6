package main

import (
	"bytes"
	"fmt"
	"time"
)

// plan is a room and its churn. The first half of its peers are veterans, who
// stay throughout, so a leak has somewhere to build up. The rest come and go.
type plan struct {
	live     bool
	seed     uint64
	peers    int
	duration time.Duration
	// A visitor is replaced after each turnover, and the signal server restarts after each uptime.
	turnover, uptime time.Duration
	network          string
}

var (
	virtualPlan = plan{
		peers: 32, duration: 6 * time.Hour, turnover: 9 * time.Second, uptime: 10 * time.Minute,
		network: "{latency: 10ms..60ms, jitter: 10ms, loss: 1%}",
	}
	livePlan = plan{
		live: true, peers: 16, duration: 2 * time.Hour, turnover: 12 * time.Second, uptime: 50 * time.Second,
		network: "lan",
	}
)

// scenario writes the plan out. All of it is warm-up, which spares the observer
// its percentiles and leaves it every invariant.
func (p plan) scenario() []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, `name: soak
seed: %d
peers: %d
duration: %v
warmup: %[3]v
join_over: 8s
network: %s
clocks: {offset: 10s, drift: 100ppm}
mesh: {degree: 4}
world: {npcs: 2, speed: 4, tick_rate: 10, update_rate: 1, transactions: 0.01, litter: 1, shared: 1, items: 1}
events:
`, p.seed, p.peers, p.duration, p.network)
	event := func(at time.Duration, format string, args ...any) {
		fmt.Fprintf(&out, "  - {at: %v, %s}\n", at, fmt.Sprintf(format, args...))
	}
	every := func(period time.Duration, f func(n int, at time.Duration)) {
		for n := 1; time.Duration(n)*period < p.duration-10*time.Second; n++ {
			f(n, time.Duration(n)*period)
		}
	}

	veterans := p.peers / 2
	every(p.turnover, func(n int, at time.Duration) {
		oldest := veterans + n - 1
		switch n % 8 {
		case 0, 4:
			event(at, "crash: [%d]", oldest)
		case 2:
			event(at+3*time.Second, "restart: [%d], for: 1s", oldest+veterans/2)
			fallthrough
		default:
			event(at, "leave: [%d]", oldest)
		}
		event(at+time.Second, "join: 1")
	})
	every(p.uptime, func(_ int, at time.Duration) {
		event(at, "signal: down")
		event(at+3*time.Second, "signal: up")
	})
	every(7*time.Minute, func(n int, at time.Duration) { event(at, "pass_host: [%d]", n%veterans) })
	every(25*time.Minute, func(n int, at time.Duration) {
		first := n % (veterans - 3)
		event(at, "partition: [%d-%d, rest]", first, first+3)
		event(at+8*time.Second, "heal: true")
	})
	return out.Bytes()
}
