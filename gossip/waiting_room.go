package gossip

import (
	"bytes"
	"slices"
	"time"

	"github.com/dunlin/dunlin/mesh"
)

const (
	seatWait         = 2 * time.Second
	maxUnseated      = 256
	maxUnseatedBytes = 1 << 20
)

// waitingRoom keeps, for a moment, the transactions of authors with no seat. A newcomer's first
// one can overtake the charter that seats it. What is dropped here is asked for later, if it is seated.
type waitingRoom struct {
	waiting []unseated
	bytes   int
}

type unseated struct {
	arrival
	author mesh.ID
	since  time.Duration
}

func (w *waitingRoom) add(now time.Duration, author mesh.ID, a arrival) {
	if len(w.waiting) < maxUnseated && w.bytes+len(a.msg) <= maxUnseatedBytes {
		a.msg = bytes.Clone(a.msg)
		w.waiting = append(w.waiting, unseated{a, author, now})
		w.bytes += len(a.msg)
	}
}

// take returns the transactions whose authors may now write, and drops those that have waited too long.
func (w *waitingRoom) take(now time.Duration, mayWrite func(author, via mesh.ID) bool) (admitted []arrival) {
	w.waiting = slices.DeleteFunc(w.waiting, func(u unseated) bool {
		if mayWrite(u.author, u.via) {
			admitted = append(admitted, u.arrival)
		} else if now-u.since <= seatWait {
			return false
		}
		w.bytes -= len(u.msg)
		return true
	})
	return admitted
}
