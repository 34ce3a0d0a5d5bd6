package vnet

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/test/netsim/internal/loop"
	"github.com/dunlin/dunlin/test/netsim/internal/netmodel"
)

const ms = time.Millisecond

// caller is the least machine: it links with the one other socket in its room.
type caller struct {
	*Host
	other           string
	log             []string
	binding         []byte
	openedAt        time.Duration
	packets         int
	deadline, woken time.Duration
}

func (c *caller) SocketOpened(time.Duration, string)         { c.log = append(c.log, "opened") }
func (c *caller) SocketGreeted(time.Duration, mesh.Greeting) {}
func (c *caller) SocketNamed(time.Duration, string, string)  {}
func (c *caller) SocketClosed(time.Duration, error, bool)    { c.log = append(c.log, "closed") }
func (c *caller) SocketLeft(time.Duration, string)           { c.log = append(c.log, "left") }
func (c *caller) LinkClosed(time.Duration, mesh.LinkID)      { c.log = append(c.log, "unlinked") }
func (c *caller) Packet(time.Duration, mesh.LinkID, []byte)  { c.packets++ }
func (c *caller) Deadline() time.Duration                    { return c.deadline }
func (c *caller) Advance(now time.Duration)                  { c.woken, c.deadline = now, never }

func (c *caller) SocketJoined(_ time.Duration, id string) {
	c.other = id
	c.Offer(1)
}

func (c *caller) SocketData(_ time.Duration, from string, data []byte) {
	if c.other == "" {
		c.other = from
		c.Answer(1)
	}
	var signal mesh.Signal
	if err := json.Unmarshal(data, &signal); err != nil {
		panic(err)
	}
	c.Apply(1, signal)
}

func (c *caller) LinkSignal(_ time.Duration, _ mesh.LinkID, signal mesh.Signal) {
	data, _ := json.Marshal(signal)
	c.Tell(c.other, data)
}

func (c *caller) LinkOpened(now time.Duration, _ mesh.LinkID, binding []byte, _ int) {
	c.log, c.binding, c.openedAt = append(c.log, "linked"), bytes.Clone(binding), now
}

func pair(seed uint64, c netmodel.Conditions) (n *Network, a, b *caller) {
	n = New(new(loop.Loop), netmodel.New(seed, c), seed)
	start := func(site int) *caller {
		m := &caller{Host: n.Host(site, netmodel.Clock{}, [32]byte{}), deadline: never}
		m.Start(m)
		m.Dial()
		return m
	}
	return n, start(0), start(1)
}

var steady = netmodel.Conditions{MinLatency: 50 * ms, MaxLatency: 50 * ms}

func run(n *Network, d time.Duration) { n.loop.RunUntil(n.loop.Now() + d) }

func wantLog(t *testing.T, c *caller, want ...string) {
	t.Helper()
	if !slices.Equal(c.log, want) {
		t.Errorf("site %d saw %q, want %q", c.site, c.log, want)
	}
}

func TestALinkTakesSignalingAndFourRoundTrips(t *testing.T) {
	n, a, b := pair(1, steady)
	run(n, 2*time.Second)
	// Two round trips to dial, two through the server and back, four to connect.
	if got, want := max(a.openedAt, b.openedAt), 800*ms+2*describeTime; got != want {
		t.Errorf("linked at %v, want %v", got, want)
	}
	if len(a.binding) == 0 || !bytes.Equal(a.binding, b.binding) {
		t.Errorf("bindings are %x and %x, want the same", a.binding, b.binding)
	}
	before := a.BytesSent()
	a.Send(1, make([]byte, 100))
	a.Close(1)
	run(n, time.Second)
	if got := a.BytesSent() - before; b.packets != 1 || got != uint64(100+2*native.overhead) {
		t.Errorf("%d packets arrived for %d bytes", b.packets, got)
	}
	wantLog(t, a, "opened", "linked")
	wantLog(t, b, "opened", "linked", "unlinked")
}

func TestAHandshakeIsSilentAcrossACutAndEndsWhenItHeals(t *testing.T) {
	n, a, b := pair(1, steady)
	n.model.Cut(1, 0)
	run(n, 5*time.Second)
	wantLog(t, a, "opened")
	wantLog(t, b, "opened")
	n.model.Heal()
	run(n, time.Second)
	n.model.Cut(0, 1)
	a.Close(1)
	run(n, time.Minute)
	wantLog(t, b, "opened", "linked")
}

func TestABlockedPairFailsWhenICEGivesUp(t *testing.T) {
	n, a, _ := pair(1, netmodel.Conditions{Blocked: 1})
	run(n, iceTimeout+time.Second)
	wantLog(t, a, "opened", "unlinked")
}

func TestACrashClosesTheSocketButNotTheLink(t *testing.T) {
	n, a, b := pair(1, steady)
	run(n, time.Second)
	a.Kill()
	run(n, time.Second)
	wantLog(t, b, "opened", "linked", "left")
}

func TestLinksOutliveTheServer(t *testing.T) {
	n, a, b := pair(1, steady)
	run(n, time.Second)
	n.SetSignal(false)
	run(n, time.Second)
	a.Dial()
	b.Send(1, []byte{1})
	run(n, time.Second)
	n.SetSignal(true)
	a.Dial()
	run(n, time.Second)
	wantLog(t, a, "opened", "linked", "closed", "closed", "opened")
	if a.packets != 1 {
		t.Errorf("%d packets arrived with the server down, want 1", a.packets)
	}
}

