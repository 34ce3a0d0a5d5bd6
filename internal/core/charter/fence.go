package charter

import (
	"maps"
	"time"

	"github.com/dunlin/dunlin/lww"
)

// fenceLife outlasts the poll, and the time that its term takes to arrive.
const fenceLife = pollTimeout + 3*time.Second

// fence is a member's promise to the host that polled it: to take up no grant
// that it did not report, and to treat the lost as absent even if they return.
// Otherwise it could be writing an entity that the host has seized for another.
type fence struct {
	by ID
	// reported has what the member said of each lost peer's log.
	reported map[ID]uint64
	// It lasts until the term that the poll was for, or a timeout if that never comes.
	term  uint32
	until time.Duration
}

func (f *fence) raise(now time.Duration, by ID, term uint32, reported map[ID]uint64) {
	if by != f.by {
		maps.Copy(reported, f.reported) // The host that polled before may yet open its term.
	}
	*f = fence{by: by, reported: reported, term: term, until: now + fenceLife}
}

func (f *fence) release(by ID) {
	if by == f.by {
		*f = fence{}
	}
}

func (f *fence) lift(settled lww.Term) {
	if settled.Number >= f.term {
		*f = fence{}
	}
}

// expire drops a fence whose time is up, and reports whether there was one.
func (f *fence) expire(now time.Duration) bool {
	if f.by == 0 || now < f.until {
		return false
	}
	*f = fence{}
	return true
}

// Fenced reports whether this peer has promised not to take up a grant.
func (m *Machine) Fenced(grant lww.Stamp) bool {
	seq, reported := m.fence.reported[grant.Author]
	return reported && grant.Seq > seq
}

// Here reports whether a member can be dealt with: it is present under the settled charter, reachable, and not
// being polled about. Two peers that each find the other here agree on every holder, so far as their logs go.
func (m *Machine) Here(id ID) bool {
	_, polled := m.fence.reported[id]
	settled := m.catchUp.settled
	return id == m.cfg.Self || !polled && settled != nil && settled.Present(id) && m.peers.reachable(id)
}
