// Package live is the real driver. It runs a peer's state machine on the
// monotonic clock, a signaling socket and WebRTC links.
//
// One mutex guards the machine. Each source of input has a goroutine that takes
// it, so relaying goes on whatever the game loop does, and a busy machine
// pushes back on the network instead of growing a queue.
package live

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/dunlin/dunlin/internal/platform/driver"
	"github.com/dunlin/dunlin/internal/platform/rtc"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/signaling"
)

// maxSleep bounds one wait, so that a machine's "never" cannot overflow a timer.
const maxSleep = time.Minute

// ErrStopped is what Wait returns once the driver has stopped.
var ErrStopped = errors.New("the driver has stopped")

// Config holds a driver's settings. The zero value works.
type Config struct {
	// Dialer opens signaling sockets. Nil means [signaling.WebSocket].
	Dialer signaling.Dialer
	// ICEServers are used beside any that the signal server offers.
	ICEServers []signaling.ICEServer
	// Loopback keeps ICE on loopback addresses, with no STUN.
	Loopback bool
	// RelayOnly sends everything through TURN.
	RelayOnly bool
	// ChannelOnly makes a native peer link as a browser does, by data channels.
	ChannelOnly bool
	// Logger gets the causes of failed links, at the debug level. Nil discards them.
	Logger *slog.Logger

	// Net is the pion transport.Net on which links run: a vnet, say, or one that
	// counts bytes. Nil means the machine's own. Signaling does not use it.
	Net rtc.Net
	// Clock is the monotonic clock that the machine sees. It must run at about
	// the true rate. Nil means the time since New.
	Clock func() time.Duration
}

// Driver implements [driver.Driver] on the real network.
type Driver struct {
	config   Config
	endpoint *rtc.Endpoint
	session  *signaling.Session // this peer's stay in its room, which outlasts any one socket
	life     context.Context
	stop     context.CancelFunc
	running  sync.WaitGroup
	wake     chan struct{} // tells the timer loop that the deadline has come nearer

	mu      sync.Mutex
	machine driver.Machine
	alarm   time.Duration // when the timer loop will next look
	changed chan struct{} // closed by the next Unlock; nil unless someone waits
	url     string
	socket  *socket
	offered []signaling.ICEServer // by the latest socket, and kept while the server is down
	links   map[mesh.LinkID]*link
}

var _ driver.Driver = (*Driver)(nil)

// New returns a driver. Nothing runs until Start, and nothing touches the
// network until the machine asks.
func New(config Config) *Driver {
	if config.Dialer == nil {
		config.Dialer = signaling.WebSocket{}
	}
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	if config.Clock == nil {
		origin := time.Now()
		config.Clock = func() time.Duration { return time.Since(origin) }
	}
	d := &Driver{
		config:  config,
		session: signaling.NewSession(config.Dialer),
		endpoint: rtc.New(rtc.Config{
			Loopback: config.Loopback, RelayOnly: config.RelayOnly, ChannelOnly: config.ChannelOnly,
			Net: config.Net, Logger: config.Logger,
		}),
		wake:  make(chan struct{}, 1),
		links: map[mesh.LinkID]*link{},
	}
	d.life, d.stop = context.WithCancel(context.Background())
	return d
}

// Start begins to run the machine.
func (d *Driver) Start(m driver.Machine) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.machine = m
	d.running.Go(d.keepTime)
}

// Lock excludes the driver's own calls into the machine, and returns the time.
func (d *Driver) Lock() time.Duration {
	d.mu.Lock()
	return d.config.Clock()
}

// Unlock ends the exclusion, and takes note of the machine's new deadline.
func (d *Driver) Unlock() {
	if d.changed != nil {
		close(d.changed)
		d.changed = nil
	}
	d.release()
}

// release unlocks without waking those who wait. An overdue alarm counts as
// well as a nearer deadline: a background tab's timers fire once a second at
// best, and there each input has to stand in for them.
func (d *Driver) release() {
	if d.machine != nil && (d.machine.Deadline() < d.alarm || d.alarm <= d.config.Clock()) {
		select {
		case d.wake <- struct{}{}:
		default:
		}
	}
	d.mu.Unlock()
}

// keepTime advances the machine. Inputs leave that to this goroutine, so that
// those which come together are answered in one packet.
func (d *Driver) keepTime() {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-timer.C:
		case <-d.wake:
		case <-d.life.Done():
			return
		}
		now := d.Lock()
		if d.life.Err() == nil && d.machine.Deadline() <= now {
			d.machine.Advance(now)
		}
		d.alarm = min(d.machine.Deadline(), now+maxSleep)
		timer.Reset(d.alarm - d.config.Clock())
		d.Unlock()
	}
}

// Wait blocks until done, which is called inside the lock, returns true. The
// caller must not hold the lock.
func (d *Driver) Wait(ctx context.Context, done func() bool) error {
	for {
		d.mu.Lock()
		finished := done()
		if d.changed == nil {
			d.changed = make(chan struct{})
		}
		changed := d.changed
		d.release()
		if finished {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		case <-d.life.Done():
			return ErrStopped
		}
	}
}

// Stop closes every socket and link, and returns once their goroutines have
// ended. The caller must not hold the lock. The machine gets no more input.
func (d *Driver) Stop() {
	d.mu.Lock()
	d.stop()
	d.socket = nil
	for id := range d.links {
		d.Close(id)
	}
	d.mu.Unlock()
	d.running.Wait()
	d.endpoint.Wait()
}

// Seed returns fresh randomness from the operating system.
func (d *Driver) Seed() (seed [32]byte) {
	_, _ = rand.Read(seed[:]) // it never fails
	return seed
}

// Verify checks an Ed25519 signature. A key of the wrong size fails the check.
func (d *Driver) Verify(key ed25519.PublicKey, message, signature []byte) bool {
	return len(key) == ed25519.PublicKeySize && ed25519.Verify(key, message, signature)
}
