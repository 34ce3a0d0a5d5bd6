package peer_test

import (
	"bytes"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

func TestAnEntitysLifeReachesTheOthersAsEvents(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{})
	forgetEvents(a, b)
	wolf := r.spawn(a, peer.Kind("wolf"), health.With(100), label.With("grey"))
	must(t, health.Set(a.Peer, wolf, 70), label.Remove(a.Peer, wolf))
	equal(t, "the writer's own view", get(health, a, wolf), 70)
	written := a.Tick()
	r.Settle()
	equal(t, "info", info(b.Peer, wolf), peer.Info{
		Kind: "wolf", Policy: peer.Pinned, Spawner: a.Domain(), Player: a.Player(), Holder: a.Domain(), Changed: written, DestroyOnLeave: true,
	})
	equal(t, "the writer authors it", info(a.Peer, wolf).Held, true)
	must(t, a.Despawn(wolf))
	r.Settle()
	equal(t, "the writer's events", a.events, nil)
	equal(t, "the other's events", b.events, []peer.Event{
		{Kind: peer.Spawned, Entity: wolf, Components: []string{"health", "label"}},
		{Kind: peer.Changed, Entity: wolf, Components: []string{"health"}, Removed: []string{"label"}},
		{Kind: peer.Despawned, Entity: wolf},
	})
}

func TestAWriteThatIsNotAllowedFailsAndChangesNothing(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{})
	e := r.spawn(a, health.With(1), peer.At(0, 0))
	fails(t, "set another's", health.Set(b.Peer, e, 2), peer.ErrNotHolder)
	fails(t, "remove another's", health.Remove(b.Peer, e), peer.ErrNotHolder)
	fails(t, "despawn another's", b.Despawn(e), peer.ErrNotHolder)
	fails(t, "no such entity", health.Set(a.Peer, e+1, 2), peer.ErrNoEntity)
	fails(t, "not a number", peer.Position.Set(a.Peer, e, peer.Vec{X: math.NaN()}), peer.ErrInvalid)
	fails(t, "one coordinate", peer.Coordinates.Set(a.Peer, e, []float64{1}), peer.ErrInvalid)
	fails(t, "not CBOR", peer.NewComponent[peer.Raw]("health").Set(a.Peer, e, peer.Raw{0x82, 1}), peer.ErrInvalid)
	fails(t, "no encoding", peer.NewComponent[func()]("health").Set(a.Peer, e, func() {}), peer.ErrInvalid)
	for _, name := range []string{"", "\x01p", "\xff", strings.Repeat("n", 65)} {
		fails(t, "bad name", peer.NewComponent[int](name).Set(a.Peer, e, 2), peer.ErrInvalid)
	}
	fails(t, "an undeclared component", peer.Component[int]{}.Set(a.Peer, e, 2), peer.ErrInvalid)
	fails(t, "half a spawn", second(a.Spawn(health.With(2), peer.At(math.Inf(1), 0))), peer.ErrInvalid)
	r.Settle()
	everywhere(r, health, e, 1)
	equal(t, "entities", slices.Collect(b.Entities()), []peer.Entity{e})
}

func TestTheWorldChangesOnlyInUpdate(t *testing.T) {
	r, a, b, c := trio(t, peer.Config{})
	e := r.spawn(a, health.With(1))
	b.machine.Stall(5 * time.Second)
	must(t, health.Set(a.Peer, e, 2))
	r.Run(time.Second)
	equal(t, "on the stalled and the running peer", []int{get(health, b, e), get(health, c, e)}, []int{1, 2})
	equal(t, "in the stalled peer's node", b.Inspect().Entities[0].Components["health"], peer.Raw{2})
}

func TestChangesHasFirstValuesForALateJoiner(t *testing.T) {
	r := newRoom(t, rough)
	a := r.join(peer.Config{})
	one, two := r.spawn(a, health.With(1)), r.spawn(a, health.With(2))
	r.spawn(a, label.With("no health"))
	var frames []map[peer.Entity]int
	r.Join(peer.Config{}, func(p *peer.Peer, _ []peer.Event) {
		if changes := maps.Collect(health.Changes(p)); len(changes) > 0 || frames == nil {
			frames = append(frames, changes)
		}
	})
	must(t, health.Set(a.Peer, two, 3))
	r.Settle()
	equal(t, "changes by frame", frames, []map[peer.Entity]int{{one: 1, two: 2}, {two: 3}})
}

