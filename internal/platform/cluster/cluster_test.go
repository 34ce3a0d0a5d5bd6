package cluster

import (
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/memberlist"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	// memberlist has no way to cut a probe short. One ends within seconds.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/hashicorp/memberlist.(*Memberlist).probeNode"))
}

// witness is a node that writes down what its handler is told.
type witness struct {
	*Node
	cable *cable

	mu      sync.Mutex
	links   map[string]*Link
	history map[string][]string
}

func (w *witness) note(node, event string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.history[node] = append(w.history[node], event)
}

func (w *witness) Greet(link *Link) {
	w.mu.Lock()
	w.links[link.Name()] = link
	w.mu.Unlock()
	w.note(link.Name(), "greet")
	link.Send([]byte("hello"))
}

func (w *witness) Receive(from string, message []byte) { w.note(from, string(message)) }
func (w *witness) Lost(name string)                    { w.note(name, "lost") }

func (w *witness) linkTo(name string) *Link {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.links[name]
}

// awaits waits until the history of a node ends with want.
func (w *witness) awaits(t *testing.T, node string, want ...string) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(2 * time.Millisecond) {
		w.mu.Lock()
		got := slices.Clone(w.history[node])
		w.mu.Unlock()
		if slices.Equal(got[max(0, len(got)-len(want)):], want) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s heard of %s: %.300s; want it to end %.300s", w.config.Name, node, fmt.Sprint(got), fmt.Sprint(want))
		}
	}
}

// cable stops a node's outgoing traffic while it is cut.
type cable struct {
	memberlist.NodeAwareTransport
	cut atomic.Bool
}

func (c *cable) WriteToAddress(packet []byte, to memberlist.Address) (time.Time, error) {
	if c.cut.Load() {
		return time.Now(), nil
	}
	return c.NodeAwareTransport.WriteToAddress(packet, to)
}

func (c *cable) DialAddressTimeout(to memberlist.Address, timeout time.Duration) (net.Conn, error) {
	if c.cut.Load() {
		return nil, errors.New("the cable is cut")
	}
	return c.NodeAwareTransport.DialAddressTimeout(to, timeout)
}

