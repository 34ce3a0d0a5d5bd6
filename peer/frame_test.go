package peer_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

func TestNoPeerSeesHalfAFrame(t *testing.T) {
	r := newRoom(t, rough)
	a, b := r.join(peer.Config{}), r.join(peer.Config{})
	from, to := r.spawn(a, health.With(120), heading.With(120)), r.spawn(a, health.With(0), heading.With(0))
	a.frame = func() {
		if n := get(health, a, to) + 1; n <= 120 {
			must(t, health.Set(a.Peer, from, 120-n), health.Set(a.Peer, to, n))
			must(t, a.Atomically(func() error { return heading.Set(a.Peer, to, float64(n)) }))
		}
	}
	b.frame = func() {
		if x, y, streamed := get(health, b, from), get(health, b, to), get(heading, b, to); x+y != 120 || streamed != float64(y) {
			t.Fatalf("saw %d + %d, with %v streamed atomically", x, y, streamed)
		}
	}
	r.soon(func() bool { return get(health, b, to) == 120 })
}

func TestAtomicallyUndoesWhatAFailedFunctionDid(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{})
	chat := peer.NewChannel[string]("chat")
	kept, doomed := r.spawn(a, peer.ByRequest, health.With(1), label.With("x")), r.spawn(a, health.With(1))
	forgetEvents(b)
	no := errors.New("no")
	var call *peer.Call
	must(t, health.Set(a.Peer, kept, 2))
	fails(t, "Atomically", a.Atomically(func() error {
		must(t, health.Set(a.Peer, kept, 3), label.Remove(a.Peer, kept), a.Give(kept, b.Domain()), a.Despawn(doomed))
		must(t, second(a.Spawn()), second(a.Spawn(peer.Local)), chat.Broadcast(a.Peer, "never"))
		must(t, a.Atomically(func() error { return heading.Set(a.Peer, kept, 1) }))
		fails(t, "Commit inside", a.Commit(), peer.ErrInvalid)
		call = chat.Send(a.Peer, b.Domain(), "nor this")
		return no
	}), no)
	equal(t, "entities", slices.Collect(a.Entities()), []peer.Entity{kept, doomed})
	fails(t, "a call made inside", r.await(call), no)
	r.Settle()
	everywhere(r, health, kept, 2)
	everywhere(r, label, kept, "x")
	equal(t, "the other's events", b.events, []peer.Event{{Kind: peer.Changed, Entity: kept, Components: []string{"health"}}})
}

func TestAFrameThatIsTooLargeSaysSoAndCanGoOnAfterACommit(t *testing.T) {
	p := offline(t, peer.Config{})
	blob := peer.NewComponent[[]byte]("blob").With(make([]byte, 256<<10))
	var err error
	for n := 0; err == nil && n < 20; n++ {
		_, err = p.Spawn(blob)
	}
	fails(t, "5 MiB in a frame", err, peer.ErrTooLarge)
	must(t, p.Commit(), second(p.Spawn(blob)))
}

func TestAGameMaySpawnAndDespawnWhileItIterates(t *testing.T) {
	p := offline(t, peer.Config{})
	var all []peer.Entity
	for i := range 4 {
		e, err := p.Spawn(health.With(i))
		must(t, err)
		all = append(all, e)
	}
	var visited []int
	for _, h := range health.Held(p) {
		visited = append(visited, h)
		if h == 0 {
			must(t, p.Despawn(all[2]), second(p.Spawn(health.With(9))))
		}
	}
	equal(t, "visited", visited, []int{0, 1, 3})
}

func TestAStalledGamesLeasesMoveOnAndItsFrameFails(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{})
	item, locked, purse := r.spawn(b, peer.ByRequest, health.With(1)), r.spawn(b, peer.ByRequest), r.spawn(b, health.With(0))
	must(t, b.Lock(locked, true), b.Commit())

	// The game stops in the middle of selling the item.
	coin, err := b.Spawn(peer.Kind("coin"))
	must(t, err, b.Despawn(item), health.Set(b.Peer, purse, 10))
	b.machine.Stall(3 * time.Second)
	r.Until(1500*time.Millisecond, func() bool { return a.Holds(item) })
	must(t, health.Set(a.Peer, item, 2))
	r.Run(time.Second)
	equal(t, "members during the stall", len(a.Members()), 3)
	forgetEvents(b)
	fails(t, "the stalled frame", b.Commit(), peer.ErrNotHolder)

	r.Run(time.Second)
	r.Settle()
	equal(t, "voided", b.saw(peer.Voided), []peer.Event{
		{Kind: peer.Voided, Entity: coin},
		{Kind: peer.Voided, Entity: item, Despawn: true},
		{Kind: peer.Voided, Entity: purse, Components: []string{"health"}},
	})
	everywhere(r, health, item, 2)
	everywhere(r, health, purse, 0)
	equal(t, "still held", slices.Collect(b.Held()), []peer.Entity{locked, purse})
	equal(t, "coins", ofKind(b.Peer, "coin"), nil)
}

