package peer_test

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim"
)

// The command in bench/ reads these benchmarks' names and metrics.

const benchTick = time.Second / 60

var (
	benchHealth  = peer.NewComponent[int]("health")
	benchHeading = peer.NewComponent[float32]("heading", peer.Streamed)
	benchSizes   = []int{10_000, 90_000}
)

// herd is a room whose frames the benchmark runs itself, so that it can time
// them. Its first peer holds the entities, and streams at the tick rate.
type herd struct {
	tb       testing.TB
	sim      *netsim.Sim
	config   peer.Config
	peers    []*peer.Peer
	holder   *peer.Peer
	entities []peer.Entity
	ticks    int
}

func newHerd(tb testing.TB, network string, peers int, topology peer.Topology) *herd {
	h := &herd{tb: tb, sim: netsim.New(tb, "{warmup: 24h, duration: 24h, network: "+network+"}")}
	h.config = peer.Config{StreamRate: 60, PositionStep: 1.0 / 64, Topology: topology}
	for range peers {
		h.sim.Join(h.config, nil)
	}
	for _, player := range h.sim.Players() {
		player.Stall(24 * time.Hour)
		h.peers = append(h.peers, player.Peer())
	}
	h.holder = h.peers[len(h.peers)-1] // In a star, not the hub.
	return h
}

func (h *herd) must(err error) {
	if err != nil {
		h.tb.Fatal(err)
	}
}

// tick lets a tick pass, and starts every peer's next frame.
func (h *herd) tick() {
	h.ticks++
	h.sim.Run(benchTick)
	for _, p := range h.peers {
		p.Update()
	}
}

func (h *herd) until(done func() bool) {
	for limit := h.ticks + 60*60; !done(); h.tick() {
		if h.ticks > limit {
			h.tb.Fatal("not done within a simulated minute")
		}
	}
}

// spawnSmall spawns what the targets call a small entity: a position and two numbers.
func (h *herd) spawnSmall(i int) peer.Entity {
	e, err := h.holder.Spawn(peer.At(float64(i*37%1000), float64(i*91%997)), benchHealth.With(i%100), benchHeading.With(float32(i%628)/100))
	h.must(err)
	return e
}

// populate spawns entities, and waits until all have them and their transactions have been forgotten.
func (h *herd) populate(n int) {
	for i := range n {
		h.entities = append(h.entities, h.spawnSmall(i))
		if i%100 == 99 {
			h.tick()
		}
	}
	h.until(func() bool { return !slices.ContainsFunc(h.peers, func(p *peer.Peer) bool { return !h.hasAll(p) }) })
	for range 50 {
		h.sim.Run(time.Second / 2)
		h.tick()
	}
}

func (h *herd) hasAll(p *peer.Peer) bool {
	_, ok := p.Info(h.entities[len(h.entities)-1])
	return ok
}

// move changes every tenth entity.
func (h *herd) move() {
	for i := 0; i < len(h.entities); i += 10 {
		h.must(peer.Position.Set(h.holder, h.entities[i], peer.Vec{X: float64(i % 1000), Y: float64(h.ticks%4000) / 4}))
	}
}

// turn is move for a component of the game's own.
func (h *herd) turn() {
	for i := 0; i < len(h.entities); i += 10 {
		h.must(benchHeading.Set(h.holder, h.entities[i], float32(h.ticks)+0.1))
	}
}

// warm streams until buffers and budgets have grown to fit.
func (h *herd) warm(write func()) {
	for range 300 {
		write()
		h.tick()
	}
}

// liveHeap collects twice, as what lies in a sync.Pool outlives one collection.
// The compressor alone leaves 300 kB there for each core that it has run on.
func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func eachSize(b *testing.B, run func(b *testing.B, n int)) {
	for _, n := range benchSizes {
		b.Run(fmt.Sprint(n), func(b *testing.B) { run(b, n) })
	}
}

// BenchmarkUpdate changes a tenth of the entities in every tick. An operation is
// the whole tick, for both peers and the network.
func BenchmarkUpdate(b *testing.B) {
	eachSize(b, func(b *testing.B, n int) {
		h := newHerd(b, "lan", 2, peer.Partial)
		h.populate(n)
		h.warm(h.move)
		var set, holder, receiver []time.Duration
		changes := 0
		timed := func(samples *[]time.Duration, f func()) {
			start := time.Now()
			f()
			*samples = append(*samples, time.Since(start))
		}
		for b.Loop() {
			timed(&set, h.move)
			h.ticks++
			h.sim.Run(benchTick)
			timed(&holder, func() { h.holder.Update() })
			timed(&receiver, func() { changes += len(h.peers[0].Update()) })
		}
		for name, samples := range map[string][]time.Duration{"set": set, "holder": holder, "receiver": receiver} {
			slices.Sort(samples)
			b.ReportMetric(float64(samples[len(samples)/2].Microseconds()), name+"-p50-µs")
			b.ReportMetric(float64(samples[len(samples)*99/100].Microseconds()), name+"-p99-µs")
		}
		b.ReportMetric(float64(changes)/float64(b.N), "changes/op")
	})
}

