package engine

import (
	"context"
	"time"

	"github.com/dunlin/dunlin/test/netsim/internal/loop"
	"github.com/dunlin/dunlin/test/netsim/internal/netmodel"
	"github.com/dunlin/dunlin/test/netsim/internal/observe"
	"github.com/dunlin/dunlin/test/netsim/internal/vnet"
)

// Stage is where the peers' processes run.
type Stage interface {
	// URL is the room that they join.
	URL() string
	// Start starts a process at a site. A stage with real cryptography ignores the seed.
	Start(site int, clock netmodel.Clock, seed [32]byte) Process
	// SetSignal starts or stops the signal server.
	SetSignal(up bool)
	// Change runs f, which changes the network model, while no packet uses it.
	Change(f func())
	// Now is the true time. Any goroutine may ask.
	Now() time.Duration
	// RunUntil runs the loop up to a true time, or until ctx ends.
	RunUntil(ctx context.Context, end time.Duration)
}

// Process is a peer's driver, and the means to crash it.
type Process interface {
	observe.Process
	Kill()
}

// suspender is a process that can also be stopped for a while.
type suspender interface {
	Suspend(freeze bool)
	Resume()
}

// roamer is a process whose address can change.
type roamer interface{ Roam() }

// virtual is the stage in virtual time.
type virtual struct {
	*vnet.Network
	loop *loop.Loop
}

func (v virtual) URL() string        { return "ws://netsim.invalid/room" }
func (v virtual) Change(f func())    { f() }
func (v virtual) Now() time.Duration { return v.loop.Now() }

func (v virtual) Start(site int, clock netmodel.Clock, seed [32]byte) Process {
	return v.Host(site, clock, seed)
}

func (v virtual) RunUntil(ctx context.Context, end time.Duration) {
	for v.loop.RunUntil(v.loop.Now()); v.loop.Now() < end && ctx.Err() == nil; {
		v.loop.RunUntil(min(end, v.loop.Now()+observe.Interval))
	}
}
