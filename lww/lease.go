package lww

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dunlin/dunlin/clock"
)

const (
	// maxCells bounds the components of one lease, removed ones included.
	maxCells = 4096
	// MaxSharedCells is the same for a shared entity, in which each key of a map is a cell.
	MaxSharedCells = 1 << 17
	// maxState bounds the state of an entity that can change hands, so that it fits a transaction.
	maxState = 3 << 20
)

// Cell is a component's stored value and the transaction that wrote it. A cell
// with no value records a removal, so that an older write cannot undo it.
type Cell struct {
	_         struct{} `cbor:",toarray"`
	Component Component
	By        Stamp
}

// Lease is an entity's state under the newest grant of one term. Callers read
// it and never change it.
type Lease struct {
	_     struct{} `cbor:",toarray"`
	Epoch Epoch
	// Holder is zero for a shared entity.
	Holder Author
	Traits Traits
	// Origin is the spawn or seizure that began this term's chain of grants.
	Origin Stamp
	// Grant is the transaction that opened this lease, and Since is its tick.
	Grant Stamp
	Since clock.Tick
	Dead  bool
	// bytes is the size. It is narrow so that it fits beside Dead, as a world has many leases.
	bytes uint32
	// Cells are sorted by name.
	Cells []Cell
}

// Keeper returns the member on whose presence a destroy-on-leave entity depends:
// its holder, or its spawner if it is shared. For any other entity it is zero.
func (l *Lease) Keeper() Author {
	if !l.Traits.DestroyOnLeave {
		return 0
	}
	return cmp.Or(l.Holder, l.Origin.Author)
}

// Transferable reports whether the lease can be granted to another. A pinned entity's can
// once a host has seized it, to hold in trust until its player is back.
func (l *Lease) Transferable() bool {
	return l.Traits.Policy.Movable() || l.Traits.Policy == Pinned && l.Epoch.Term != Term{}
}

// Cell returns the named component, or nil if it is absent or removed.
func (l *Lease) Cell(name string) *Cell {
	if i, ok := l.find(name); ok && l.Cells[i].Component.Value != nil {
		return &l.Cells[i]
	}
	return nil
}

// Version returns the last write or removal of the named component, or nil.
func (l *Lease) Version(name string) *Cell {
	if i, ok := l.find(name); ok {
		return &l.Cells[i]
	}
	return nil
}

func (l *Lease) find(name string) (int, bool) {
	return slices.BinarySearchFunc(l.Cells, name, func(c Cell, name string) int {
		return strings.Compare(c.Component.Name, name)
	})
}

// write keeps c unless the cell has a later version. Of two writes with
// one version, which are in one transaction, the second wins. A full lease keeps
// the names that sort first, which are the same in any order of arrival.
func (l *Lease) write(c Cell) {
	i, ok := l.find(c.Component.Name)
	switch {
	case !ok:
		l.Cells = slices.Insert(l.Cells, i, c)
		l.bytes += uint32(c.Component.Size())
		l.trim()
	case l.compareVersions(&c, &l.Cells[i]) >= 0:
		l.bytes += uint32(c.Component.Size() - l.Cells[i].Component.Size())
		l.Cells[i] = c
	}
}

// writeAll writes, or removes, each of an operation's components. Where a new
// cell would move many others, as in a large map, the new ones are merged in together.
func (l *Lease) writeAll(components []Component, by Stamp, remove bool) {
	added := Lease{Traits: l.Traits, Grant: l.Grant}
	for _, c := range components {
		if remove {
			c.Value = nil
		}
		into := l
		if len(l.Cells) > MaxComponents && l.Version(c.Name) == nil {
			into = &added
		}
		into.write(Cell{Component: c, By: by})
	}
	end := len(l.Cells)
	l.Cells, l.bytes = append(l.Cells, added.Cells...), l.bytes+added.bytes
	for i, c := range slices.Backward(added.Cells) {
		at, _ := (&Lease{Cells: l.Cells[:end]}).find(c.Component.Name)
		copy(l.Cells[at+i+1:], l.Cells[at:end])
		l.Cells[at+i], end = c, at
	}
	l.trim()
}

