package workload

import (
	"math"
	"math/rand/v2"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim/internal/observe"
	"github.com/dunlin/dunlin/test/netsim/internal/scenario"
)

// Products are converted to float64 before they are added, so that no CPU fuses
// the two and a seed gives the same run everywhere.

func anywhere(random *rand.Rand, size float64) peer.Vec {
	return peer.Vec{X: random.Float64() * size, Y: random.Float64() * size}
}

func length(x, y float64) float64 { return math.Sqrt(float64(x*x) + float64(y*y)) }

func onGrain(v float64) float64 { return math.Round(v/observe.Grain) * observe.Grain }

// walker goes from one random waypoint to the next.
type walker struct{ at, waypoint peer.Vec }

func (w *walker) walk(random *rand.Rand, size, distance float64) {
	dx, dy := w.waypoint.X-w.at.X, w.waypoint.Y-w.at.Y
	left := length(dx, dy)
	if left <= distance {
		w.at, w.waypoint = w.waypoint, anywhere(random, size)
		return
	}
	w.at.X += float64(dx * (distance / left))
	w.at.Y += float64(dy * (distance / left))
}

func (w *walker) state() observe.State { return observe.State{X: onGrain(w.at.X), Y: onGrain(w.at.Y)} }

// course is an NPC's path: a straight line that bounces off the world's edges.
type course struct{ start, step peer.Vec }

func newCourse(random *rand.Rand, w *scenario.World) course {
	for {
		x, y := random.Float64()-0.5, random.Float64()-0.5
		if l := length(x, y); l > 0 && l <= 0.5 {
			scale := w.Speed / 2 / float64(w.TickRate) / l
			return course{anywhere(random, w.Size), peer.Vec{X: x * scale, Y: y * scale}}
		}
	}
}

// at is where a holder puts the NPC after so many steps. Each holder keeps a
// hair's breadth off the line in a way of its own, so that two sides of a
// partition never write the same state, and the observer can tell whose stood.
func (c *course) at(steps, holder int, size float64) observe.State {
	const ways = 23 // squared, more than a room has peers
	return observe.State{
		X:     onGrain(bounce(c.start.X+float64(c.step.X*float64(steps)), size)) + float64(holder%ways)*observe.Grain,
		Y:     onGrain(bounce(c.start.Y+float64(c.step.Y*float64(steps)), size)) + float64(holder/ways%ways)*observe.Grain,
		Steps: steps,
	}
}

func bounce(v, size float64) float64 {
	v -= float64(2 * size * math.Floor(v/(2*size)))
	return min(v, 2*size-v)
}
