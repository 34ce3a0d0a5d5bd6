package vnet

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/platform/driver"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/test/netsim/internal/netmodel"
)

// receiveBuffer is how many datagrams the kernel keeps for a suspended process.
const receiveBuffer = 256

const never = time.Duration(math.MaxInt64)

var errCannotBlock = errors.New("a peer in virtual time cannot block; run the simulation instead")

// Host is one process at a site of the network.
type Host struct {
	net     *Network
	site    int
	clock   netmodel.Clock
	seed    [32]byte
	machine driver.Machine
	url     string
	socket  *socket
	ends    map[mesh.LinkID]*end
	sent    uint64
	address int // counts its changes of address

	alarm time.Duration // the true time of the earliest wake-up in the loop
	dead  bool

	suspended bool
	frozen    bool          // the clock stopped with the process
	frozenAt  time.Duration // its reading then
	backlog   []func()      // inputs that wait for the process to resume
	buffered  int           // how many of them are datagrams
}

var _ driver.Driver = (*Host)(nil)

// Host starts a process at a site.
func (n *Network) Host(site int, clock netmodel.Clock, seed [32]byte) *Host {
	return &Host{net: n, site: site, clock: clock, seed: seed, ends: map[mesh.LinkID]*end{}, alarm: never}
}

// BytesSent is all that has left this host, headers and signaling included.
func (h *Host) BytesSent() uint64 { return h.sent }

// Start implements [driver.Driver].
func (h *Host) Start(m driver.Machine) {
	h.machine = m
	h.net.loop.After(0, func() { h.input(func(time.Duration) {}) })
}

// Target implements [driver.Driver]. Hosts with the same URL share a room.
func (h *Host) Target(url string) { h.url = url }

// Lock implements [driver.Driver]. With one goroutine there is nothing to exclude.
func (h *Host) Lock() time.Duration { return h.now() }

// Unlock implements [driver.Driver].
func (h *Host) Unlock() { h.arm() }

// Wait implements [driver.Driver].
func (h *Host) Wait(_ context.Context, done func() bool) error {
	if done() {
		return nil
	}
	return errCannotBlock
}

// Seed implements [driver.Driver].
func (h *Host) Seed() [32]byte { return h.seed }

// Verify implements [driver.Driver].
func (h *Host) Verify(key ed25519.PublicKey, message, signature []byte) bool {
	return h.net.verify(key, message, signature)
}

// Stop implements [driver.Driver].
func (h *Host) Stop() {
	for _, link := range slices.Sorted(maps.Keys(h.ends)) {
		h.Close(link)
	}
	h.Kill()
}

// Kill ends the process. The kernel closes its socket; its links just go silent.
func (h *Host) Kill() {
	h.dead, h.backlog, h.machine = true, nil, nil // timers may hold the host for an hour
	h.hangUp()
	for _, e := range h.ends {
		e.forget()
	}
}

// Roam gives the host a new address, as a phone gets on leaving Wi-Fi. Nothing
// tells it so: its links go silent for good, and its socket until a keep-alive fails.
func (h *Host) Roam() {
	h.address++
	if h.socket != nil {
		h.socket.strand()
	}
}

// Suspend stops the process. Its clock runs on and the kernel keeps some
// packets for it, as under SIGSTOP, unless freeze is set: then the whole machine
// sleeps, clock and network card too.
func (h *Host) Suspend(freeze bool) {
	if !h.suspended {
		h.suspended, h.frozen, h.frozenAt = true, freeze, h.now()
	}
}

// Resume continues a suspended process.
func (h *Host) Resume() {
	if !h.suspended || h.dead {
		return
	}
	if h.frozen {
		h.clock.Origin -= h.clock.Read(h.net.loop.Now()) - h.frozenAt
	}
	backlog := h.backlog
	h.suspended, h.frozen, h.backlog, h.buffered = false, false, nil, 0
	// In a real process the timer races with the sockets.
	if h.net.rand.IntN(2) == 0 {
		h.advance()
	}
	for _, deliver := range backlog {
		deliver()
	}
	h.arm()
}

func (h *Host) now() time.Duration {
	if h.frozen {
		return h.frozenAt
	}
	return h.clock.Read(h.net.loop.Now())
}

func (h *Host) running() bool { return !h.dead && !h.suspended }

// input calls into the machine, now or as soon as the process resumes.
func (h *Host) input(call func(now time.Duration)) {
	switch {
	case h.dead:
	case h.suspended:
		h.backlog = append(h.backlog, func() { h.input(call) })
	default:
		call(h.now())
		h.arm()
	}
}

// arm makes sure of a wake-up by the machine's deadline. One that turns out to
// be early is cheaper to sleep through than to cancel.
func (h *Host) arm() {
	if h.machine == nil || !h.running() {
		return
	}
	deadline := h.machine.Deadline()
	if h.alarm != never && deadline >= h.clock.Read(h.alarm) {
		return
	}
	if at := h.clock.When(h.net.loop.Now(), deadline); at < h.alarm {
		h.alarm = at
		h.net.loop.At(at, (*wakeUp)(h))
	}
}

func (h *Host) advance() {
	now := h.now()
	if h.machine.Deadline() > now {
		return
	}
	if h.machine.Advance(now); h.dead {
		return
	}
	if deadline := h.machine.Deadline(); deadline <= now {
		panic(fmt.Sprintf("peer %d would spin: Advance(%v) left its deadline at %v", h.site, now, deadline))
	}
}

type wakeUp Host

func (w *wakeUp) Fire() {
	h := (*Host)(w)
	if h.alarm != h.net.loop.Now() {
		return // an earlier wake-up took its place
	}
	h.alarm = never
	if h.running() {
		h.advance()
		h.arm()
	}
}