func TestAPeerKeepsAndHandsOnComponentsThatItHasNoTypeFor(t *testing.T) {
	type gear struct {
		Slots []string
		Worn  map[string]peer.Entity
	}
	kit := peer.NewComponent[gear]("kit")
	r, a, b, c := trio(t, peer.Config{})
	want := gear{[]string{"rope"}, map[string]peer.Entity{"head": r.spawn(a)}}
	mule := r.spawn(a, peer.ByRequest, kit.With(want))
	must(t, r.await(b.Request(mule)), r.await(c.Request(mule)))
	everywhere(r, kit, mule, want)
	if v, ok := peer.NewComponent[int]("kit").Get(b.Peer, mule); ok {
		t.Errorf("a struct was read as the number %d", v)
	}
	equal(t, "names", slices.Collect(maps.Keys(maps.Collect(b.Components(mule)))), []string{"kit"})
}

func TestValuesUpTo256KiBArriveWhole(t *testing.T) {
	r := newRoom(t, rough)
	a, b := r.join(peer.Config{}), r.join(peer.Config{})
	blob, big := peer.NewComponent[[]byte]("blob", peer.Streamed), make([]byte, 256<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(big)
	e := r.spawn(a, peer.ByRequest, blob.With([]byte{0}))
	fails(t, "a larger value", blob.Set(a.Peer, e, make([]byte, peer.MaxValue)), peer.ErrTooLarge)
	must(t, blob.Set(a.Peer, e, big))
	r.Settle()
	must(t, r.await(b.Request(e)))
	late := r.join(peer.Config{})
	for _, p := range []*player{a, b, late} {
		if got := get(blob, p, e); !bytes.Equal(got, big) {
			t.Errorf("domain %d has %d bytes that are not the %d written", p.Domain(), len(got), len(big))
		}
	}
}

func TestAValueThatNoPeerCouldDecodeIsRefusedAtItsWriter(t *testing.T) {
	type nest []nest
	a, nests := newRoom(t, rough).join(peer.Config{}), peer.NewComponent[nest]("nest")
	deepest := nest{}
	for range 127 {
		deepest = nest{deepest}
	}
	e, err := a.Spawn(nests.With(deepest))
	must(t, err)
	fails(t, "129 levels", nests.Set(a.Peer, e, nest{deepest}), peer.ErrInvalid)
	if _, ok := nests.Get(a.Peer, e); !ok {
		t.Error("128 levels cannot be read")
	}
}

func TestAStreamNeverGoesBackAndItsLastValueArrivesExactly(t *testing.T) {
	r := newRoom(t, "network: {latency: 40ms, jitter: 120ms, loss: 15%}")
	a, b := r.join(peer.Config{}), r.join(peer.Config{})
	e := r.spawn(a, heading.With(0))
	var seen []float64
	a.frame = func() { must(t, heading.Set(a.Peer, e, get(heading, a, e)+0.1)) }
	b.frame = func() { seen = append(seen, get(heading, b, e)) }
	r.Run(3 * time.Second)
	a.frame = nil
	r.Settle()
	everywhere(r, heading, e, get(heading, a, e))
	seen = slices.Compact(seen)
	if !slices.IsSorted(seen) || len(seen) < 20 {
		t.Errorf("want 20 or more rising values, saw %v", seen)
	}
}

func TestQuantizedValuesAreRoundedForTheWriterToo(t *testing.T) {
	r, a, _, _ := trio(t, peer.Config{PositionStep: 0.5})
	angle := peer.NewComponent[float32]("angle", peer.Quantized(0.25))
	e := r.spawn(a, angle.With(1.3), peer.Position.With(peer.Vec{X: 0.3, Y: -1.1, Z: 2}))
	everywhere(r, angle, e, 1.25)
	everywhere(r, peer.Coordinates, e, []float64{0.5, -1, 2})
}

func TestLocalEntitiesAndComponentsStayOnTheirPeer(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{})
	sprite := peer.NewComponent[string]("sprite", peer.LocalOnly)
	spark, err := a.Spawn(peer.Local, health.With(1))
	wolf := r.spawn(a, peer.ByRequest, health.With(9))
	must(t, err, sprite.Set(b.Peer, wolf, "grey.png"), health.Set(a.Peer, spark, 2), health.Set(a.Peer, wolf, 8))
	fails(t, "give a local entity", a.Give(spark, b.Domain()), peer.ErrDenied)
	must(t, r.await(b.Request(wolf)), r.await(a.Request(wolf)))
	equal(t, "the other's entities", slices.Collect(b.Entities()), []peer.Entity{wolf})
	equal(t, "sprites", []string{get(sprite, a, wolf), get(sprite, b, wolf)}, []string{"", "grey.png"})
	equal(t, "the local entity's health", get(health, a, spark), 2)
	must(t, a.Despawn(spark))
	r.Run(time.Second)
	equal(t, "its owner's entities", slices.Collect(a.Entities()), []peer.Entity{wolf})
}

