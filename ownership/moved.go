package ownership

import (
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/mesh"
)

// These have moved to package delivery, and go from here once their callers have followed.
type Call struct {
	Kind   int
	Entity any
}

const (
	Handled = iota
	Refused
	ForLease
)

func (*Leases) Mail(time.Duration, mesh.ID, []byte) error         { return wire.ErrMalformed }
func (*Leases) Call(time.Duration, *Call)                         {}
func (*Leases) TakeCalls(time.Duration, clock.Tick, bool) []*Call { return nil }
func (*Leases) Decide(time.Duration, clock.Tick, *Call, bool)     {}
func (*Leases) Answer(time.Duration, *Call, int, []byte)          {}
