package ownership

import (
	"cmp"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/space"
	"github.com/dunlin/dunlin/lww"
)

const (
	// parentPatience is how long a child waits for a parent that this peer has not heard of.
	parentPatience = 3 * time.Second
	// maxCycle bounds the search for a cycle. Families that were within their limits cannot make a longer one.
	maxCycle = 1024
)

// repairFamilies returns what this peer must do to the children that it answers
// for. One whose ancestor is dead is despawned. One whose parent is only lost is
// put down, since a fault on the network must not destroy a passenger.
func (l *Leases) repairFamilies(now time.Duration, tick clock.Tick) (repairs [][]lww.Op) {
	f := l.Families
	missedAt := f.missedAt
	f.missedAt = nil
	for _, r := range f.attached.list {
		lease := r.Live()
		if !l.Holds(r, tick) && (lease.Holder != 0 || !l.hosting()) {
			continue
		}
		id, _ := f.forest.Parent(r.ID)
		parent, lost := f.store.Record(id), false
		switch _, kinship := f.Root(r); {
		case kinship == Orphaned:
			repairs = append(repairs, []lww.Op{{Kind: lww.Despawn, ID: r.ID, Epoch: lease.Epoch}})
		case parent != nil && parent.Winning() != nil && parent.Live() == nil:
			lost = true
		case parent == nil || parent.Live() == nil:
			if f.missedAt == nil {
				f.missedAt = map[lww.ID]time.Duration{}
			}
			f.missedAt[r.ID] = cmp.Or(missedAt[r.ID], now)
			lost = now-f.missedAt[r.ID] >= parentPatience
		case kinship == Adrift:
			lost = f.tangles(r)
		default:
			lost = l.fading(now, parent.Live().Keeper())
		}
		if lost {
			repairs = append(repairs, l.putDown(r, tick))
		}
	}
	return repairs
}

// fading reports whether games will soon be told that a member's destroy-on-leave entities are gone.
func (l *Leases) fading(now time.Duration, keeper lww.Author) bool {
	return keeper != 0 && keeper != l.self && l.Here(keeper) == nil && (l.mesh.Departed(keeper) || l.room.LostFor(now, keeper) >= l.cfg.HideAfter*3/5)
}

// tangles reports whether it is r's own attachment that sets it Adrift: it is the
// first that is too deep, or the newest in a cycle. Every peer picks the same one.
func (f *Families) tangles(r *lww.Record) bool {
	attachedAt := func(r *lww.Record) clock.Tick { return r.Live().Cell(Parent).Component.Tick }
	above, newest := r, true
	for depth := range maxCycle {
		id, attached := f.forest.Parent(above.ID)
		if !attached {
			return depth == space.MaxDepth+1
		}
		newest = newest && cmp.Or(cmp.Compare(attachedAt(r), attachedAt(above)), r.ID.Compare(above.ID)) >= 0
		above = f.store.Record(id)
		if above == nil || above == r {
			return above == r && newest
		}
	}
	return false
}

// putDown detaches an entity where it stands, or at its Anchor if that cannot be known.
func (l *Leases) putDown(r *lww.Record, tick clock.Tick) []lww.Op {
	lease := r.Live()
	remove := lww.Op{Kind: lww.Remove, ID: r.ID, Epoch: lease.Epoch, Components: []lww.Component{{Name: Parent, Tick: tick}, {Name: Anchor, Tick: tick}}}
	set := lww.Op{Kind: lww.Set, ID: r.ID, Epoch: lease.Epoch, Components: []lww.Component{encode(InScope, l.Families.Scope(r), tick)}}
	at, placed := l.Position(r)
	if anchor := lease.Cell(Anchor); !placed && anchor != nil {
		at, placed = space.Decode(anchor.Component.Value)
	}
	if placed && lease.Cell(Position) != nil {
		set.Components = append(set.Components, lww.Component{Name: Position, Value: space.Append(nil, at, at.Z != 0), Tick: tick, Streamed: true})
	}
	return []lww.Op{remove, set}
}

// outlived reports whether something hangs from an entity that does not end with its keeper.
func (f *Families) outlived(r *lww.Record) bool {
	for below := range f.Descendants(r) {
		if below.Live().Keeper() != r.Live().Keeper() {
			return true
		}
	}
	return false
}
