//go:build !js

// Package realnet is the live engine's stage: real pion peers and a real signal
// server in one process, in real time. The network model is applied to each UDP
// datagram as it leaves its socket, and bytes are counted there too.
//
// Peers run on loopback. If any is behind a strict NAT, all run on pion's
// virtual network instead, which has real address translation.
package realnet

import (
	"context"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pion/transport/v5"
	"github.com/pion/transport/v5/stdnet"

	"github.com/dunlin/dunlin/internal/platform/live"
	"github.com/dunlin/dunlin/test/netsim/internal/engine"
	"github.com/dunlin/dunlin/test/netsim/internal/loop"
	"github.com/dunlin/dunlin/test/netsim/internal/netmodel"
	"github.com/dunlin/dunlin/test/netsim/internal/vnet"
)

// Stage implements [engine.Stage].
type Stage struct {
	loop      *loop.Loop
	origin    time.Time
	signal    *signalServer
	loopback  transport.Net
	internet  *internet // nil on loopback
	processes []*process
	stopping  sync.WaitGroup
	wire      *delayLine

	mu    sync.Mutex
	model *netmodel.Model
	ports map[uint16]int // the site behind each loopback port
}

// New returns a stage for so many sites, with its signal server up.
func New(l *loop.Loop, model *netmodel.Model, sites int) (s *Stage, err error) {
	s = &Stage{loop: l, model: model, origin: time.Now(), ports: map[uint16]int{}}
	strict, anyStrict := make([]bool, sites), false
	for site := range strict { // this also places every site, before packets could race to
		strict[site] = model.Access(site).StrictNAT
		anyStrict = anyStrict || strict[site]
	}
	if s.signal, err = newSignalServer(); err != nil {
		return nil, err
	}
	if anyStrict {
		s.internet, err = newInternet(strict)
	} else {
		s.loopback, err = stdnet.NewNet()
	}
	if err != nil {
		s.signal.close()
		return nil, err
	}
	s.wire = newDelayLine(s.Now)
	return s, nil
}

// URL implements [engine.Stage].
func (s *Stage) URL() string { return s.signal.url }

// Now implements [engine.Stage].
func (s *Stage) Now() time.Duration { return time.Since(s.origin) }

// SetSignal implements [engine.Stage].
func (s *Stage) SetSignal(up bool) { s.signal.set(up) }

// Change implements [engine.Stage].
func (s *Stage) Change(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// RunUntil implements [engine.Stage].
func (s *Stage) RunUntil(ctx context.Context, end time.Duration) {
	for now := s.Now(); ctx.Err() == nil; now = s.Now() {
		next, ok := s.loop.Next()
		if !ok || next > end {
			if next = end; now >= end {
				return
			}
		}
		time.Sleep(next - now) // the observer's tick keeps this short
		s.loop.Step(s.Now())
	}
}

// Start implements [engine.Stage].
func (s *Stage) Start(site int, clock netmodel.Clock, _ [32]byte) engine.Process {
	p := &process{stage: s, site: site}
	under := s.loopback
	if s.internet != nil {
		under = s.internet.nets[site]
	}
	p.Driver = live.New(live.Config{
		Loopback:    s.internet == nil,
		ChannelOnly: s.model.Access(site).Browser,
		Net:         &impairedNet{under, p},
		Clock:       func() time.Duration { return clock.Read(s.Now()) },
	})
	s.processes = append(slices.DeleteFunc(s.processes, func(p *process) bool { return p.stopped }), p)
	return p
}

// Close ends every peer and the server, and waits for their goroutines.
func (s *Stage) Close() error {
	for _, p := range s.processes {
		p.Kill()
	}
	s.stopping.Wait()
	s.wire.close()
	s.signal.close()
	if s.internet != nil {
		return s.internet.router.Stop()
	}
	return nil
}

// siteAt returns the site that an address reaches. The caller holds the lock.
func (s *Stage) siteAt(to netip.AddrPort) (site int, ok bool) {
	if s.internet != nil {
		site, ok = s.internet.sites[to.Addr().Unmap()]
	} else {
		site, ok = s.ports[to.Port()]
	}
	return site, ok
}

// process is the real driver, with its upload counted.
type process struct {
	*live.Driver
	stage   *Stage
	site    int
	sent    atomic.Uint64
	killed  atomic.Bool
	stopped bool
}

func (p *process) BytesSent() uint64 { return p.sent.Load() }

func (p *process) Tell(socket string, data []byte) {
	p.sent.Add(uint64(len(data) + vnet.FrameOverhead))
	p.Driver.Tell(socket, data)
}

// Stop does not wait, as the other peers' frames share the caller's goroutine.
func (p *process) Stop() {
	if !p.stopped {
		p.stopped = true
		p.stage.stopping.Go(p.Driver.Stop)
	}
}

// Kill silences the sockets first, so that nobody hears the links close.
func (p *process) Kill() {
	if !p.stopped {
		p.killed.Store(true)
		p.Stop()
	}
}
