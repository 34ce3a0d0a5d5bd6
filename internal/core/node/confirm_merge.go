package node

import (
	"slices"
	"strings"

	"github.com/dunlin/dunlin/lww"
)

// A map's entries and a counter's shares are cells of a shared entity, so they merge as any of its
// components do. Such a cell's name is one of these, the game's name for the whole, a zero byte and a key.
const (
	MapEntry     = "\x02"
	CounterShare = "\x03"
)

// GameName returns the name by which a game knows a cell: that of its map or counter, if it is a part of one.
func GameName(cell string) string {
	if strings.HasPrefix(cell, MapEntry) || strings.HasPrefix(cell, CounterShare) {
		name, _, _ := strings.Cut(cell[1:], "\x00")
		return name
	}
	return cell
}

// appendSplit appends an operation, as several if its maps give it more components than one may have.
func appendSplit(ops []lww.Op, op lww.Op) []lww.Op {
	if len(op.Components) <= lww.MaxComponents {
		return append(ops, op)
	}
	for components := range slices.Chunk(op.Components, lww.MaxComponents) {
		op.Components = components
		ops = append(ops, op)
		if op.Kind == lww.Spawn {
			op = lww.Op{Kind: lww.Set, ID: op.ID}
		}
	}
	return ops
}
