package engine

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/dunlin/dunlin/test/netsim/internal/observe"
	"github.com/dunlin/dunlin/test/netsim/internal/report"
	"github.com/dunlin/dunlin/test/netsim/internal/scenario"
	"github.com/dunlin/dunlin/test/netsim/internal/workload"
)

const (
	progressEvery = 250 * time.Millisecond
	maxLivePeers  = 128
)

// Refuse returns an error that names the first event that an engine cannot do.
func Refuse(s *scenario.Scenario, live bool) error {
	if live && s.MostAtOnce() > maxLivePeers {
		return s.Errorf(&s.Origin, "peers", "the live engine runs at most %d at a time, as they share one machine", maxLivePeers)
	}
	for i := range s.Events {
		switch e := &s.Events[i]; {
		case e.Roam != nil && live:
			return s.Errorf(&e.Origin, "roam", "the live engine cannot do this, as its peers share one address; use the virtual engine")
		case e.Suspend != nil && live:
			return s.Errorf(&e.Origin, "suspend", "the live engine cannot do this, as its peers share one process; use \"stall\", or the virtual engine")
		}
	}
	return nil
}

// Run plays the workload under a scenario. If ctx ends first, it returns ctx's error.
func Run(ctx context.Context, s *scenario.Scenario, options Options) (*report.Report, error) {
	room, err := NewRoom(s, options)
	if err != nil {
		return nil, err
	}
	room.Observer.BuiltIn = true
	if closer, ok := room.stage.(io.Closer); ok {
		defer closer.Close()
	}
	game := workload.New(s, room.Observer)
	if options.Progress != nil {
		room.every(progressEvery, func() { options.Progress(room) })
	}
	room.survive(func() {
		room.Open(func(number int) Cast {
			return Cast{Config: game.Config(number), Forget: true, Game: func(s *observe.Subject) Frame { return game.Player(number, s).Frame }}
		})
		room.RunUntil(ctx, s.Duration)
		game.Stop()
		room.Observer.Mark("the workload stops")
		room.Calm()
		dispute := room.Agree(ctx, game.Dispute)
		game.Conclude(dispute == nil)
		room.Observer.Conclude(dispute, room.Now()-s.Duration)
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return room.Report(), nil
}

// Report ends the observation, and judges the scenario's expectations.
func (r *Room) Report() *report.Report {
	result := r.Observer.Report()
	if v, ok := r.stage.(virtual); ok {
		result.TraceHash = fmt.Sprintf("%016x", v.TraceHash())
	}
	r.Scenario.Expect.Judge(result, r.Now())
	return result
}

// survive turns a panic into a failure, so that it can be replayed and shrunk like any other.
func (r *Room) survive(run func()) {
	defer func() {
		if cause := recover(); cause != nil {
			r.Observer.Fail("panic", report.NoPeer, "%v%s", cause, callers())
		}
	}()
	run()
}

// callers is the panicking stack, without the addresses that would differ from run to run.
func callers() string {
	const own, depth = 3, 24
	var text strings.Builder
	pcs := make([]uintptr, depth)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(own, pcs)])
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); !strings.HasPrefix(frame.Function, "runtime.") {
			fmt.Fprintf(&text, "\n\t%s (%s:%d)", filepath.Base(frame.Function), filepath.Base(frame.File), frame.Line)
		}
	}
	return text.String()
}
