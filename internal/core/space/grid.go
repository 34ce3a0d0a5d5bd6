package space

import "math"

// A Grid keeps moving items in groups, and finds those of one group that are
// near a position. It suits searches whose radius is about its cell size: those
// cost what is in the 9 cells that they touch, or 27, however much else there is.
type Grid[G, T comparable] struct {
	size  float64
	cells map[cell[G]][]Point[T]
	slots map[T]slot[G]
	// spare has the memory of cells that emptied, so that movement allocates nothing.
	spare [][]Point[T]
	// deep is set once an item has been outside the layer of cells at height zero.
	deep bool
}

type cell[G comparable] struct {
	x, y, z int64
	group   G
}

type slot[G comparable] struct {
	cell  cell[G]
	index int
}

// CellSize returns the size of cell for searches of a radius: the power of two
// that is next above it, so that radii that are much alike share a grid.
func CellSize(radius float64) float64 {
	const least, most = 0x1p-32, 0x1p1000
	fraction, exponent := math.Frexp(min(max(radius, least), most))
	if fraction == 0.5 {
		exponent--
	}
	return math.Ldexp(1, exponent)
}

// NewGrid returns an empty grid with cells of a size from [CellSize].
func NewGrid[G, T comparable](size float64) *Grid[G, T] {
	return &Grid[G, T]{size: size, cells: map[cell[G]][]Point[T]{}, slots: map[T]slot[G]{}}
}

// step returns the number of the cell in which a coordinate lies.
func (g *Grid[G, T]) step(coordinate float64) int64 {
	const edge = 1 << 62
	finite := min(max(coordinate, -math.MaxFloat64), math.MaxFloat64)
	return int64(min(max(math.Floor(finite/g.size), -edge), edge))
}

// Put adds an item at a finite position, or moves it there.
func (g *Grid[G, T]) Put(item T, group G, at Vec) {
	c := cell[G]{g.step(at.X), g.step(at.Y), g.step(at.Z), group}
	if s, ok := g.slots[item]; ok && s.cell == c {
		g.cells[c][s.index].At = at
		return
	}
	g.Remove(item)
	points := g.cells[c]
	if last := len(g.spare) - 1; points == nil && last >= 0 {
		points, g.spare = g.spare[last], g.spare[:last]
	}
	g.slots[item] = slot[G]{c, len(points)}
	g.cells[c] = append(points, Point[T]{at, item})
	g.deep = g.deep || c.z != 0
}

// Remove takes an item out, if it is in.
func (g *Grid[G, T]) Remove(item T) {
	s, ok := g.slots[item]
	if !ok {
		return
	}
	points := g.cells[s.cell]
	last := len(points) - 1
	g.slots[points[last].Item] = s
	points[s.index], points[last] = points[last], Point[T]{}
	delete(g.slots, item)
	if last > 0 {
		g.cells[s.cell] = points[:last]
		return
	}
	delete(g.cells, s.cell)
	if len(g.spare) <= len(g.cells) {
		g.spare = append(g.spare, points[:0])
	}
}

// AppendNear appends the items of a group that are within radius of a finite
// position, in no set order.
func (g *Grid[G, T]) AppendNear(found []T, group G, at Vec, radius float64) []T {
	if radius > g.size {
		for c, points := range g.cells {
			if c.group == group {
				found = appendWithin(found, points, at, radius)
			}
		}
		return found
	}
	x0, x1, y0, y1 := g.step(at.X-radius), g.step(at.X+radius), g.step(at.Y-radius), g.step(at.Y+radius)
	var z0, z1 int64
	if g.deep {
		z0, z1 = g.step(at.Z-radius), g.step(at.Z+radius)
	}
	for z := z0; z <= z1; z++ {
		for y := y0; y <= y1; y++ {
			for x := x0; x <= x1; x++ {
				found = appendWithin(found, g.cells[cell[G]{x, y, z, group}], at, radius)
			}
		}
	}
	return found
}

func appendWithin[T any](found []T, points []Point[T], at Vec, radius float64) []T {
	for i := range points {
		if at.Distance(points[i].At) <= radius {
			found = append(found, points[i].Item)
		}
	}
	return found
}
