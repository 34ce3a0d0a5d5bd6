package peer_test

import (
	"math"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

// arrives checks that a value is rounded for its writer, and is exactly that for another peer while it streams.
func arrives[T any](t *testing.T, step float64, written, want T) {
	t.Helper()
	r := newRoom(t, steady)
	writer, reader := r.join(peer.Config{}), r.join(peer.Config{})
	c := peer.NewComponent[T]("value", peer.Streamed, peer.Quantized(step))
	var zero T
	e := r.spawn(writer, c.With(zero))
	must(t, c.Set(writer.Peer, e, written))
	r.Run(200 * time.Millisecond)
	equal(t, "the writer's", get(c, writer, e), want)
	equal(t, "the reader's", get(c, reader, e), want)
}

func TestQuantizedRoundsEveryFloatInAValue(t *testing.T) {
	type pose struct {
		At    peer.Vec
		Turn  [2]float32
		Frame int
		Clip  string
	}
	arrives(t, 0.25, 1.3, 1.25)
	arrives(t, 0.001, float32(0.12345), 0.123)
	arrives(t, 3, []float64{-4, 0.1, 1e300}, []float64{-3, 0, math.Round(1e300/3) * 3})
	arrives(t, 0.5, map[string]float32{"heat": 2.2}, map[string]float32{"heat": 2})
	arrives(t, 0.5, pose{peer.Vec{X: 1.1, Z: -0.3}, [2]float32{0.7, 0.8}, 7, "run"}, pose{peer.Vec{X: 1, Z: -0.5}, [2]float32{0.5, 1}, 7, "run"})
}

// unroundable reports whether a quantised component is refused, as it is declared or as it is written.
func unroundable[T any](p *peer.Peer, e peer.Entity, step float64) (refused bool) {
	defer func() { refused = refused || recover() != nil }()
	var zero T
	return peer.NewComponent[T]("value", peer.Quantized(step)).Set(p, e, zero) != nil
}

func TestQuantizedRefusesWhatItCannotRound(t *testing.T) {
	p := offline(t, peer.Config{})
	e, err := p.Spawn()
	must(t, err)
	equal(t, "refused", []bool{
		unroundable[string](p, e, 1), unroundable[struct{ N int }](p, e, 1), unroundable[map[float64]float64](p, e, 1),
		unroundable[float64](p, e, -1), unroundable[float64](p, e, math.NaN()), unroundable[float64](p, e, 1),
	}, []bool{true, true, true, true, true, false})
}

// orbits returns the upload, in bytes a second, of a peer that streams 200 circling entities, and the share of updates that its watchers see.
func orbits(t *testing.T, network string, watchers int, step float64) (upload, seen float64) {
	const count, seconds = 200, 3
	r, cfg := newRoom(t, network), peer.Config{StreamRate: 30, PositionStep: step}
	writer := r.join(cfg)
	var entities []peer.Entity
	for range count {
		e, err := writer.Spawn(peer.At(0, 0))
		must(t, err)
		entities = append(entities, e)
	}
	place := func(i int, tick peer.Tick) peer.Vec {
		angle := float64(i) + float64(tick)/500
		return peer.Vec{X: 20 * math.Cos(angle), Y: 20 * math.Sin(angle), Z: float64(i)}
	}
	writer.frame = func() {
		for i, e := range entities {
			must(t, peer.Position.Set(writer.Peer, e, place(i, writer.Tick())))
		}
	}
	for range watchers {
		p := r.join(cfg)
		p.frame = func() {
			for e, at := range peer.Position.Changes(p.Peer) {
				seen++
				if tick, _ := peer.Position.Written(p.Peer, e); at.Distance(place(int(e-entities[0]), tick)) > step {
					t.Fatalf("%v is shown at %v, where it was not at tick %d", e, at, tick)
				}
			}
		}
	}
	r.Run(2 * time.Second)
	before := writer.machine.BytesSent()
	seen = 0
	r.Run(seconds * time.Second)
	return float64(writer.machine.BytesSent()-before) / seconds, seen / float64(seconds*30*count*watchers)
}

func TestQuantizedStreamsTakeAFewBytesAValueEvenUnderLoss(t *testing.T) {
	clean, seen := orbits(t, "network: {latency: 30ms}", 1, 0.01)
	if perValue := clean / (200 * 30); perValue > 2.5 || seen < 0.99 {
		t.Errorf("a position takes %.1f bytes, headers included, and %.2f of them are seen", perValue, seen)
	}
	lossy, seen := orbits(t, "network: {latency: 30ms, loss: 2%}", 3, 0.01)
	if lossy/3 > 1.2*clean || seen < 0.93 {
		t.Errorf("with loss each watcher takes %.0f bytes a second against %.0f, and sees %.2f", lossy/3, clean, seen)
	}
}
