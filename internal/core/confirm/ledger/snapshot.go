package ledger

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/dunlin/dunlin/lww"
)

// Snapshot is a whole ledger in a fixed order, to send or to save.
type Snapshot struct {
	_         struct{} `cbor:",toarray"`
	Accounts  []Holding
	Keys      []Key
	Receipts  []Receipts
	Sessions  []*Session
	Confirmed uint64
}

// Holding is an entity and its account.
type Holding struct {
	_       struct{} `cbor:",toarray"`
	Entity  lww.ID
	Account Account
}

// Receipts are one player's, oldest first.
type Receipts struct {
	_      struct{} `cbor:",toarray"`
	Player lww.Player
	Latest []Receipt
}

// Keys returns the keys that are taken, in order.
func (v *View) Keys() (keys []Key) {
	for _, name := range slices.Sorted(maps.Keys(v.keys)) {
		keys = append(keys, v.keys[name])
	}
	return keys
}

// Receipts returns every player's, in order of player. They must not be changed.
func (v *View) Receipts() (all []Receipts) {
	for _, player := range slices.Sorted(maps.Keys(v.receipts)) {
		all = append(all, Receipts{Player: player, Latest: v.receipts[player]})
	}
	return all
}

// Sessions returns every author's, in order of author. They must not be changed.
func (v *View) Sessions() []*Session { return v.sessions.sorted() }

// Snapshot returns all that the ledger has. It is valid until the ledger next changes.
func (l *Ledger) Snapshot() Snapshot {
	s := Snapshot{Keys: l.Keys(), Receipts: l.Receipts(), Sessions: l.Sessions(), Confirmed: l.confirmed}
	for _, id := range slices.SortedFunc(maps.Keys(l.accounts), lww.ID.Compare) {
		s.Accounts = append(s.Accounts, Holding{Entity: id, Account: *l.accounts[id]})
	}
	return s
}

// Restore returns the ledger that a snapshot holds. It checks what a transaction would have been checked for.
func Restore(s Snapshot, valid Validator) (*Ledger, error) {
	l := New(valid)
	l.confirmed = s.Confirmed
	for _, h := range s.Accounts {
		if err := l.restoreAccount(h); err != nil {
			return nil, fmt.Errorf("entity %v: %w", h.Entity.Entity, err)
		}
	}
	for _, key := range s.Keys {
		if _, taken := l.keys[key.Name]; taken || key.Name == "" || !validText(key.Name, MaxKey) {
			return nil, fmt.Errorf("key %.80q is empty, repeated or too long", key.Name)
		}
		l.take(key)
	}
	for _, r := range s.Receipts {
		for _, receipt := range r.Latest {
			if receipt.Label == "" || !validText(receipt.Label, MaxLabel) {
				return nil, fmt.Errorf("call id %.80q is empty or too long", receipt.Label)
			}
		}
		if len(r.Latest) > 0 {
			l.receipts[r.Player] = r.Latest[max(0, len(r.Latest)-MaxReceipts):]
		}
	}
	for _, session := range s.Sessions {
		if session == nil || len(session.Outcomes) > Window {
			return nil, errors.New("bad session")
		}
		l.sessions[session.Author] = session
	}
	// A loaded world's births may be a little larger than those that it was saved with.
	if l.size > MaxSize*3/2 || len(l.sessions) > maxSessions || len(l.receipts) > maxLabellers {
		return nil, fmt.Errorf("confirmed state is at most %d MiB", MaxSize>>20)
	}
	return l, nil
}

func (l *Ledger) restoreAccount(h Holding) error {
	w := Write{Entity: h.Entity, Birth: h.Account.Birth, Despawn: h.Account.Dead, Values: h.Account.Values}
	if err := w.check(); err != nil {
		return err
	}
	a := (*Account)(nil).after(&w, h.Account.Payer)
	switch {
	case !l.accepts(&w):
		return errors.New("the game's rules reject one of its confirmed values")
	case a.oversized():
		return errors.New("its confirmed values are too large")
	}
	l.store(h.Entity, a)
	return nil
}
