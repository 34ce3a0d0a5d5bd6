package predict

import (
	"fmt"
	"testing"

	"github.com/dunlin/dunlin/peer"
)

var (
	benchPosition = RolledBack(peer.Position, Within(0.01))
	benchVelocity = RolledBack(peer.NewComponent[peer.Vec]("velocity", peer.Streamed), nil)
)

func crowd(entities int) *World {
	w := NewWorld(0, benchPosition, benchVelocity)
	for e := range peer.Entity(entities) {
		w.Insert(e + 1)
		benchPosition.Set(w, e+1, peer.Vec{})
		benchVelocity.Set(w, e+1, peer.Vec{X: 1})
	}
	return w
}

// A snapshot is Advance, and the journalling in the writes that follow it.
func BenchmarkSnapshot(b *testing.B) {
	for _, entities := range []int{1000, 100_000} {
		for _, changed := range []int{0, 10, 1000} {
			b.Run(fmt.Sprintf("entities=%d/changed=%d", entities, changed), func(b *testing.B) {
				w := crowd(entities)
				for b.Loop() {
					w.Advance()
					for e := range peer.Entity(changed) {
						benchPosition.Set(w, e+1, peer.Vec{X: float64(w.Tick())})
					}
				}
			})
		}
	}
}

// Every one of 1,000 moving entities is corrected 8 ticks back. The baseline is
// the game's own work for those ticks, on plain slices.
func BenchmarkRollback(b *testing.B) {
	const entities, depth = 1000, 8
	b.Run("plain step", func(b *testing.B) {
		positions, velocities := make([]peer.Vec, entities), make([]peer.Vec, entities)
		for b.Loop() {
			for range depth {
				for i, v := range velocities {
					positions[i].X += v.X
				}
			}
		}
	})
	b.Run("correct, rewind and replay", func(b *testing.B) {
		w := crowd(entities)
		t := timeline[int]{world: w, commands: NewBuffer[int](defaultHistory), step: func(w *World, _ []Command[int]) {
			for e, v := range benchVelocity.Simulated(w) {
				at, _ := benchPosition.Get(w, e)
				benchPosition.Set(w, e, peer.Vec{X: at.X + v.X})
			}
		}}
		for range 2 * defaultHistory {
			t.simulate()
		}
		positions, velocities := benchPosition.in(w), benchVelocity.in(w)
		var x float64
		for b.Loop() {
			x--
			for _, body := range w.bodies {
				positions.truths[body.slot].maybe = maybe[peer.Vec]{peer.Vec{X: x}, true}
				velocities.truths[body.slot].maybe = maybe[peer.Vec]{peer.Vec{X: 1}, true}
				t.correct(body, w.tick-depth)
			}
			t.rollBack()
		}
		if at, _ := benchPosition.Get(w, entities); at.X != x+depth || t.stats.Deepest != depth {
			b.Fatalf("ended at %v after %+v, want %v", at.X, t.stats, x+depth)
		}
	})
}