// BenchmarkSpawn spawns entities, and ranges over them in each frame as a game would.
func BenchmarkSpawn(b *testing.B) {
	eachSize(b, func(b *testing.B, n int) {
		h := newHerd(b, "lan", 1, peer.Partial)
		h.populate(n)
		b.ReportAllocs()
		for b.Loop() {
			h.must(h.holder.Despawn(h.entities[h.ticks%n]))
			h.entities[h.ticks%n] = h.spawnSmall(h.ticks)
			for range h.holder.Held() {
			}
			h.tick()
		}
	})
}

// BenchmarkMemory reports the heap that one more entity takes on one peer, while a tenth of them move.
func BenchmarkMemory(b *testing.B) {
	eachSize(b, func(b *testing.B, n int) {
		for b.Loop() {
			h := newHerd(b, "lan", 2, peer.Partial)
			b.ReportMetric(h.bytesForEach(n), "B/entity")
		}
	})
}

func (h *herd) bytesForEach(n int) float64 {
	h.entities = make([]peer.Entity, 0, n)
	before := liveHeap()
	h.populate(n)
	for range 10 {
		h.move()
		h.tick()
	}
	for _, p := range h.peers {
		for range p.Held() {
		}
	}
	defer runtime.KeepAlive(h)
	return (liveHeap() - before) / float64(n*len(h.peers))
}

// BenchmarkLateJoin times a join in two parts. An operation is the work of both
// ends, and network-ms is the simulated time, in which work takes none.
func BenchmarkLateJoin(b *testing.B) {
	eachSize(b, func(b *testing.B, n int) {
		h := newHerd(b, "{latency: 10ms..60ms, jitter: 10ms}", 1, peer.Partial)
		h.populate(n)
		var waited time.Duration
		for b.Loop() {
			start, late := h.sim.Now(), h.sim.Start(h.config, nil)
			h.until(func() bool { return late.Ready() && h.hasAll(late.Peer()) })
			waited += h.sim.Now() - start
			b.StopTimer()
			late.Leave()
			h.until(func() bool { return !late.Ready() && len(h.holder.Members()) == 1 })
			b.StartTimer()
		}
		b.ReportMetric(float64(waited.Milliseconds())/float64(b.N), "network-ms")
	})
}

// BenchmarkRunLength plays for so many minutes. In each tick a hundred of a
// thousand entities move, and ten times a second one is replaced.
func BenchmarkRunLength(b *testing.B) {
	for _, minutes := range []int{1, 10} {
		b.Run(fmt.Sprint(minutes), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				before, h := liveHeap(), newHerd(b, "lan", 2, peer.Partial)
				h.populate(1000)
				b.StartTimer()
				for i := range minutes * 60 * 60 {
					if e := &h.entities[i/6%1000]; i%6 == 0 {
						h.must(h.holder.Despawn(*e))
						*e = h.spawnSmall(i)
					}
					h.move()
					h.tick()
				}
				b.ReportMetric((liveHeap()-before)/1e3, "heap-kB")
				runtime.KeepAlive(h)
			}
		})
	}
}

// streamingAllocations returns how many more allocations a tick makes, on all the
// peers together, when it streams than when it is idle, and the changes that arrive in it.
func (h *herd) streamingAllocations(write func(), receiver *peer.Peer) (allocations, changes float64) {
	const ticks = 120
	count := func(write func()) float64 {
		return testing.AllocsPerRun(1, func() {
			changes = 0
			for range ticks {
				write()
				h.tick()
				for range peer.Position.Changes(receiver) {
					changes += 1.0 / ticks
				}
			}
		}) / ticks
	}
	idle := count(func() {})
	h.warm(write)
	busy := count(write)
	return max(busy-idle, 0), changes
}

var benchRoutes = []struct {
	name     string
	peers    int
	topology peer.Topology
}{{"direct", 2, peer.Partial}, {"relayed", 3, peer.Star}}

// BenchmarkStreaming follows 1,000 writes in each tick from Set to the receiver's Update.
func BenchmarkStreaming(b *testing.B) {
	for _, route := range benchRoutes {
		b.Run(route.name, func(b *testing.B) {
			h := newHerd(b, "lan", route.peers, route.topology)
			h.populate(10_000)
			allocations, changes := h.streamingAllocations(h.move, h.peers[route.peers-2])
			for b.Loop() {
				h.move()
				h.tick()
			}
			b.ReportMetric(allocations, "extra-allocs/op")
			b.ReportMetric(changes, "changes/op")
		})
	}
}

func TestSteadyStreamsAllocateNothing(t *testing.T) {
	for _, route := range benchRoutes {
		t.Run(route.name, func(t *testing.T) {
			h := newHerd(t, "lan", route.peers, route.topology)
			h.populate(1000)
			allocations, changes := h.streamingAllocations(func() { h.move(); h.turn() }, h.peers[route.peers-2])
			// A tick has 200 writes, in several packets. Upkeep varies a little from second to second.
			// A relay may bring two ticks' moves in one frame, and then they show as one.
			if allocations > 0.25 || changes < 50 {
				t.Errorf("a tick allocates %.2f times more than an idle one, and brings %.0f of 100 moves", allocations, changes)
			}
		})
	}
}

func TestASmallEntityTakesAKibibyteAtMost(t *testing.T) {
	if got := newHerd(t, "lan", 2, peer.Partial).bytesForEach(10_000); got > 1024 {
		t.Errorf("each takes %.0f bytes", got)
	}
}
