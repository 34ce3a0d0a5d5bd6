package space

import (
	"cmp"
	"slices"
)

// Point is a position, and whatever is there.
type Point[T any] struct {
	At   Vec
	Item T
}

// Index finds the points near a position. It is a k-d tree laid out in a slice,
// so it needs no cell size and suits a world of any scale.
type Index[T any] struct {
	points []Point[T]
	// queries counts those since the last Reset. The first few scan, since
	// sorting for one or two would cost more than it saved.
	queries int
}

const (
	leafSize    = 8
	scanQueries = 8
)

// Reset empties the index.
func (x *Index[T]) Reset() { x.points, x.queries = x.points[:0], 0 }

// Add adds a point. All are added before the first search.
func (x *Index[T]) Add(at Vec, item T) { x.points = append(x.points, Point[T]{at, item}) }

// Points returns every point, in no set order.
func (x *Index[T]) Points() []Point[T] { return x.points }

// Search calls visit for each point within radius of at. visit returns the
// radius that is still of interest, so a search for the nearest can close in.
func (x *Index[T]) Search(at Vec, radius float64, visit func(p *Point[T], distance float64) (radius float64)) {
	if x.queries++; x.queries <= scanQueries {
		scan(x.points, at, radius, visit)
		return
	}
	if x.queries == scanQueries+1 {
		build(x.points, 0)
	}
	search(x.points, 0, at, radius, visit)
}

// along returns the coordinate that splits the tree at a depth. Height comes
// third and seldom, as most games spread out over two axes.
func along(v Vec, depth int) float64 {
	return [...]float64{v.X, v.Y, v.X, v.Y, v.Z}[depth%5]
}

func build[T any](points []Point[T], depth int) {
	if len(points) > leafSize {
		slices.SortStableFunc(points, func(a, b Point[T]) int { return cmp.Compare(along(a.At, depth), along(b.At, depth)) })
		build(points[:len(points)/2], depth+1)
		build(points[len(points)/2+1:], depth+1)
	}
}

func scan[T any](points []Point[T], at Vec, radius float64, visit func(*Point[T], float64) float64) float64 {
	for i := range points {
		if d := at.Distance(points[i].At); d <= radius {
			radius = visit(&points[i], d)
		}
	}
	return radius
}

func search[T any](points []Point[T], depth int, at Vec, radius float64, visit func(*Point[T], float64) float64) float64 {
	if len(points) <= leafSize {
		return scan(points, at, radius, visit)
	}
	middle := len(points) / 2
	near, far, gap := points[:middle], points[middle+1:], along(points[middle].At, depth)-along(at, depth)
	if gap < 0 {
		near, far = far, near
	}
	radius = search(near, depth+1, at, radius, visit)
	if gap*gap <= radius*radius { // Squared, so that it underflows where a distance does.
		radius = search(far, depth+1, at, scan(points[middle:middle+1], at, radius, visit), visit)
	}
	return radius
}
