package stream

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/mesh"
)

// A listener that has acknowledged nothing for this long is no longer waited for. It outlasts
// the writer's baselines, so one who takes its place in the list inherits no acknowledgement.
const listenerLife = writerMemory + writerMemory/2

// listenerSet has a bit for each place in a list of listeners.
type listenerSet [mesh.MaxMembers / 64]uint64

func (s *listenerSet) add(i int) { s[i/64] |= 1 << (i % 64) }

func (s *listenerSet) includes(other *listenerSet) bool {
	for i := range s {
		if other[i]&^s[i] != 0 {
			return false
		}
	}
	return true
}

// listeners is the audience of a writer's numbered messages: those who answer them.
type listeners struct{ list []listener }

type listener struct {
	id      mesh.ID
	heardAt time.Duration
}

// heard returns a listener's place. It reports false if there is no room.
func (ls *listeners) heard(now time.Duration, id mesh.ID) (int, bool) {
	i := slices.IndexFunc(ls.list, func(l listener) bool { return l.id == id })
	if i < 0 {
		i = slices.IndexFunc(ls.list, func(l listener) bool { return now-l.heardAt > listenerLife })
	}
	if i < 0 && len(ls.list) < mesh.MaxMembers {
		i = len(ls.list)
		ls.list = append(ls.list, listener{})
	}
	if i >= 0 {
		ls.list[i] = listener{id, now}
	}
	return i, i >= 0
}

func (ls *listeners) present(now time.Duration) (set listenerSet) {
	for i, l := range ls.list {
		if now-l.heardAt <= listenerLife {
			set.add(i)
		}
	}
	return set
}
