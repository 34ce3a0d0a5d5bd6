package ledger

import (
	"cmp"
	"maps"
	"slices"

	"github.com/dunlin/dunlin/lww"
)

const (
	// MaxReceipts is how many of a player's latest labels are remembered.
	MaxReceipts = 256
	// maxLabellers bounds the players who have receipts. The one that has been quiet longest is forgotten.
	maxLabellers = 1024
)

// Receipt says what became of a label. Unlike a session it belongs to a player, and so outlasts a restart.
//
// A lookup that finds nothing leaves one too. The call may still be on its way
// from the run that crashed, and must not be confirmed once the game has been told that it was not.
type Receipt struct {
	_         struct{} `cbor:",toarray"`
	Label     string
	Confirmed bool
	// Index is where in the log it was written.
	Index uint64
}

// receipt returns the zero Receipt for a label that has none.
func (v *View) receipt(player lww.Player, label string) Receipt {
	for _, r := range v.receipts[player] {
		if r.Label == label {
			return r
		}
	}
	return Receipt{}
}

func (l *Ledger) keep(player lww.Player, r Receipt) {
	// The game's View shares the old slice.
	kept := slices.DeleteFunc(slices.Clone(l.receipts[player]), func(old Receipt) bool { return old.Label == r.Label })
	l.receipts[player] = append(kept[max(0, len(kept)+1-MaxReceipts):], r)
	l.news.receipts = true
	if len(l.receipts) > maxLabellers {
		last := func(p lww.Player) uint64 { return l.receipts[p][len(l.receipts[p])-1].Index }
		quietest := slices.MinFunc(slices.Sorted(maps.Keys(l.receipts)), func(a, b lww.Player) int { return cmp.Compare(last(a), last(b)) })
		delete(l.receipts, quietest)
	}
}
