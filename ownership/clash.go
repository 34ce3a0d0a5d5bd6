package ownership

import (
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/lww"
)

const clashInterval = 500 * time.Millisecond

// occupied reports whether games see, in a domain, a live entity that player did not make.
func occupied(store *lww.Store, c *charter.Charter, d lww.Domain, player lww.Player) bool {
	for r := range store.Records() {
		if c != nil && r.Live() != nil && r.ID.Maker != player && c.Shown(r.ID.Maker, r.ID.Entity.Domain()) == d {
			return true
		}
	}
	return false
}

// partClashes has the host rename the entities of a player whose ids another has
// too, or may mint. A member that is seated is dealt with then; this is for the
// entities of those who had left before two rooms met.
func (l *Leases) partClashes(now time.Duration) {
	if now < l.clashAt {
		return
	}
	l.clashAt = now + clashInterval
	makers, mixed := map[lww.Domain]lww.Player{}, map[lww.Domain]bool{}
	var suspects []*lww.Record
	for r := range l.store.Records() {
		if r.Live() == nil || r.ID.Entity.Domain() >= lww.PredictedDomain {
			continue
		}
		name, ok := l.charter.Name(r.ID)
		if !ok {
			l.rename(now, r)
			return
		}
		if maker, seen := makers[name.Domain()]; seen && maker != r.ID.Maker {
			mixed[name.Domain()] = true
		}
		makers[name.Domain()], suspects = r.ID.Maker, append(suspects, r)
	}
	if len(mixed) == 0 {
		return
	}
	named := map[lww.Entity]*lww.Record{}
	for _, r := range suspects {
		if name, _ := l.charter.Name(r.ID); mixed[name.Domain()] {
			if first := named[name]; first != nil {
				if owner := l.charter.Owner(name.Domain()); owner != nil && owner.Player == r.ID.Maker || !l.store.Lineage().Stands(first.Live().Traits.Born) {
					r = first
				}
				l.rename(now, r)
				return
			}
			named[name] = r
		}
	}
}

func (l *Leases) rename(now time.Duration, r *lww.Record) {
	if l.room.Rename(now, charter.Mint{Player: r.ID.Maker, Domain: r.ID.Entity.Domain()}) == nil {
		l.Follow(now)
	}
}
