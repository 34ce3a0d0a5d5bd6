package ownership

import (
	"iter"
	"time"

	"github.com/dunlin/dunlin/internal/core/space"
	"github.com/dunlin/dunlin/internal/core/value"
	"github.com/dunlin/dunlin/lww"
)

// The components that attach one entity to another.
const (
	// Parent refers to the entity that this one is attached to. Its Position is
	// then relative to that one's, and its scope is that of the family's root.
	Parent = "\x01a"
	// Anchor is where an attached entity stood when it was attached. If its
	// parent cannot be found, it is put down there, in its own InScope.
	Anchor = "\x01b"
)

// Scarce marks the body of an entity that only a confirmed transaction can despawn.
// It outlives its ancestors and the clearing of its scope.
const Scarce = "\x01c"

// Kinship is how an entity stands with those above it.
type Kinship uint8

// The kinships.
const (
	// Rooted entities have no parent, or a line of living ones up to a root.
	Rooted Kinship = iota
	// Orphaned entities have a dead ancestor, and so are as good as dead.
	Orphaned
	// Adrift entities have an ancestor that this peer has not heard of, or a dead one
	// above a Scarce one. Or they are in a cycle or too deep, as when two peers attach to each other's at once.
	Adrift
)

// Families follows what is attached to what in a store.
type Families struct {
	store  *lww.Store
	forest space.Forest[lww.ID]
	// attached has the live entities that have a parent.
	attached records
	// missedAt has those of this peer's whose parent is unknown, and since when.
	missedAt map[lww.ID]time.Duration
}

// newFamilies returns the families of a store. Watchers that are added later see them up to date.
func newFamilies(store *lww.Store) *Families {
	f := &Families{store: store}
	store.Watch(f.track)
	return f
}

func (f *Families) track(r *lww.Record) {
	parent, attached := parentOf(r.Live())
	if attached {
		f.forest.Attach(r.ID, parent)
	} else {
		f.forest.Detach(r.ID)
	}
	f.attached.set(r, attached)
}

func parentOf(lease *lww.Lease) (parent lww.ID, ok bool) {
	if lease == nil || lease.Cell(Parent) == nil {
		return lww.ID{}, false
	}
	value.FromWire(lease.Cell(Parent).Component.Value, func(id lww.ID) lww.Entity {
		parent, ok = id, true
		return id.Entity
	})
	return parent, ok
}

// Root returns the top of a live entity's family. Unless the entity is Rooted, that is the entity itself.
func (f *Families) Root(r *lww.Record) (*lww.Record, Kinship) {
	root, scarce := r, false
	for id := range f.forest.Ancestors(r.ID) {
		scarce = scarce || root.Live().Cell(Scarce) != nil
		root = f.store.Record(id)
		switch {
		case root == nil || root.Winning() == nil || root.Live() == nil && scarce:
			return r, Adrift
		case root.Live() == nil:
			return r, Orphaned
		}
	}
	if _, tangled := f.forest.Parent(root.ID); tangled {
		return r, Adrift
	}
	return root, Rooted
}

// Ancestors yields the living entities above one, nearest first.
func (f *Families) Ancestors(r *lww.Record) iter.Seq[*lww.Record] {
	return func(yield func(*lww.Record) bool) {
		for id := range f.forest.Ancestors(r.ID) {
			above := f.store.Record(id)
			if above == nil || above.Live() == nil || !yield(above) {
				return
			}
		}
	}
}

// Descendants yields the living entities below one, which may be dead, each after its parent.
func (f *Families) Descendants(r *lww.Record) iter.Seq[*lww.Record] {
	return func(yield func(*lww.Record) bool) {
		for id := range f.forest.Descendants(r.ID) {
			if !yield(f.store.Record(id)) {
				return
			}
		}
	}
}

// Scope returns the path of the scope that a live entity is in.
func (f *Families) Scope(r *lww.Record) string {
	root, _ := f.Root(r)
	return ScopeOf(root.Live())
}
