package ownership

import (
	"errors"

	"github.com/dunlin/dunlin/gossip"
	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/lww"
)

// A peer asks for another domain when it has this many ids left.
const idReserve = 2 * gossip.MaxEntities

// ErrNoIDs reports a domain that has run out before the host has granted another.
var ErrNoIDs = errors.New("out of entity ids until the host grants another domain")

// minter hands out the ids of this peer's domain.
type minter struct {
	player lww.Player
	next   lww.Entity
}

// sit moves on to a seat's domain and its first counter, unless it is there already.
func (m *minter) sit(s *charter.Seat) {
	if m.next == 0 || m.next.Domain() != s.Domain || m.next.Counter() < s.First {
		m.next = lww.MakeEntity(s.Domain, max(s.First, 1))
	}
}

func (m *minter) runningOut() bool { return m.next.Counter() > lww.MaxCounter-idReserve }

func (m *minter) mint() (lww.ID, error) {
	if m.next.Counter() == lww.MaxCounter {
		return lww.ID{}, ErrNoIDs
	}
	m.next++
	return lww.ID{Maker: m.player, Entity: m.next - 1}, nil
}

// skip moves past an id of this player's that it did not mint, as in a loaded
// world. What others spawn in this domain is renamed, and uses up none of it.
func (m *minter) skip(id lww.ID) {
	if d := m.next.Domain(); id.Maker == m.player && m.next != 0 && id.Entity.Domain() == d && id.Entity >= m.next {
		m.next = lww.MakeEntity(d, min(id.Entity.Counter()+1, lww.MaxCounter))
	}
}
