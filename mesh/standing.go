package mesh

import (
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
)

// standing is this peer's place in its room, as far as the choice of links depends on it.
type standing struct {
	// charter is nil until the peer has found a room, which it did at since.
	charter *charter.Charter
	since   time.Duration
	// acting is the peer that should be host now.
	acting ID
	// seated is set once the peer has had a seat, in any room.
	seated  bool
	leaving bool
	// present counts the reachable members, and thin those of them whose uplinks are. Made-up peers count for neither.
	present, thin int
}

// active reports whether the peer is in a room, and staying.
func (s *standing) active() bool { return s.charter != nil && !s.leaving }

// mostlyThin reports whether thin members are too many for the others to stand in for.
func (s *standing) mostlyThin() bool { return 2*s.thin > s.present }

// expelled reports whether the host has put a peer out.
func (s *standing) expelled(p *member) bool {
	return s.charter != nil && s.charter.Expelled(p.id, p.player)
}

// arriving reports whether a peer has yet to be seated.
func (s *standing) arriving(p *member) bool { return s.charter != nil && !s.charter.Present(p.id) }
