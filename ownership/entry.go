package ownership

import (
	"cmp"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// entryID names a line in a member's journal. The zero entryID is none.
type entryID struct {
	_      struct{} `cbor:",toarray"`
	Author mesh.ID
	N      uint64
}

func (a entryID) compare(b entryID) int {
	return cmp.Or(cmp.Compare(a.Author, b.Author), cmp.Compare(a.N, b.N))
}

// entry is a line in a member's journal: a group of its writes, an appeal that it has upheld, or its verdict as host.
type entry struct {
	// Term is the one on which its author's store stood.
	Term lww.Term `cbor:"1,keyasint"`
	// Under has the leases under which it wrote, of those that a host could seize.
	Under []leaseUse `cbor:"2,keyasint,omitempty"`

	Steps     []step    `cbor:"3,keyasint,omitempty"`
	Spawned   []lww.ID  `cbor:"4,keyasint,omitempty"`
	Despawned []Despawn `cbor:"5,keyasint,omitempty"`
	// After has the entries whose writes it read or overwrote. It falls with any of them.
	After []entryID `cbor:"6,keyasint,omitempty"`

	// Upheld says how much of a beaten lease's history the one in Under has taken over. With Overruled, it lost its own.
	Upheld    history `cbor:"7,keyasint,omitempty"`
	Overruled bool    `cbor:"8,keyasint,omitempty"`

	// Void has the entries that the host has declared void, and Revived those whose despawns it has undone.
	Void    []entryID `cbor:"9,keyasint,omitempty"`
	Revived []entryID `cbor:"10,keyasint,omitempty"`
}

// step is one write of a group. Prev is the entry that wrote the value which it replaced.
type step struct {
	_        struct{} `cbor:",toarray"`
	Cell     CellID
	Was      []byte
	Streamed bool
	Prev     entryID
}

func (e *entry) step(c CellID) *step {
	if i := slices.IndexFunc(e.Steps, func(s step) bool { return s.Cell == c }); i >= 0 {
		return &e.Steps[i]
	}
	return nil
}

// allowedBy reports whether the game allows every value that undoing the entry would
// restore. Otherwise its author could have an honest holder write one that it does not.
func (e *entry) allowedBy(valid func(name string, value []byte) bool) bool {
	refused := func(c lww.Component) bool { return len(c.Value) > 0 && !valid(c.Name, c.Value) }
	return !slices.ContainsFunc(e.Steps, func(s step) bool { return refused(lww.Component{Name: s.Cell.Name, Value: s.Was}) }) &&
		!slices.ContainsFunc(e.Despawned, func(d Despawn) bool { return slices.ContainsFunc(d.State, refused) })
}

// entities yields those that the entry changed, some more than once.
func (e *entry) entities(yield func(lww.ID) bool) {
	for _, s := range e.Steps {
		if !yield(s.Cell.Entity) {
			return
		}
	}
	for _, id := range e.Spawned {
		if !yield(id) {
			return
		}
	}
	for _, d := range e.Despawned {
		if !yield(d.Entity) {
			return
		}
	}
}

// leaseUse is a lease under which something was written.
type leaseUse struct {
	_      struct{} `cbor:",toarray"`
	Entity lww.ID
	Epoch  lww.Epoch
	// Origin began the lease's chain of grants.
	Origin lww.Stamp
	Pinned bool
}

func useOf(id lww.ID, lease *lww.Lease) leaseUse {
	return leaseUse{Entity: id, Epoch: lease.Epoch, Origin: lease.Origin, Pinned: lease.Traits.Policy == lww.Pinned}
}

// cutoff is a point in the history of one chain of grants: a lease, and a position in its holder's log.
type cutoff struct {
	_     struct{} `cbor:",toarray"`
	Epoch lww.Epoch
	Seq   uint64
}

// covers reports whether a write, made under a lease in transaction seq, came no later.
func (c cutoff) covers(e lww.Epoch, seq uint64) bool {
	return e.Term == c.Epoch.Term && (e.Counter < c.Epoch.Counter || e.Counter == c.Epoch.Counter && seq <= c.Seq)
}

// history is how far some chains of grants have gone into a state, the latest chain first.
type history []cutoff

func (h history) has(t lww.Term) bool {
	return slices.ContainsFunc(h, func(c cutoff) bool { return c.Epoch.Term == t })
}

func (h history) covers(e lww.Epoch, seq uint64) bool {
	return slices.ContainsFunc(h, func(c cutoff) bool { return c.covers(e, seq) })
}

// heads says which entry last wrote each of an entity's components, and under the
// empty name, which spawned it. It is a hidden component, so it follows the state
// through grants and seizures, and only a holder can link an entry to an entity.
type heads map[string]entryID

var journalDecoding, _ = cbor.DecOptions{MaxArrayElements: 1 << 20}.DecMode()

// decodeCell reads a hidden component of a lease. It reports false if there is none, or it is malformed.
func decodeCell[T heads | seizureMark | plea | pageTitle](lease *lww.Lease, name string) (v T, ok bool) {
	c := lease.Cell(name)
	if c == nil || journalDecoding.Unmarshal(c.Component.Value, &v) != nil {
		return *new(T), false
	}
	return v, true
}
