package peer

import (
	"math"
	"slices"

	"github.com/dunlin/dunlin/internal/core/stream"
)

// grids has those that a game has rounded values to, so that a cell can name one in a byte.
type grids []stream.Grid

// gridIndex counts from 1. Zero is no grid.
type gridIndex uint8

// index lists a grid. Past the last index it returns none, and such values only stream in more bytes.
func (g *grids) index(grid stream.Grid) gridIndex {
	i := slices.Index(*g, grid)
	if i < 0 && grid.Step != 0 && len(*g) < math.MaxUint8 {
		i, *g = len(*g), append(*g, grid)
	}
	return gridIndex(i + 1)
}

func (g grids) at(i gridIndex) stream.Grid {
	if i == 0 {
		return stream.Grid{}
	}
	return g[i-1]
}
