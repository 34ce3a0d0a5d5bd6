// Package ledger is the state machine of confirmed state. Any two ledgers that
// apply the same orders in the same sequence are equal, and reach the same outcomes.
package ledger

import (
	"slices"

	"github.com/dunlin/dunlin/lww"
)

// The limits on a ledger's accounts and keys, in bytes.
const (
	MaxSize = 32 << 20
	// MaxShare bounds what counts against one player.
	MaxShare = 8 << 20
)

// Validator judges a component's value by the game's rules. It must answer alike on every peer.
type Validator func(name string, value []byte) bool

// Order is a call as the leader has put it in the log.
type Order struct {
	_      struct{} `cbor:",toarray"`
	Author lww.Author
	Player lww.Player
	// Refusal is set if the leader found fault with what only it can judge: who holds what.
	Refusal Outcome
	Tx      Tx
}

// Ledger holds confirmed values, the lives of scarce entities, and the outcomes of recent calls.
type Ledger struct {
	View
	valid Validator
	// confirmed counts the transactions that have written something.
	confirmed uint64
	size      int
	shares    map[lww.Player]int
	news      changes
}

// New returns an empty ledger.
func New(valid Validator) *Ledger {
	return &Ledger{View: newView(), valid: valid, shares: map[lww.Player]int{}}
}

// Confirmed counts the transactions that have written something.
func (l *Ledger) Confirmed() uint64 { return l.confirmed }

// Outcome returns what became of one of an author's last [Window] calls.
func (l *Ledger) Outcome(author lww.Author, seq uint64) Outcome {
	return l.sessions[author].outcome(seq)
}

// Forgotten reports whether a call is too old for its outcome to be known, or for it to be run.
func (l *Ledger) Forgotten(author lww.Author, seq uint64) bool {
	return l.sessions[author].forgotten(seq)
}

// Apply runs an order that stands at an index of the log. A call that is in the log twice runs once.
func (l *Ledger) Apply(index uint64, o *Order) {
	if o.Tx.Check() != nil || l.Forgotten(o.Author, o.Tx.Seq) || l.Outcome(o.Author, o.Tx.Seq) != Undecided {
		return
	}
	l.sessions.record(index, o.Author, o.Tx.Seq, l.run(index, o))
	l.news.sessions = true
}

func (l *Ledger) run(index uint64, o *Order) Outcome {
	tx := &o.Tx
	receipt := l.receipt(o.Player, tx.Label)
	switch {
	case tx.Lookup && receipt.Confirmed:
		return Confirmed
	case tx.Lookup:
		l.keep(o.Player, Receipt{Label: tx.Label, Index: index})
		return NotFound
	case receipt.Confirmed || tx.Seen < receipt.Index:
		return LabelTaken
	case o.Refusal > Confirmed:
		return o.Refusal
	}
	if outcome := l.Judge(tx); outcome != Confirmed {
		return outcome
	}
	accounts, outcome := l.plan(tx, o.Player)
	if outcome != Confirmed {
		return outcome
	}
	for i, w := range tx.Writes {
		l.store(w.Entity, accounts[i])
		if w.Key != "" {
			l.take(Key{Name: w.Key, Entity: w.Entity, Payer: o.Player})
		}
	}
	if len(tx.Writes) > 0 {
		l.confirmed++
	}
	if tx.Label != "" {
		l.keep(o.Player, Receipt{Label: tx.Label, Confirmed: true, Index: index})
	}
	return Confirmed
}

// plan returns the account that each write would leave, or why the transaction cannot run.
func (l *Ledger) plan(tx *Tx, writer lww.Player) ([]*Account, Outcome) {
	accounts := make([]*Account, len(tx.Writes))
	keys := map[string]bool{}
	growth := 0
	for i := range tx.Writes {
		w := &tx.Writes[i]
		old := l.accounts[w.Entity]
		accounts[i] = old.after(w, writer)
		switch {
		case w.Birth != nil && (old != nil || w.Entity.Maker != writer):
			return nil, Denied
		case old.Despawned():
			return nil, Gone
		case keys[w.Key]:
			return nil, KeyTaken
		case !l.accepts(w):
			return nil, Invalid
		case accounts[i].oversized():
			return nil, TooLarge
		}
		growth += accounts[i].size() - old.size()
		if w.Key != "" {
			keys[w.Key] = true
			growth += overhead + len(w.Key)
		}
	}
	// A transaction that frees space always runs, or a full ledger could never be emptied.
	if growth > 0 && (l.size+growth > MaxSize || l.shares[writer]+growth > MaxShare) {
		return nil, Full
	}
	return accounts, Confirmed
}

func (l *Ledger) accepts(w *Write) bool {
	if w.Birth != nil && slices.ContainsFunc(w.Birth.Components, func(c lww.Component) bool { return !l.valid(c.Name, c.Value) }) {
		return false
	}
	return !slices.ContainsFunc(w.Values, func(v Value) bool { return len(v.Data) > 0 && !l.valid(v.Name, v.Data) })
}

func (l *Ledger) store(id lww.ID, next *Account) {
	if old := l.accounts[id]; old != nil {
		l.charge(old.Payer, -old.size())
	}
	if next != nil {
		l.charge(next.Payer, next.size())
	}
	l.put(id, next)
	l.news.note(id)
}

func (l *Ledger) take(key Key) {
	l.keys[key.Name] = key
	l.charge(key.Payer, overhead+len(key.Name))
	l.news.keys = append(l.news.keys, key.Name)
}

func (l *Ledger) charge(payer lww.Player, bytes int) {
	l.size += bytes
	l.shares[payer] += bytes
	if l.shares[payer] == 0 {
		delete(l.shares, payer)
	}
}

// Crowded reports whether the ledger, or some player's share of it, is half full.
func (l *Ledger) Crowded() bool {
	for _, share := range l.shares {
		if share > MaxShare/2 {
			return true
		}
	}
	return l.size > MaxSize/2
}

// Forget closes the accounts of ordinary entities that have ended under their leases.
func (l *Ledger) Forget(ids []lww.ID) {
	for _, id := range ids {
		if a := l.accounts[id]; a != nil && !a.Scarce() {
			l.store(id, nil)
		}
	}
}
