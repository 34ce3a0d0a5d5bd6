//go:build !js

package rtc

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/pion/transport/v5/vnet"
	"go.uber.org/goleak"

	"github.com/dunlin/dunlin/internal/platform/rtc/natlab"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/signaling"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// end is one end of a link, with what it has reported.
type end struct {
	*Link
	endpoint *Endpoint
	signals  chan mesh.Signal
	bindings chan []byte
	packets  chan []byte
	causes   chan error
	onOpen   func()
	overhead int // set before the binding is sent
}

func (e *end) Signal(s mesh.Signal) { e.signals <- s }
func (e *end) Packet(p []byte)      { offer(e.packets, slices.Clone(p)) }
func (e *end) Closed(cause error)   { e.causes <- cause }
func (e *end) Opened(binding []byte, overhead int) {
	e.overhead = overhead
	if e.onOpen != nil {
		e.onOpen()
	}
	e.bindings <- binding
}

func newEnd(t *testing.T, config Config, offering bool, servers ...signaling.ICEServer) *end {
	e := &end{
		signals: make(chan mesh.Signal, 100), bindings: make(chan []byte, 1),
		packets: make(chan []byte, 1000), causes: make(chan error, 1),
	}
	e.endpoint = New(config)
	e.Link = e.endpoint.start(offering, servers, e)
	t.Cleanup(func() { e.Close(); e.endpoint.Wait() })
	return e
}

func pair(t *testing.T) (a, b *end) {
	return newEnd(t, Config{Loopback: true}, true), newEnd(t, Config{Loopback: true}, false)
}

// onEachCarrier runs a test with settings for each carrier.
func onEachCarrier(t *testing.T, test func(*testing.T, Config)) {
	t.Run("track", func(t *testing.T) { test(t, Config{Loopback: true}) })
	t.Run("channel", func(t *testing.T) { test(t, Config{Loopback: true, ChannelOnly: true}) })
}

func next[T any](t *testing.T, c <-chan T) T {
	t.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(30 * time.Second):
		t.Fatalf("no %T came", *new(T))
		panic("unreachable")
	}
}

func forward(t *testing.T, from, to *end) {
	go func() {
		for {
			select {
			case s := <-from.signals:
				to.Apply(s)
			case <-t.Context().Done():
				return
			}
		}
	}()
}

func connect(t *testing.T, a, b *end) (binding []byte) {
	t.Helper()
	forward(t, a, b)
	forward(t, b, a)
	binding = next(t, a.bindings)
	if other := next(t, b.bindings); len(binding) != 32 || !bytes.Equal(binding, other) {
		t.Fatalf("bindings %x and %x", binding, other)
	}
	return binding
}

func TestEachLinkHasItsOwnBinding(t *testing.T) {
	a, b := pair(t)
	c, d := pair(t)
	if bytes.Equal(connect(t, a, b), connect(t, c, d)) {
		t.Fatal("two links share a binding")
	}
}

func TestTheFirstDatagramArrivesAndOnlyAfterOpened(t *testing.T) {
	onEachCarrier(t, testFirstDatagram)
}

func testFirstDatagram(t *testing.T, config Config) {
	for range 10 {
		a, b := newEnd(t, config, true), newEnd(t, config, false)
		sent := make(chan bool, 1)
		a.onOpen = func() { sent <- a.Send([]byte("first")) }
		b.onOpen = func() {
			if !<-sent || len(b.packets) > 0 {
				t.Error("the send was refused, or a packet came before Opened")
			}
		}
		connect(t, a, b)
		if got := next(t, b.packets); string(got) != "first" {
			t.Fatalf("got %q", got)
		}
	}
}

func TestCandidatesMayComeBeforeTheDescription(t *testing.T) {
	a, b := pair(t)
	// Each end gets its one candidate early, so the link opens only if one is kept.
	for _, way := range [][2]*end{{a, b}, {b, a}} {
		description, candidate := next(t, way[0].signals), next(t, way[0].signals)
		if description.Kind == mesh.Candidate || candidate.Kind != mesh.Candidate {
			t.Fatalf("signals came as kinds %d, %d", description.Kind, candidate.Kind)
		}
		for _, junk := range []string{"null", "{", `{"candidate":""}`, `{"candidate":"a b c d 127.0.0.1"}`} {
			way[1].Apply(mesh.Signal{Kind: mesh.Candidate, Text: junk})
		}
		way[1].Apply(candidate)
		way[1].Apply(description)
		way[1].Apply(description)
	}
	next(t, a.bindings)
	next(t, b.bindings)
}

func TestCandidatesInADescriptionCountTowardsTheLimit(t *testing.T) {
	a, b := pair(t)
	description := next(t, a.signals)
	sockets := make([]net.PacketConn, maxCandidates+1)
	for i := range sockets {
		sockets[i] = silentSocket(t)
		description.Text += fmt.Sprintf("a=candidate:%d 1 udp 1 127.0.0.1 %d typ host\r\n", i, sockets[i].LocalAddr().(*net.UDPAddr).Port)
	}
	b.Apply(description)
	checked := func(socket net.PacketConn, wait time.Duration) bool {
		_ = socket.SetReadDeadline(time.Now().Add(wait))
		_, _, err := socket.ReadFrom(make([]byte, 1500))
		return err == nil
	}
	for range 3 { // rounds of checks
		if !checked(sockets[maxCandidates-1], 30*time.Second) {
			t.Fatal("the last candidate within the limit was not tried")
		}
	}
	if checked(sockets[maxCandidates], 50*time.Millisecond) {
		t.Error("a candidate past the limit was tried")
	}
}

