package peer

import (
	"slices"

	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/ownership"
)

// sleep says which scopes are asleep. Every peer works that out from who is where, so it costs no traffic.
type sleep struct {
	// room is nil if scopes never sleep.
	room *node.Room
	// empty has the answers so far for that room.
	empty map[string]bool
}

func (s *sleep) watch(room *node.Room) {
	if room != s.room {
		s.room, s.empty = room, map[string]bool{}
	}
}

// sleeps reports whether no member is in a scope, or in one inside it, or watches it.
func (s *sleep) sleeps(scope string) bool {
	empty, known := s.empty[scope]
	if !known {
		empty = !slices.ContainsFunc(s.room.Here, func(m node.Member) bool { return m.Sees(scope) == ownership.Detailed })
		s.empty[scope] = empty
	}
	return empty
}

// asleep reports whether nobody should simulate an entity. A family sleeps with its root.
func (w *world) asleep(e *entity) bool {
	root := w.rootOf(e)
	if root.policy == lww.Proximity && root.cell(ownership.Asleep) != nil {
		return true
	}
	return w.scopes.room != nil && w.scopes.sleeps(w.scopeOf(root))
}

// describePlace fills in what an entity's own cells do not say.
func (w *world) describePlace(e *entity, info *Info) {
	info.Scope, info.Asleep, info.Urgency = w.scopeOf(e), w.asleep(e), urgencyOf(e)
	info.Parent, _ = parentCell.of(e)
}