func launch(t *testing.T, name, secret string, seeds ...*witness) *witness {
	t.Helper()
	config := Config{
		Name: name, Label: "test", Secret: secret, MaxQueue: 1 << 20,
		Bind: netip.MustParseAddrPort("127.0.0.1:0"), ProbeInterval: 250 * time.Millisecond,
	}
	for _, seed := range seeds {
		config.Seeds = append(config.Seeds, seed.Addr().String())
	}
	w := &witness{cable: &cable{}, links: map[string]*Link{}, history: map[string][]string{}}
	var err error
	w.Node, err = start(config, w, func(port memberlist.NodeAwareTransport) memberlist.NodeAwareTransport {
		w.cable.NodeAwareTransport = port
		return w.cable
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(w.Halt)
	return w
}

func pair(t *testing.T) (a, b *witness) {
	t.Helper()
	secret := rand.Text()
	a = launch(t, "a", secret)
	b = launch(t, "b", secret, a)
	if err := b.Join(t.Context()); err != nil {
		t.Fatal(err)
	}
	a.awaits(t, "b", "greet", "hello")
	b.awaits(t, "a", "greet", "hello")
	return a, b
}

func TestMessagesArriveOnceAndInOrder(t *testing.T) {
	t.Parallel()
	a, b := pair(t)
	want := []string{"greet", "hello"}
	for i := range 3000 {
		message := fmt.Sprint(i)
		if i == 1000 {
			message = strings.Repeat("x", 600_000)
		}
		a.linkTo("b").Send([]byte(message))
		want = append(want, message)
	}
	b.awaits(t, "a", want...)
	a.Close()
	b.awaits(t, "a", "2999", "lost")
}

func TestALostMessageIsFollowedByAGreeting(t *testing.T) {
	t.Parallel()
	a, b := pair(t)
	if a.linkTo("b").Send(make([]byte, 2<<20)) {
		t.Error("a message over the limit was queued")
	}
	b.awaits(t, "a", "greet", "hello", "hello")

	link := b.linkTo("a")
	link.delivering.Lock()
	_ = link.inbound.Close()
	link.delivering.Unlock()
	b.awaits(t, "a", "greet", "hello", "hello", "hello")
}

func TestAPartitionHealsWithoutItsSeed(t *testing.T) {
	t.Parallel()
	seed, b := pair(t)
	c := launch(t, "c", seed.config.Secret, seed) // it is left to find the seed by itself
	b.awaits(t, "c", "hello")
	c.awaits(t, "b", "hello")
	seed.Halt()
	b.awaits(t, "a", "lost")
	c.awaits(t, "a", "lost")

	b.cable.cut.Store(true)
	c.cable.cut.Store(true)
	b.awaits(t, "c", "lost")
	c.awaits(t, "b", "lost")
	b.cable.cut.Store(false)
	c.cable.cut.Store(false)
	b.awaits(t, "c", "lost", "greet", "hello")
	c.awaits(t, "b", "lost", "greet", "hello")
}

func TestAnotherSecretGetsNeitherMembershipNorAStream(t *testing.T) {
	t.Parallel()
	a := launch(t, "a", rand.Text())
	stranger := launch(t, "stranger", rand.Text(), a)
	if err := stranger.Join(t.Context()); !errors.Is(err, ErrRejected) {
		t.Errorf("Join: %v, want ErrRejected", err)
	}

	// Each end must check the other, so let the stranger not check at all.
	credulous := stranger.tls.Clone()
	credulous.VerifyConnection = nil
	for _, ends := range [][2]*tls.Config{{credulous, a.tls}, {a.tls, credulous}} {
		near, far := net.Pipe()
		results := make(chan error, 2)
		for _, conn := range []*tls.Conn{tls.Client(near, ends[0]), tls.Server(far, ends[1])} {
			go func() {
				_ = conn.SetWriteDeadline(time.Now().Add(2 * time.Second)) // a pipe has no buffer for an alert
				results <- conn.HandshakeContext(t.Context())
			}()
		}
		first := <-results
		if first != nil {
			_ = near.Close()
		}
		if err := errors.Join(first, <-results); err == nil || !strings.Contains(err.Error(), "different secret") {
			t.Errorf("handshake: %v", err)
		}
	}
}

func TestANewNodeTakesItsShareOfHomesAndMovesNoOthers(t *testing.T) {
	moved := 0
	for i := range 4000 {
		key := fmt.Sprint(i)
		before := Home(key, "a", slices.Values([]string{"b", "c"}))
		after := Home(key, "c", slices.Values([]string{"d", "b", "a"}))
		if after == "d" {
			moved++
		} else if after != before {
			t.Fatalf("%s moved from %s to %s", key, before, after)
		}
	}
	if moved < 900 || moved > 1100 {
		t.Errorf("%d of 4000 keys moved to the fourth node", moved)
	}
}

func TestAFailedStartDoesNotWaitOnAStrayPacket(t *testing.T) {
	config := Config{Name: "a", Label: strings.Repeat("x", memberlist.LabelMaxSize+1), Bind: netip.MustParseAddrPort("127.0.0.1:0")}
	_, err := start(config, nil, func(port memberlist.NodeAwareTransport) memberlist.NodeAwareTransport {
		// The others go on probing the address of a node that is restarting.
		self := fmt.Sprint("127.0.0.1:", port.(*sharedPort).GetAutoBindPort())
		for range 2 {
			_, _ = port.WriteTo([]byte("probe"), self)
		}
		<-port.PacketCh()
		time.Sleep(10 * time.Millisecond) // for the second to be read
		return port
	})
	if err == nil {
		t.Error("it started")
	}
}

func TestAnAddressThatOthersCannotUseIsNeverAdvertised(t *testing.T) {
	if got := bindAddress(netip.IPv6Unspecified()); got != "0.0.0.0" {
		t.Errorf("memberlist would advertise %s", got)
	}
	for want, config := range map[string]Config{
		"give the host": {Advertise: netip.MustParseAddrPort("0.0.0.0:0")},
		"zone":          {Bind: netip.MustParseAddrPort("[::1%lo]:0")},
	} {
		if err := config.check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
