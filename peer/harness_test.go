package peer_test

import (
	"crypto/ed25519"
	"encoding/binary"
	"errors"
	"flag"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim"
)

var (
	health  = peer.NewComponent[int]("health")
	label   = peer.NewComponent[string]("label")
	heading = peer.NewComponent[float64]("heading", peer.Streamed)
	target  = peer.NewComponent[peer.Entity]("target")
)

// The networks that tests run on.
const (
	steady = "network: {latency: 30ms}"
	rough  = "{network: {latency: 10ms..60ms, jitter: 20ms, loss: 5%, duplicate: 2%}, clocks: {offset: 10s, drift: 100ppm}}"
)

// room is a simulated room whose players remember their events.
type room struct {
	*netsim.Sim
	t *testing.T
}

type player struct {
	*peer.Peer
	machine *netsim.Player
	// frame, if set, runs after each Update.
	frame  func()
	events []peer.Event
}

var traced = flag.Bool("trace-rooms", false, "tell what happens in each simulated room")

func newRoom(t *testing.T, settings string) room {
	r := room{netsim.New(t, settings), t}
	if *traced {
		r.Trace(netsim.Trace{Out: t.Output()})
	}
	return r
}

// trio returns a steady room of three, of which the first is the host.
func trio(t *testing.T, cfg peer.Config) (r room, a, b, c *player) {
	t.Helper()
	r = newRoom(t, steady)
	return r, r.join(cfg), r.join(cfg), r.join(cfg)
}

func (r room) join(cfg peer.Config) *player {
	r.t.Helper()
	p := &player{}
	p.machine = r.Join(cfg, p.play)
	return p
}

func (p *player) play(on *peer.Peer, events []peer.Event) {
	p.Peer = on
	for _, e := range events {
		e.Components, e.Removed = slices.Clone(e.Components), slices.Clone(e.Removed)
		p.events = append(p.events, e)
	}
	if p.frame != nil {
		p.frame()
	}
}

// refusal starts a peer that the room should turn away, and returns why it did.
func (r room) refusal(cfg peer.Config) error {
	r.t.Helper()
	machine := r.Start(cfg, nil)
	r.soon(func() bool { return machine.Err() != nil || machine.Ready() })
	return machine.Err()
}

func (r room) soon(done func() bool) {
	r.t.Helper()
	r.Until(15*time.Second, done)
}

// spawn makes an entity, and waits until every peer has it.
func (r room) spawn(p *player, opts ...peer.SpawnOption) peer.Entity {
	r.t.Helper()
	e, err := p.Spawn(opts...)
	must(r.t, err)
	r.soon(func() bool { return r.all(func(p *peer.Peer) bool { return exists(p, e) }) })
	return e
}

func (r room) avatar(p *player, x float64) peer.Entity {
	r.t.Helper()
	return r.spawn(p, peer.Kind("avatar"), peer.Focus, peer.At(x, 0))
}

func (r room) all(holds func(*peer.Peer) bool) bool {
	return !slices.ContainsFunc(r.Peers(), func(p *peer.Peer) bool { return !holds(p) })
}

// await runs until a call has ended, and returns its error.
func (r room) await(call *peer.Call) error {
	r.t.Helper()
	r.soon(call.Done)
	return call.Err()
}

// passes runs until p holds e, and every peer knows it.
func (r room) passes(e peer.Entity, to *player) {
	r.t.Helper()
	r.soon(func() bool {
		return to.Holds(e) && r.all(func(p *peer.Peer) bool { return info(p, e).Holder == to.Domain() })
	})
}

// enter moves a player into a scope, and waits until it is told so.
func (r room) enter(p *player, scope string) {
	r.t.Helper()
	before := len(p.saw(peer.Entered))
	must(r.t, p.Enter(scope))
	r.soon(func() bool { return len(p.saw(peer.Entered)) > before })
}

// saw returns the remembered events of some kinds.
func (p *player) saw(kinds ...peer.EventKind) []peer.Event {
	return slices.DeleteFunc(slices.Clone(p.events), func(e peer.Event) bool { return !slices.Contains(kinds, e.Kind) })
}

// joined and left return the events that others get for a player.
func (p *player) joined() peer.Event {
	return peer.Event{Kind: peer.Joined, Domain: p.Domain(), Member: p.asMember()}
}

func (p *player) left(why peer.Departure) peer.Event {
	return peer.Event{Kind: peer.Left, Domain: p.Domain(), Member: p.asMember(), Departure: why}
}

func (p *player) asMember() *peer.Member {
	m, _ := p.Member(p.Domain())
	return &m
}

// story returns the kinds of the remembered events about an entity, apart from Changed.
func (p *player) story(id peer.Entity) (kinds []string) {
	for _, e := range p.events {
		if e.Entity == id && e.Kind != peer.Changed {
			kinds = append(kinds, e.Kind.String())
		}
	}
	return kinds
}

func forgetEvents(players ...*player) {
	for _, p := range players {
		p.events = nil
	}
}

func machines(players ...*player) (side []*netsim.Player) {
	for _, p := range players {
		side = append(side, p.machine)
	}
	return side
}

// everywhere checks a component's value on every live peer.
func everywhere[T any](r room, c peer.Component[T], e peer.Entity, want T) {
	r.t.Helper()
	for _, p := range r.Peers() {
		if got, ok := c.Get(p, e); !ok || !cmp.Equal(got, want) {
			r.t.Errorf("domain %d has %q of %v = %v (present: %t), want %v", p.Domain(), c.Name(), e, got, ok, want)
		}
	}
}

func get[T any](c peer.Component[T], p *player, e peer.Entity) T {
	v, _ := c.Get(p.Peer, e)
	return v
}

func info(p *peer.Peer, e peer.Entity) peer.Info {
	i, _ := p.Info(e)
	return i
}

func exists(p *peer.Peer, e peer.Entity) bool {
	_, ok := p.Info(e)
	return ok
}

func ofKind(p *peer.Peer, kind string) []peer.Entity {
	return slices.DeleteFunc(slices.Collect(p.Entities()), func(e peer.Entity) bool { return info(p, e).Kind != kind })
}

func key(n uint64) ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(binary.BigEndian.AppendUint64(make([]byte, ed25519.SeedSize-8), n))
}

func offline(t *testing.T, cfg peer.Config) *peer.Peer {
	t.Helper()
	p, err := peer.Offline(cfg)
	must(t, err)
	t.Cleanup(func() { must(t, p.Close()) })
	return p
}

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func fails(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func second[T any](_ T, err error) error { return err }