func TestAStalledPeerIsGivenNothingAndGetsNoBurstOfSteps(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{})
	r.avatar(a, 0)
	r.avatar(b, 100)
	b.machine.Stall(6 * time.Second)
	r.Run(1500 * time.Millisecond)
	npc, err := a.Spawn(peer.ByProximity, peer.At(100, 0))
	must(t, err)
	r.Run(4 * time.Second)
	equal(t, "events while the nearer player is stalled", a.story(npc), nil)
	b.frame = func() {
		if b.Steps() > 30 {
			t.Errorf("one frame had %d steps", b.Steps())
		}
	}
	r.passes(npc, b)
}

func TestAnEntitySpawnedAndDespawnedInOneFrameIsNeverSeen(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{})
	forgetEvents(a, b)
	e, err := a.Spawn(peer.ByRequest, health.With(1))
	hit := damage.Send(a.Peer, e, 1)
	must(t, err, a.Give(e, b.Domain()), a.Despawn(e))
	fails(t, "a message to it", r.await(hit.Call), peer.ErrNoEntity)
	r.Settle()
	equal(t, "events", slices.Concat(a.events, b.events), nil)
}

func TestEveryPeerStepsThroughTheSameTicks(t *testing.T) {
	r := newRoom(t, rough)
	a, b := r.join(peer.Config{TickRate: 30}), r.join(peer.Config{TickRate: 30})
	r.Run(3 * time.Second)
	from, steps := a.Tick(), 0
	a.frame = func() { steps += a.Steps() }
	r.Run(2 * time.Second)
	if apart := (a.Time() - b.Time()).Abs(); steps != int(a.Tick()-from) || steps < 59 || steps > 61 || apart > 15*time.Millisecond {
		t.Errorf("%d steps from tick %d to %d in 2 s, with clocks %v apart", steps, from, a.Tick(), apart)
	}
}

func TestAFrameHandsAnEntityOverOnce(t *testing.T) {
	r, a, b, c := trio(t, peer.Config{})
	gift := r.spawn(a, peer.ByRequest)
	must(t, a.Give(gift, b.Domain()), a.Give(gift, b.Domain()))
	for what, err := range map[string]error{"Give": a.Give(gift, c.Domain()), "Release": a.Release(gift), "Lock": a.Lock(gift, true)} {
		fails(t, what, err, peer.ErrNotHolder)
	}
	back := a.Request(gift)
	equal(t, "asking for it back is done at once", back.Done(), false)
	must(t, r.await(back))
	equal(t, "the giver", a.story(gift), []string{"lost", "acquired"})
}

func TestApproveIsNotAskedAboutALeaseThatHasJustGone(t *testing.T) {
	r := newRoom(t, steady)
	var asked []peer.Domain
	seller := r.join(peer.Config{Approve: func(_ peer.Entity, asker peer.Domain) bool {
		asked = append(asked, asker)
		return true
	}})
	b, c := r.join(peer.Config{}), r.join(peer.Config{})
	item := r.spawn(seller, peer.ByRequest)
	seller.machine.Stall(500 * time.Millisecond)
	first, second := b.Request(item), c.Request(item)
	r.soon(func() bool { return first.Done() && second.Done() })
	equal(t, "asked", asked, []peer.Domain{info(seller.Peer, item).Holder})
}

func TestLeavingInsideAtomicallyCommitsNoHalfOfIt(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{})
	chest := r.spawn(a, peer.Shared, health.With(1))
	must(t, label.Set(a.Peer, chest, "before"))
	fails(t, "Atomically", a.Atomically(func() error {
		err := health.Set(a.Peer, chest, 0)
		a.Leave()
		return err
	}), peer.ErrClosed)
	r.soon(func() bool { return len(b.saw(peer.Left)) > 0 })
	equal(t, "the chest", []any{get(health, b, chest), get(label, b, chest)}, []any{1, "before"})
}

func TestOneAtomicallyMayNotOverwriteMoreThanCanTravelWithIt(t *testing.T) {
	p, blob := offline(t, peer.Config{}), peer.NewComponent[[]byte]("blob").With(make([]byte, 256<<10))
	for range 13 {
		must(t, second(p.Spawn(blob)), p.Commit())
	}
	fails(t, "despawning them all", p.Atomically(func() (err error) {
		for e := range p.Entities() {
			err = errors.Join(err, p.Despawn(e))
		}
		return err
	}), peer.ErrTooLarge)
	equal(t, "entities", len(slices.Collect(p.Entities())), 13)
}