// trim drops the cells that are over the capacity.
func (l *Lease) trim() {
	for last := len(l.Cells) - 1; last >= l.capacity(); last-- {
		l.bytes -= uint32(l.Cells[last].Component.Size())
		l.Cells = slices.Delete(l.Cells, last, last+1)
	}
}

// size returns a little more than the bytes that the cells take when encoded.
func (l *Lease) size() int { return int(l.bytes) }

func (l *Lease) capacity() int {
	if l.Traits.Policy == Shared {
		return MaxSharedCells
	}
	return maxCells
}

// keepCells drops the cells that keep refuses.
func (l *Lease) keepCells(keep func(*Cell) bool) {
	kept := l.Cells[:0]
	l.bytes = 0
	for i := range l.Cells {
		if c := &l.Cells[i]; keep(c) {
			l.bytes += uint32(c.Component.Size())
			kept = append(kept, *c)
		}
	}
	clear(l.Cells[len(kept):])
	l.Cells = kept
}

// compareVersions orders two writes of one component. A lease has one writer,
// whose log already orders them; only shared entities need the clock.
func (l *Lease) compareVersions(a, b *Cell) int {
	switch {
	case a.By == l.Grant && b.By == l.Grant:
		return 0
	case a.By == l.Grant:
		return -1
	case b.By == l.Grant:
		return 1
	case l.Traits.Policy == Shared:
		return cmp.Or(cmp.Compare(a.Component.Tick, b.Component.Tick), a.By.compare(b.By))
	}
	return a.By.compare(b.By)
}

// open replaces the state with that of a new grant.
func (l *Lease) open(tx *Tx, holder Author, state []Component) {
	l.Holder, l.Grant, l.Since, l.Dead = holder, tx.Stamp, tx.Tick, false
	l.Cells, l.bytes = make([]Cell, 0, len(state)), 0
	for _, c := range state {
		l.write(Cell{Component: c, By: tx.Stamp})
	}
	l.pack()
}

// pack moves the values of a small state into one allocation.
func (l *Lease) pack() {
	const small = 64
	size := 0
	for i := range l.Cells {
		size += len(l.Cells[i].Component.Value)
	}
	if size > small {
		return
	}
	packed := make([]byte, 0, size)
	for i := range l.Cells {
		if c := &l.Cells[i].Component; c.Value != nil {
			packed = append(packed, c.Value...)
			c.Value = slices.Clip(packed[len(packed)-len(c.Value):])
		}
	}
}

// portable reports whether one grant could carry the state, if it may have to.
// Otherwise a holder could hand on an entity that ruins the log of the next.
func (l *Lease) portable() bool {
	if !l.Traits.Policy.Movable() {
		return true
	}
	count, bytes := 0, 0
	for i := range l.Cells {
		if c := &l.Cells[i].Component; c.Value != nil {
			count, bytes = count+1, bytes+c.Size()
		}
	}
	return count <= MaxComponents && bytes <= maxState
}

// bears reports whether the lease would still be portable after a Set.
func (l *Lease) bears(tx *Tx, op *Op) bool {
	if !l.Traits.Policy.Movable() || len(l.Cells)+len(op.Components) <= MaxComponents && l.size()+op.Size() <= maxState {
		return true
	}
	trial := l.clone()
	for _, c := range op.Components {
		trial.write(Cell{Component: c, By: tx.Stamp})
	}
	return trial.portable()
}

func (l *Lease) kill() { l.Dead, l.Cells, l.bytes = true, nil, 0 }

// compareGrants orders two leases of one term. Only a player who restarted on
// both sides of a partition makes two grants with one counter.
func (l *Lease) compareGrants(other *Lease) int {
	return cmp.Or(cmp.Compare(l.Epoch.Counter, other.Epoch.Counter), l.Grant.compare(other.Grant))
}

func (l *Lease) clone() *Lease {
	c := *l
	c.Cells = slices.Clone(l.Cells)
	return &c
}

// absorb folds in another store's copy of the same term's lease.
func (l *Lease) absorb(theirs *Lease) {
	switch order := theirs.compareGrants(l); {
	case order > 0:
		*l = *theirs.clone()
	case order < 0 || l.Dead:
	case theirs.Dead:
		l.kill()
	default:
		for _, c := range theirs.Cells {
			l.write(c)
		}
	}
}