func silentSocket(t *testing.T) net.PacketConn {
	socket, err := net.ListenPacket("udp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = socket.Close() })
	return socket
}

func TestABadICEServerDoesNotSpoilTheLink(t *testing.T) {
	// Loopback ICE contacts no server, so the link is on a virtual network.
	world := natlab.New(t, 0)
	bad := signaling.ICEServer{URLs: []string{"stun:[::1]x", "http://10.0.0.9", "turn:10.0.0.9"}}
	connect(t, newEnd(t, Config{Net: world.Behind(natlab.None)}, true, bad), newEnd(t, Config{Net: world.Behind(natlab.None)}, false))
}

func TestClosingAtAnyStepOfSetUpLeavesNothing(t *testing.T) {
	onEachCarrier(t, testClosingAtAnyStep)
	goleak.VerifyNone(t)
}

func testClosingAtAnyStep(t *testing.T, config Config) {
	for step := range 40 {
		t.Run("", func(t *testing.T) {
			a, b := newEnd(t, config, true), newEnd(t, config, false)
			forward(t, a, b)
			if step%4 > 0 { // otherwise the handshake stalls
				forward(t, b, a)
			}
			time.Sleep(time.Duration(step) * 300 * time.Microsecond)
			a.Close()
			if a.Send([]byte("late")) {
				t.Error("a closed link took a datagram")
			}
		})
	}
}

func TestTheLastDatagramArrivesBeforeTheClose(t *testing.T) { onEachCarrier(t, testLastDatagram) }

func testLastDatagram(t *testing.T, config Config) {
	a, b := newEnd(t, config, true), newEnd(t, config, false)
	connect(t, a, b)
	goodbye := bytes.Repeat([]byte{7}, 1150)
	a.Send(goodbye)
	a.Close()
	_ = next(t, b.causes)
	if len(b.packets) != 1 || !bytes.Equal(<-b.packets, goodbye) {
		t.Error("the goodbye was lost")
	}
	if len(a.causes) > 0 {
		t.Error("the end that closed was told so")
	}
}

func TestABadDescriptionEndsTheLinkWithItsCause(t *testing.T) {
	a, _ := pair(t)
	good := next(t, a.signals)
	for want, signal := range map[string]mesh.Signal{
		"no DTLS fingerprint": {Kind: mesh.Offer, Text: "v=0"},
		"bad description":     {Kind: mesh.Offer, Text: "a=fingerprint:sha-256 00"},
		"conflicting":         {Kind: mesh.Offer, Text: good.Text + "a=fingerprint:sha-256 00\r\n"},
		"same side":           {Kind: mesh.Answer, Text: good.Text},
	} {
		b := newEnd(t, Config{Loopback: true}, false)
		b.Apply(signal)
		if err := next(t, b.causes); !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnOversizeDatagramEndsAChannel(t *testing.T) {
	a, b := newEnd(t, Config{Loopback: true}, true), newEnd(t, Config{Loopback: true, ChannelOnly: true}, false)
	// Raise the limit that b advertises, as a sender that ignores it would.
	b.Apply(next(t, a.signals))
	answer := next(t, b.signals)
	answer.Text = strings.Replace(answer.Text, "max-message-size:4096", "max-message-size:65536", 1)
	a.Apply(answer)
	connect(t, a, b)
	a.Send(make([]byte, maxMessage+1))
	if err := next(t, b.causes); !errors.Is(err, errOversize) {
		t.Fatal(err)
	}
}

func TestAnOutageBacksAChannelUpAndNothingStaleFollowsIt(t *testing.T) {
	world := natlab.New(t, 0)
	var cut atomic.Bool
	world.Filter(func(vnet.Chunk) bool { return !cut.Load() })
	a, b := newEnd(t, Config{Net: world.Behind(natlab.None)}, true), newEnd(t, Config{Net: world.Behind(natlab.None), ChannelOnly: true}, false)
	connect(t, a, b)

	cut.Store(true)
	taken := 0
	for ; a.Send(make([]byte, 1000)); taken += 1000 {
		if taken > maxBuffered {
			t.Fatalf("the link took %d bytes that it could not send", taken)
		}
	}
	time.Sleep(time.Second) // the outage
	cut.Store(false)
	for deadline := time.Now().Add(30 * time.Second); len(b.packets) == 0 && time.Now().Before(deadline); {
		a.Send(bytes.Repeat([]byte{1}, 1000))
		time.Sleep(10 * time.Millisecond)
	}
	if next(t, b.packets)[0] != 1 {
		t.Fatal("a datagram from the outage was delivered")
	}
}

func TestLoopbackContactsNothingElse(t *testing.T) {
	servers := []signaling.ICEServer{{URLs: []string{
		"stun:127.0.0.1:3478", "turn:turn.example:3478", "turn:127.0.0.1:3478?transport=udp",
	}, Username: "u", Credential: "c"}}
	if got := (Config{Loopback: true}).usable(servers); got != nil {
		t.Errorf("loopback uses %v", got)
	}
	want := []signaling.ICEServer{{URLs: servers[0].URLs[2:], Username: "u", Credential: "c"}}
	if diff := cmp.Diff(want, Config{Loopback: true, RelayOnly: true}.usable(servers)); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(servers, Config{}.usable(servers)); diff != "" {
		t.Error(diff)
	}
	outside := `{"candidate":"candidate:1 1 udp 1 203.0.113.1 9 typ host"}`
	if (Config{Loopback: true}).allows(outside) || !(Config{}).allows(outside) {
		t.Error("only loopback should refuse an outside candidate")
	}
}
