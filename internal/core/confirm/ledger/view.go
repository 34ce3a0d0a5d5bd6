package ledger

import (
	"crypto/subtle"
	"maps"
	"slices"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
)

// View is confirmed state as a transaction reads it. A [Ledger] is one, and the
// game has a copy that stands still between frames. The zero View is empty.
type View struct {
	accounts map[lww.ID]*Account
	// census has, for each component, a digest of all its values. A transaction
	// that scanned them conflicts with one that adds another.
	census map[string]Digest
	keys   map[string]Key
	// receipts has each player's latest labelled calls, oldest first.
	receipts map[lww.Player][]Receipt
	sessions sessions
	// source is the ledger of which this is a copy.
	source *Ledger
}

// Key is a keyed spawn that has happened.
type Key struct {
	_      struct{} `cbor:",toarray"`
	Name   string
	Entity lww.ID
	// Payer is the player against whose share it counts.
	Payer lww.Player
}

// Account returns an entity's account, or nil.
func (v *View) Account(id lww.ID) *Account { return v.accounts[id] }

// Where returns in order the entities whose accounts are such that is holds.
func (v *View) Where(is func(lww.ID, *Account) bool) (ids []lww.ID) {
	for id, a := range v.accounts {
		if is(id, a) {
			ids = append(ids, id)
		}
	}
	return sorted(ids)
}

// Keyed returns the entity that a key spawned, dead or alive.
func (v *View) Keyed(key string) (lww.ID, bool) {
	k, ok := v.keys[key]
	return k.Entity, ok
}

// Scan returns the digest by which a transaction says that it has read a component of every entity.
func (v *View) Scan(name string) Sample { return Sample{Name: name, Digest: v.census[name]} }

// Judge returns Confirmed if all that a transaction read still holds and its keys are free, and otherwise why not.
func (v *View) Judge(tx *Tx) Outcome {
	for i := range tx.Writes {
		if _, taken := v.keys[tx.Writes[i].Key]; taken {
			return KeyTaken
		}
	}
	for _, r := range tx.Reads {
		if a := v.accounts[r.Entity]; a.Despawned() || r.Scarce && !a.Scarce() {
			return Gone
		}
	}
	if !v.unchanged(tx) {
		return Changed
	}
	return Confirmed
}

func (v *View) unchanged(tx *Tx) bool {
	// A value is hashed once, however often a transaction claims to have read it.
	type place struct {
		entity lww.ID
		sample Sample
	}
	checked := map[place]bool{}
	for _, r := range tx.Reads {
		for _, s := range r.Values {
			at := place{r.Entity, s}
			if !checked[at] && v.accounts[r.Entity].Sample(s.Name) != s {
				return false
			}
			checked[at] = true
		}
	}
	return !slices.ContainsFunc(tx.Scans, func(s Sample) bool { return v.Scan(s.Name) != s })
}

// Pin returns reads of all that a transaction would overwrite. With them, a holder's
// consent lapses if the values change from those that it agreed to give up.
func (v *View) Pin(tx *Tx) (reads []Read) {
	for _, w := range tx.Writes {
		if w.Birth != nil {
			continue
		}
		a := v.accounts[w.Entity]
		overwritten := w.Values
		if w.Despawn {
			overwritten = a.All()
		}
		read := Read{Entity: w.Entity, Scarce: a.Scarce()}
		for _, value := range overwritten {
			read.Values = append(read.Values, a.Sample(value.Name))
		}
		reads = append(reads, read)
	}
	return reads
}

func newView() View {
	return View{
		accounts: map[lww.ID]*Account{}, census: map[string]Digest{},
		keys: map[string]Key{}, receipts: map[lww.Player][]Receipt{}, sessions: sessions{},
	}
}

// put replaces an entity's account.
func (v *View) put(id lww.ID, next *Account) {
	old := v.accounts[id]
	v.count(id, old, next)
	v.count(id, next, old)
	v.accounts[id] = next
	if next == nil {
		delete(v.accounts, id)
	}
}

// count adds to the census, or takes out of it, the values that a has and other does not.
func (v *View) count(id lww.ID, a, other *Account) {
	for _, value := range a.All() {
		if slices.Equal(value.Data, other.Value(value.Name)) {
			continue
		}
		sum := v.census[value.Name]
		part := digestOf(wire.Writer(nil).Uint64(uint64(id.Maker)).Uint32(uint32(id.Entity)).Raw(value.Data))
		subtle.XORBytes(sum[:], sum[:], part[:])
		v.census[value.Name] = sum
		if sum == (Digest{}) {
			delete(v.census, value.Name)
		}
	}
}

// Follow makes v a copy of a ledger, and returns in order the entities whose
// accounts may have changed. Only one View may follow a ledger.
func (v *View) Follow(l *Ledger) []lww.ID {
	news := l.news
	l.news = changes{}
	if v.source != l || news.overflowed {
		changed := slices.AppendSeq(slices.Collect(maps.Keys(v.accounts)), maps.Keys(l.accounts))
		*v = View{
			accounts: maps.Clone(l.accounts), census: maps.Clone(l.census),
			keys: maps.Clone(l.keys), receipts: maps.Clone(l.receipts), sessions: maps.Clone(l.sessions), source: l,
		}
		return sorted(changed)
	}
	changed := sorted(news.entities)
	for _, id := range changed {
		v.put(id, l.accounts[id])
	}
	for _, key := range news.keys {
		v.keys[key] = l.keys[key]
	}
	if news.receipts {
		v.receipts = maps.Clone(l.receipts)
	}
	if news.sessions {
		v.sessions = maps.Clone(l.sessions)
	}
	return changed
}

func sorted(ids []lww.ID) []lww.ID {
	slices.SortFunc(ids, lww.ID.Compare)
	return slices.Compact(ids)
}

// maxChanges bounds what builds up while a game is stalled. Past it, the View is copied whole.
const maxChanges = 1 << 16

// changes is what has happened to a ledger since its View last followed it.
type changes struct {
	entities                       []lww.ID
	keys                           []string
	receipts, sessions, overflowed bool
}

func (c *changes) note(id lww.ID) {
	c.entities = append(c.entities, id)
	if len(c.entities) > maxChanges {
		*c = changes{overflowed: true}
	}
}