func TestReplicationCanBeSwitchedOffAndOn(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{})
	e := r.spawn(a, health.With(1), heading.With(1), label.With("old"))
	draft, err := a.Spawn(health.With(5))
	must(t, err, a.Replicate(e, false), a.Replicate(draft, false))
	must(t, health.Set(a.Peer, e, 2), heading.Set(a.Peer, e, 2), label.Remove(a.Peer, e))
	r.Run(2 * time.Second)
	equal(t, "its own view", []any{get(health, a, e), get(heading, a, e), get(label, a, e)}, []any{2, 2.0, ""})
	equal(t, "the other's view", []any{get(health, b, e), get(heading, b, e), get(label, b, e), exists(b.Peer, draft)}, []any{1, 1.0, "old", false})
	must(t, a.Replicate(e, true), a.Replicate(draft, true))
	r.Settle()
	equal(t, "afterwards", []any{get(health, b, e), get(heading, b, e), get(label, b, e), get(health, b, draft)}, []any{2, 2.0, "", 5})
}

func TestAnyoneWritesASharedEntityAndTheLastWriterWins(t *testing.T) {
	r, a, b, c := trio(t, peer.Config{})
	board := r.spawn(a, peer.Shared, health.With(0), heading.With(0))
	equal(t, "holder", info(a.Peer, board).Holder, peer.Nobody)
	fails(t, "request", r.await(b.Request(board)), peer.ErrDenied)

	must(t, health.Set(b.Peer, board, 1), heading.Set(b.Peer, board, 1), label.Set(b.Peer, board, "b"))
	r.Run(20 * time.Millisecond) // A later tick, and too soon to have heard.
	must(t, health.Set(c.Peer, board, 2), heading.Set(c.Peer, board, 2))
	r.Settle()
	everywhere(r, health, board, 2)
	everywhere(r, heading, board, 2)
	everywhere(r, label, board, "b")

	must(t, b.Despawn(board))
	r.Run(20 * time.Millisecond)
	must(t, health.Set(c.Peer, board, 3))
	r.Settle()
	equal(t, "after a despawn and a later write", exists(c.Peer, board), false)
}

func TestValidateStopsAValueAtItsWriter(t *testing.T) {
	tooMuch := errors.New("too much health")
	p := offline(t, peer.Config{Validate: func(name string, value peer.Raw) error {
		if name == "health" && len(value) > 1 {
			return tooMuch
		}
		return nil
	}})
	e, err := p.Spawn(health.With(23))
	must(t, err)
	fails(t, "a rejected value", health.Set(p, e, 24), peer.ErrDenied)
	fails(t, "its cause", health.Set(p, e, 24), tooMuch)
}

func TestSwitchingReplicationOnCountsTowardsTheFrame(t *testing.T) {
	p := offline(t, peer.Config{})
	blob := peer.NewComponent[[]byte]("blob").With(make([]byte, 256<<10))
	var drafts []peer.Entity
	for range 20 {
		e, err := p.Spawn(blob)
		must(t, err, p.Replicate(e, false), p.Commit())
		drafts = append(drafts, e)
	}
	var errs []error
	for _, e := range drafts {
		errs = append(errs, p.Replicate(e, true))
	}
	must(t, errs[0])
	fails(t, "5 MiB in a frame", errors.Join(errs...), peer.ErrTooLarge)
}

func TestAReferenceToALocalEntityMeansNothingElsewhere(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{})
	spark, err := a.Spawn(peer.Local)
	must(t, err, second(b.Spawn(peer.Local))) // It has the same id.
	fails(t, "in a replicated component", second(a.Spawn(target.With(spark))), peer.ErrInvalid)
	fails(t, "in a message", peer.NewChannel[peer.Entity]("look").Broadcast(a.Peer, spark), peer.ErrInvalid)
	must(t, peer.NewComponent[peer.Entity]("effect", peer.LocalOnly).Set(a.Peer, r.spawn(a), spark))
}
