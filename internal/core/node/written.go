package node

import (
	"bytes"

	"github.com/dunlin/dunlin/lww"
)

// These bound the writes that wait for a game's next frame.
const (
	maxWritten      = 1 << 16
	maxWrittenBytes = 16 << 20
)

// Written is one reliable write by another member. A removal has no value.
type Written struct {
	ID lww.ID
	lww.Component
}

// writeLog keeps others' reliable writes until the game collects them. The store has
// only the last of each, and a game may be owed several that came between two of its frames.
type writeLog struct {
	writes []Written
	bytes  int
	// playing is set by the first take. A joiner is owed only the world as it stands.
	playing bool
	// full means that the log takes no more, and skipped that it has left out what may have replaced a value.
	full, skipped bool
	snapshots     uint64
}

// note logs the writes of a transaction that the store has just applied, less those that did not take effect.
func (l *writeLog) note(store *lww.Store, tx *lww.Tx) {
	if !l.playing {
		return
	}
	for i := range tx.Ops {
		op := &tx.Ops[i]
		r := store.Record(op.ID)
		if r == nil || r.Live() == nil {
			continue
		}
		for _, c := range op.Components {
			stored := r.Live().Version(c.Name)
			if !c.Streamed && stored != nil && stored.By == tx.Stamp && bytes.Equal(stored.Component.Value, c.Value) {
				l.add(Written{op.ID, stored.Component}, op.Kind == lww.Spawn)
			}
		}
	}
}

func (l *writeLog) add(w Written, first bool) {
	l.full = l.full || len(l.writes) == maxWritten || l.bytes+len(w.Value) > maxWrittenBytes
	if l.full {
		l.skipped = l.skipped || !first
		return
	}
	l.writes, l.bytes = append(l.writes, w), l.bytes+len(w.Value)
}

// take empties the log. snapshots counts those that the store has merged, each in place of writes that never came.
func (l *writeLog) take(snapshots uint64) (writes []Written, skipped bool) {
	writes, skipped = l.writes, l.skipped || l.playing && snapshots != l.snapshots
	*l = writeLog{playing: true, snapshots: snapshots}
	return writes, skipped
}
