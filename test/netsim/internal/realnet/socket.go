//go:build !js

package realnet

import (
	"bytes"
	"net"
	"sync"
	"time"

	"github.com/pion/transport/v5"

	"github.com/dunlin/dunlin/test/netsim/internal/loop"
)

// udpOverhead is an IPv4 and a UDP header.
const udpOverhead = 28

// impairedNet hands out sockets that send through the network model.
type impairedNet struct {
	transport.Net
	process *process
}

func (n *impairedNet) ListenUDP(network string, address *net.UDPAddr) (transport.UDPConn, error) {
	conn, err := n.Net.ListenUDP(network, address)
	if err != nil {
		return nil, err
	}
	s := &socket{UDPConn: conn, process: n.process}
	if local, ok := conn.LocalAddr().(*net.UDPAddr); ok {
		s.port = local.AddrPort().Port()
	}
	stage := n.process.stage
	stage.Change(func() { stage.ports[s.port] = n.process.site })
	return s, nil
}

// socket is a UDP socket as ICE uses one: it sends with WriteTo alone.
type socket struct {
	transport.UDPConn
	process *process
	port    uint16
	last    time.Duration // when its last datagram is due; under the stage's lock
}

// WriteTo sends only to the stage's own sites. Anything else, such as an
// address behind a NAT, is unroutable.
func (s *socket) WriteTo(data []byte, to net.Addr) (int, error) {
	p, stage := s.process, s.process.stage
	address, ok := to.(*net.UDPAddr)
	if !ok || p.killed.Load() {
		return len(data), nil
	}
	size := len(data) + udpOverhead
	stage.mu.Lock()
	defer stage.mu.Unlock()
	site, routable := stage.siteAt(address.AddrPort())
	if !routable {
		p.sent.Add(uint64(size))
		return len(data), nil
	}
	fate := stage.model.Send(stage.Now(), p.site, site, size)
	if fate.Sent {
		p.sent.Add(uint64(size))
	}
	if !stage.model.Fits(p.site, site, size) {
		return len(data), nil
	}
	kept := bytes.Clone(data)
	for _, at := range fate.At[:fate.Copies] {
		s.last = max(s.last, at)
		stage.wire.at(at, func() { s.arrive(at, site, kept, to) })
	}
	return len(data), nil
}

// arrive takes a datagram that has crossed the network through its site's downlink.
func (s *socket) arrive(at time.Duration, site int, data []byte, to net.Addr) {
	stage := s.process.stage
	var through time.Duration
	var queued bool
	stage.Change(func() {
		through, queued = stage.model.Receive(at, site, len(data)+udpOverhead)
		s.last = max(s.last, through)
	})
	write := func() { _, _ = s.UDPConn.WriteTo(data, to) } // a failed write is one more loss
	switch {
	case !queued:
	case through > at:
		stage.wire.at(through, write)
	default:
		write()
	}
}

// SetDeadline leaves writes alone: those that are delayed have already been sent.
func (s *socket) SetDeadline(t time.Time) error { return s.SetReadDeadline(t) }

// Close ends reading at once, and frees the port when the last datagram has gone.
func (s *socket) Close() error {
	stage := s.process.stage
	stage.Change(func() {
		delete(stage.ports, s.port)
		stage.wire.at(s.last, func() { _ = s.UDPConn.Close() }) // nobody is left to tell
	})
	return s.SetReadDeadline(time.Unix(0, 1))
}

// delayLine calls functions at their times, in order, on a goroutine of its own.
type delayLine struct {
	now     func() time.Duration
	wake    chan struct{}
	running sync.WaitGroup

	mu      sync.Mutex
	queue   loop.Loop
	due     []func()
	closing bool
}

func newDelayLine(now func() time.Duration) *delayLine {
	d := &delayLine{now: now, wake: make(chan struct{}, 1)}
	d.running.Go(d.run)
	return d
}

func (d *delayLine) at(at time.Duration, f func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if next, ok := d.queue.Next(); !ok || at < next {
		d.nudge()
	}
	d.queue.At(at, loop.Func(func() { d.due = append(d.due, f) }))
}

func (d *delayLine) nudge() {
	select {
	case d.wake <- struct{}{}:
	default:
	}
}

func (d *delayLine) run() {
	const idle = time.Hour
	timer := time.NewTimer(idle)
	defer timer.Stop()
	for closing := false; !closing; {
		select {
		case <-timer.C:
		case <-d.wake:
		}
		d.mu.Lock()
		now := d.now()
		if closing = d.closing; closing {
			now += idle
		}
		d.due = d.due[:0]
		d.queue.RunUntil(now)
		if next, ok := d.queue.Next(); ok {
			timer.Reset(next - now)
		}
		d.mu.Unlock()
		for _, f := range d.due {
			f()
		}
	}
}

// close calls all that is left at once.
func (d *delayLine) close() {
	d.mu.Lock()
	d.closing = true
	d.mu.Unlock()
	d.nudge()
	d.running.Wait()
}
