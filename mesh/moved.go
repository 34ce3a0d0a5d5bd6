package mesh

import (
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/lww"
)

// These have moved to package charter, and go from here once their callers have followed.
var (
	ErrRoomFull    = charter.ErrRoomFull
	ErrKicked      = charter.ErrKicked
	ErrReplaced    = charter.ErrReplaced
	ErrNoAuthority = charter.ErrNoAuthority
	ErrNotHost     = charter.ErrNotHost
	ErrNoMember    = charter.ErrNoMember
)

func (m *Mesh) Kick(now time.Duration, id ID, ban bool) error { return m.room.Kick(now, id, ban) }
func (m *Mesh) PassHost(now time.Duration, to ID) error       { return m.room.PassHost(now, to) }
func (m *Mesh) NextTerm() lww.Term                            { return m.room.NextTerm() }
func (m *Mesh) OpenTerm(now time.Duration, _ func(ID) uint64) { m.room.OpenTerm(now) }
