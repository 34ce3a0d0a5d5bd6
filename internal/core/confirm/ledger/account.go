package ledger

import (
	"slices"
	"strings"

	"github.com/dunlin/dunlin/lww"
)

// The limits on one entity's confirmed components.
const (
	MaxValues      = 128
	MaxAccountSize = 1 << 20
)

// overhead is charged for each account, value and key, beyond its own bytes.
const overhead = 48

// Account is what the ledger knows of one entity. It never changes once it is
// stored, so the game's [View] can share it. A nil Account is an empty one.
type Account struct {
	_ struct{} `cbor:",toarray"`
	// Birth is set for a scarce entity, which lives for as long as it has an account.
	Birth *Birth
	// Dead marks an ordinary entity that a transaction has despawned.
	Dead bool
	// Values are sorted by name.
	Values []Value
	// Payer is the last writer, against whose share the account counts.
	Payer lww.Player
}

// Scarce reports whether the account is that of a live scarce entity.
func (a *Account) Scarce() bool { return a != nil && a.Birth != nil }

// Despawned reports whether the account is that of an ordinary entity which a transaction has despawned.
func (a *Account) Despawned() bool { return a != nil && a.Dead }

// All returns the account's values, which must not be changed.
func (a *Account) All() []Value {
	if a == nil {
		return nil
	}
	return a.Values
}

// Value returns a component's data, or nil.
func (a *Account) Value(name string) []byte {
	if i, ok := find(a.All(), name); ok {
		return a.Values[i].Data
	}
	return nil
}

// Sample returns the digest by which a transaction says that it has read a component.
func (a *Account) Sample(name string) Sample {
	if data := a.Value(name); data != nil {
		return Sample{Name: name, Digest: digestOf(data)}
	}
	return Sample{Name: name}
}

func find(values []Value, name string) (int, bool) {
	return slices.BinarySearchFunc(values, name, func(v Value, name string) int { return strings.Compare(v.Name, name) })
}

// after returns the account as a write leaves it.
func (a *Account) after(w *Write, writer lww.Player) *Account {
	next := &Account{Birth: w.Birth, Values: slices.Clone(a.All()), Payer: writer}
	if a.Scarce() {
		next.Birth = a.Birth
	}
	switch {
	case w.Despawn && next.Scarce():
		return nil
	case w.Despawn:
		return &Account{Dead: true, Payer: writer}
	}
	for _, v := range w.Values {
		next.set(v)
	}
	if !next.Scarce() && len(next.Values) == 0 {
		return nil
	}
	return next
}

func (a *Account) set(v Value) {
	i, exists := find(a.Values, v.Name)
	switch {
	case len(v.Data) > 0 && exists:
		a.Values[i] = v
	case len(v.Data) > 0:
		a.Values = slices.Insert(a.Values, i, v)
	case exists:
		a.Values = slices.Delete(a.Values, i, i+1)
	}
}

// size returns a little more than the bytes that the account takes in a snapshot.
func (a *Account) size() int {
	if a == nil {
		return 0
	}
	size := overhead
	for _, v := range a.Values {
		size += overhead + len(v.Name) + len(v.Data)
	}
	if a.Scarce() {
		spawn := a.Birth.Op(lww.ID{})
		size += spawn.Size()
	}
	return size
}

func (a *Account) oversized() bool {
	size := 0
	for _, v := range a.All() {
		size += len(v.Data)
	}
	return len(a.All()) > MaxValues || size > MaxAccountSize
}