func TestASuspendedProcessGetsWhatTheKernelKept(t *testing.T) {
	for _, tc := range []struct {
		freeze  bool
		packets int
		clock   time.Duration
	}{{false, receiveBuffer, 6 * time.Second}, {true, 0, time.Second}} {
		n, a, b := pair(1, steady)
		run(n, time.Second)
		b.Suspend(tc.freeze)
		for range 1000 {
			a.Send(1, []byte{1})
		}
		run(n, 5*time.Second)
		if b.packets != 0 {
			t.Errorf("a suspended process got %d packets", b.packets)
		}
		b.Resume()
		if b.packets != tc.packets || b.Lock() != tc.clock {
			t.Errorf("freeze %v: resumed with %d packets at %v, want %d at %v", tc.freeze, b.packets, b.Lock(), tc.packets, tc.clock)
		}
	}
}

func TestADeadlineIsMetOnTheHostsOwnClock(t *testing.T) {
	n, a, _ := pair(1, steady)
	a.clock = netmodel.Clock{Origin: time.Hour, Drift: 0.01}
	for _, wait := range []time.Duration{time.Minute, 10100 * ms} {
		a.deadline = a.Lock() + wait
		a.Unlock()
	}
	run(n, 9999*ms)
	if a.woken != 0 {
		t.Fatalf("woken early, at %v", a.woken)
	}
	run(n, 2*ms)
	if late := a.woken - time.Hour - 10100*ms; late < 0 || late > 2 {
		t.Errorf("woken %v late", late)
	}
}

func TestTheTraceHashFollowsTheSeed(t *testing.T) {
	hash := func(seed uint64) uint64 {
		n, _, _ := pair(seed, netmodel.Conditions{MaxLatency: 60 * ms, Jitter: 10 * ms, Loss: 0.2})
		run(n, 5*time.Second)
		return n.TraceHash()
	}
	if first, again, other := hash(1), hash(1), hash(2); first != again || first == other {
		t.Errorf("seeds 1, 1 and 2 gave %x, %x and %x", first, again, other)
	}
}

func TestARememberedSignatureVouchesForNothingElse(t *testing.T) {
	_, a, b := pair(1, steady)
	private := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	key, signature := private.Public().(ed25519.PublicKey), ed25519.Sign(private, []byte("yes"))
	if !a.Verify(key, []byte("yes"), signature) || !b.Verify(key, []byte("yes"), signature) {
		t.Error("a good signature was refused")
	}
	if b.Verify(key, []byte("no"), signature) || b.Verify(key, []byte("yes"), signature[1:]) {
		t.Error("a bad signature was accepted")
	}
}

func TestAPacketAllocatesNothing(t *testing.T) {
	n, a, _ := pair(1, steady)
	run(n, time.Second)
	packet := make([]byte, 200)
	if allocs := testing.AllocsPerRun(100, func() { a.Send(1, packet); run(n, 60*ms) }); allocs != 0 {
		t.Errorf("%v allocations for each packet", allocs)
	}
}

func TestALinkWithABrowserCostsADataChannel(t *testing.T) {
	n, a, _ := pair(1, steady)
	n.model.SetAccess(1, netmodel.Access{Browser: true})
	run(n, time.Second)
	before := a.BytesSent()
	a.Send(1, make([]byte, 100))
	if got := a.BytesSent() - before; got != 245 {
		t.Errorf("100 bytes cost %d, want 245", got)
	}
}

func TestADownlinkPacesWhatArrivesAndDropsTheRest(t *testing.T) {
	n, a, b := pair(1, steady)
	run(n, time.Second)
	n.model.SetAccess(1, netmodel.Access{Downlink: 100_000})
	for range 100 {
		a.Send(1, make([]byte, 1000-native.overhead))
	}
	run(n, 150*ms)
	if b.packets != 10 {
		t.Errorf("%d packets came through in 100 ms, want 10", b.packets)
	}
	run(n, time.Second)
	if b.packets != 26 {
		t.Errorf("%d packets came through in all, want one and a queue of 25", b.packets)
	}
}

func TestANarrowPathDropsOnlyLargePackets(t *testing.T) {
	n, a, b := pair(1, steady)
	n.model.SetAccess(1, netmodel.Access{MTU: 1000})
	run(n, time.Second)
	a.Send(1, make([]byte, 1000-native.headers))
	a.Send(1, make([]byte, 1001-native.headers))
	run(n, time.Second)
	if b.packets != 1 {
		t.Errorf("%d packets arrived, want 1", b.packets)
	}
}

func TestANewAddressSilencesLinksAndThenEndsTheSocket(t *testing.T) {
	n, a, b := pair(1, steady)
	run(n, time.Second)
	a.Roam()
	a.Send(1, []byte{1})
	b.Send(1, []byte{1})
	run(n, time.Second)
	wantLog(t, a, "opened", "linked")
	run(n, keepAliveTimeout)
	wantLog(t, a, "opened", "linked", "closed")
	wantLog(t, b, "opened", "linked", "left")
	if a.packets+b.packets != 0 {
		t.Errorf("%d packets crossed a link to an old address", a.packets+b.packets)
	}
}
