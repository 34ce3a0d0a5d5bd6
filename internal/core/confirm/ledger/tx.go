package ledger

import (
	"crypto/sha256"
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/dunlin/dunlin/lww"
)

// The limits on a transaction.
const (
	// MaxTx bounds a transaction, encoded. With its consents it fits one letter of the mesh's.
	MaxTx = 448 << 10
	// MaxKey bounds the key of a keyed spawn, in bytes.
	MaxKey = 256
	// MaxLabel bounds the id that a game gives a call, in bytes.
	MaxLabel = 64
)

// Tx is a confirmed transaction: what it read, and what it writes if all of that still holds.
//
// Reads name values and not versions. A transaction therefore means the same on
// any log, and one that was pending when its peer changed logs can be sent again.
type Tx struct {
	_ struct{} `cbor:",toarray"`
	// Seq numbers the calls of one run of a player, from 1.
	Seq uint64
	// Label, if set, is the id by which a later run can ask what became of it.
	Label string
	// Lookup makes it that question, and nothing else.
	Lookup bool
	// Seen is the index of the log from which it read.
	Seen   uint64
	Reads  []Read
	Scans  []Sample
	Writes []Write
}

// Read says that an entity existed, and had some values.
type Read struct {
	_      struct{} `cbor:",toarray"`
	Entity lww.ID
	// Scarce means that the ledger knew it to live. Only the leader can tell whether any other entity does.
	Scarce bool
	Values []Sample
}

// Sample is a digest of one component: of one entity's value in a [Read], and of all entities' in a scan.
type Sample struct {
	_      struct{} `cbor:",toarray"`
	Name   string
	Digest Digest
}

// Digest stands for a value. The zero Digest stands for none.
type Digest [16]byte

func digestOf(b []byte) Digest {
	sum := sha256.Sum256(b)
	return Digest(sum[:])
}

// Write is all that a transaction does to one entity.
type Write struct {
	_      struct{} `cbor:",toarray"`
	Entity lww.ID
	// Birth is set for a spawn, and Key too for a keyed one.
	Birth   *Birth
	Key     string
	Despawn bool
	Values  []Value
}

// Value is a confirmed component. In a [Write], one with no data is removed.
type Value struct {
	_    struct{} `cbor:",toarray"`
	Name string
	Data []byte
}

// Birth describes a scarce entity's body, which lives under a lease like any
// other entity. The ledger keeps it so that a lost body can be made again.
type Birth struct {
	_      struct{} `cbor:",toarray"`
	Traits lww.Traits
	// Components are sorted by name.
	Components []lww.Component
}

// Op returns the operation that spawns the body.
func (b *Birth) Op(id lww.ID) lww.Op {
	return lww.Op{Kind: lww.Spawn, ID: id, Traits: &b.Traits, Components: b.Components}
}

// Check returns what is wrong with a transaction's form, or nil.
func (tx *Tx) Check() error {
	if tx.Seq == 0 || !validText(tx.Label, MaxLabel) || tx.Lookup && (tx.Label == "" || len(tx.Writes) > 0) {
		return errors.New("bad number or label")
	}
	return tx.CheckWrites()
}

// CheckWrites is Check for a transaction that has yet to be numbered.
func (tx *Tx) CheckWrites() error {
	written := map[lww.ID]bool{}
	for i := range tx.Writes {
		w := &tx.Writes[i]
		if written[w.Entity] {
			return errors.New("an entity is written twice")
		}
		written[w.Entity] = true
		if err := w.check(); err != nil {
			return err
		}
	}
	return nil
}

func (w *Write) check() error {
	switch {
	case w.Entity.Entity.Counter() == 0 || w.Entity.Entity.Domain() >= lww.PredictedDomain:
		return errors.New("reserved entity id")
	case !validText(w.Key, MaxKey) || w.Key != "" && w.Birth == nil:
		return errors.New("bad key")
	case len(w.Values) > lww.MaxComponents:
		return errors.New("too many components")
	}
	for i, v := range w.Values {
		repeated := slices.ContainsFunc(w.Values[:i], func(other Value) bool { return other.Name == v.Name })
		if repeated || !validName(v.Name) || len(v.Data) > lww.MaxValue {
			return errors.New("bad component")
		}
	}
	if w.Birth == nil {
		return nil
	}
	if w.Birth.Traits.DestroyOnLeave {
		return errors.New("a scarce entity cannot end with its holder")
	}
	for i := 1; i < len(w.Birth.Components); i++ {
		if w.Birth.Components[i-1].Name >= w.Birth.Components[i].Name {
			return errors.New("components out of order")
		}
	}
	spawn := w.Birth.Op(w.Entity)
	return spawn.Check()
}

// validName refuses the protocol's own components, which start with a control character.
func validName(name string) bool { return name != "" && name[0] >= ' ' && validText(name, lww.MaxName) }

func validText(s string, limit int) bool { return len(s) <= limit && utf8.ValidString(s) }
