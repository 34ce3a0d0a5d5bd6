package ownership

import (
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// Addressee returns who answers for an entity. A shared one has no holder, so its supervisor does.
func (l *Leases) Addressee(lease *lww.Lease) mesh.ID {
	if lease.Holder == 0 {
		return l.Supervisor(ScopeOf(lease))
	}
	return lease.Holder
}

// GrantRequest hands a live entity, with its parts, to the member that has asked for it, or says why not.
// With neither, the lease has moved or the asker is out of reach, and it should ask again.
func (l *Leases) GrantRequest(now time.Duration, tick clock.Tick, r *lww.Record, asker mesh.ID, approved bool) (refusal string, granted bool) {
	lease := r.Live()
	switch {
	case lease.Traits.Policy != lww.Request:
		return "its policy does not take requests", false
	case !l.Holds(r, tick):
		return "", false
	case asker == l.self:
		return "", true
	case r == l.Scope(""):
		return "the room's own state stays with the host", false
	case lease.Cell(Locked) != nil:
		return "its holder has locked it", false
	case !approved:
		return "its holder said no", false
	case l.Here(asker) == nil:
		return "", false
	case !within(l.Here(asker).Scope, l.Families.Scope(r)):
		return "the asker is not in its scope", false
	}
	l.commitFamilies(now, tick, [][]lww.Op{l.grants(r, asker, tick, true)})
	return "", true
}
