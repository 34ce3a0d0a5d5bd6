package peer

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/confirm/ledger"
	"github.com/dunlin/dunlin/internal/core/save"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/ownership"
)

// A loaded ledger keeps a scarce entity's ordinary components only to make its body again if that is lost.
// These bound them, for one entity and for all, so that they never keep a save from loading.
const (
	maxLoadedBirth  = 4 << 10
	maxLoadedBirths = 4 << 20
)

// saveConfirmed adds to a save its entities' confirmed values, the keys that are taken, and what became of recent calls.
func (p *Peer) saveConfirmed(w *save.World) {
	view := &p.confirmed.view
	for i := range w.Entities {
		e := &w.Entities[i]
		for _, v := range view.Account(e.ID()).All() {
			at, _ := findSaved(e.Components, v.Name)
			e.Components = slices.Insert(e.Components, at, save.Component{Name: v.Name, Value: v.Data, Confirmed: true})
		}
	}
	for _, key := range view.Keys() {
		w.Keys = append(w.Keys, save.Key{Name: key.Name, Maker: key.Entity.Maker, Entity: key.Entity.Entity})
	}
	for _, receipts := range view.Receipts() {
		for _, r := range receipts.Latest {
			if r.Confirmed {
				w.Calls = append(w.Calls, save.Call{Player: receipts.Player, ID: r.Label})
			}
		}
	}
	for _, s := range view.Sessions() {
		w.Runs = append(w.Runs, savedRun(s))
	}
}

// loadConfirmed gives an offline world the ledger that a save describes, if it describes one.
func (p *Peer) loadConfirmed(now time.Duration, w *save.World) error {
	var s ledger.Snapshot
	spare := maxLoadedBirths
	for i := range w.Entities {
		e := &w.Entities[i]
		var account ledger.Account
		for _, c := range e.Components {
			if c.Confirmed {
				account.Values = append(account.Values, ledger.Value{Name: c.Name, Data: c.Value})
			}
		}
		if _, scarce := findSaved(e.Components, ownership.Scarce); scarce {
			account.Birth = savedBirth(e, &spare)
		}
		if account.Scarce() || len(account.Values) > 0 {
			s.Accounts = append(s.Accounts, ledger.Holding{Entity: e.ID(), Account: account})
		}
	}
	for _, key := range w.Keys {
		s.Keys = append(s.Keys, ledger.Key{Name: key.Name, Entity: lww.ID{Maker: key.Maker, Entity: key.Entity}})
	}
	for _, call := range w.Calls {
		if len(s.Receipts) == 0 || s.Receipts[len(s.Receipts)-1].Player != call.Player {
			s.Receipts = append(s.Receipts, ledger.Receipts{Player: call.Player})
		}
		own := &s.Receipts[len(s.Receipts)-1]
		own.Latest = append(own.Latest, ledger.Receipt{Label: call.ID, Confirmed: true})
	}
	for _, run := range w.Runs {
		s.Sessions = append(s.Sessions, loadedSession(run))
	}
	if len(s.Accounts)+len(s.Keys)+len(s.Receipts)+len(s.Sessions) == 0 {
		return nil
	}
	return p.node.LoadLedger(now, s)
}

// savedBirth describes a scarce entity's body. It takes the game's own components out of spare.
func savedBirth(e *save.Entity, spare *int) *ledger.Birth {
	birth, room := &ledger.Birth{Traits: e.Traits()}, min(*spare, maxLoadedBirth)
	birth.Traits.DestroyOnLeave = false
	for _, saved := range e.Components {
		c := saved.Stored()
		switch {
		case saved.Confirmed || merged(c.Name):
			continue
		case ownership.Reserved(c.Name):
		case c.Size() > room:
			continue
		default:
			room -= c.Size()
			*spare -= c.Size()
		}
		birth.Components = append(birth.Components, c)
	}
	return birth
}

// savedRun keeps only whether each call was done. Its caller has been told why not.
func savedRun(s *ledger.Session) save.Run {
	run := save.Run{ID: s.Author, Before: s.Before, Answers: make([]save.Answer, len(s.Outcomes))}
	for i, outcome := range s.Outcomes {
		if outcome == ledger.Confirmed {
			run.Answers[i] = save.Yes
		} else if outcome != ledger.Undecided {
			run.Answers[i] = save.No
		}
	}
	return run
}

func loadedSession(run save.Run) *ledger.Session {
	outcomes := map[save.Answer]ledger.Outcome{save.Yes: ledger.Confirmed, save.No: ledger.Changed}
	s := &ledger.Session{Author: run.ID, Before: run.Before}
	for _, answer := range run.Answers {
		s.Outcomes = append(s.Outcomes, outcomes[answer])
	}
	return s
}
