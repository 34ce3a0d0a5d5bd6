package peer_test

import (
	"errors"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

func TestARequestEndsInTheUpdateThatBringsTheLease(t *testing.T) {
	r, a, b, c := trio(t, peer.Config{})
	item := r.spawn(a, peer.ByRequest, health.With(1))
	call := b.Request(item)
	b.frame = func() { equal(t, "done as against held", call.Done(), b.Holds(item)) }
	must(t, r.await(call))
	r.Settle()
	epoch := info(c.Peer, item).Epoch
	got := b.saw(peer.Acquired)
	if len(got) != 1 || got[0].Domain != a.Domain() || got[0].Epoch != epoch || got[0].Tick >= b.Tick() {
		t.Errorf("acquired %+v, want one from domain %d in epoch %d", got, a.Domain(), epoch)
	}
	equal(t, "lost", a.saw(peer.Lost), []peer.Event{{Kind: peer.Lost, Entity: item, Domain: b.Domain(), Epoch: epoch}})
	equal(t, "a bystander's events", c.story(item), []string{"spawned"})
	equal(t, "spawner", info(c.Peer, item).Spawner, a.Domain())
	fails(t, "the old holder's write", health.Set(a.Peer, item, 2), peer.ErrNotHolder)
	must(t, b.Request(item).Err())
}

func TestOfTwoRequestsAtOnceOneWinsAndOneIsDenied(t *testing.T) {
	r := newRoom(t, rough)
	a, b, c := r.join(peer.Config{}), r.join(peer.Config{}), r.join(peer.Config{})
	for range 20 {
		item := r.spawn(a, peer.ByRequest)
		fromB, fromC := b.Request(item), c.Request(item)
		errB, errC := r.await(fromB), r.await(fromC)
		if (errB == nil) == (errC == nil) || !errors.Is(errors.Join(errB, errC), peer.ErrDenied) {
			t.Fatalf("the requests ended in %v and %v", errB, errC)
		}
		equal(t, "holders", []bool{a.Holds(item), b.Holds(item), c.Holds(item)}, []bool{false, errB == nil, errC == nil})
	}
}

func TestTheHolderCanRefuse(t *testing.T) {
	r := newRoom(t, steady)
	var a, friend *player
	a = r.join(peer.Config{Approve: func(e peer.Entity, asker peer.Domain) bool {
		return asker == friend.Domain() && label.Set(a.Peer, e, "lent") == nil
	}})
	friend, stranger := r.join(peer.Config{}), r.join(peer.Config{})
	item := r.spawn(a, peer.ByRequest)
	fails(t, "a stranger's request", r.await(stranger.Request(item)), peer.ErrDenied)
	must(t, r.await(friend.Request(item)))
	equal(t, "what Approve wrote", get(label, friend, item), "lent")
}

func TestALockDeniesRequestsUntilTheEntityIsReleased(t *testing.T) {
	r, host, b, c := trio(t, peer.Config{})
	item := r.spawn(b, peer.ByRequest)
	must(t, b.Lock(item, true))
	fails(t, "a request", r.await(c.Request(item)), peer.ErrDenied)
	equal(t, "locked", info(c.Peer, item).Locked, true)
	must(t, b.Release(item))
	r.passes(item, host)

	// The supervisor has nobody to release it to, so that only unlocks it.
	must(t, host.Lock(item, true), host.Commit(), host.Release(item))
	must(t, r.await(c.Request(item)))
}

func TestAWriteInTheFrameOfATransferReachesTheNewHolder(t *testing.T) {
	r := newRoom(t, rough)
	a, b := r.join(peer.Config{}), r.join(peer.Config{})
	old := r.spawn(a, peer.ByRequest, health.With(0), heading.With(0), label.With("gone"))
	must(t, health.Set(a.Peer, old, 1), a.Lock(old, true), a.Give(old, b.Domain()))
	must(t, heading.Set(a.Peer, old, 2), label.Remove(a.Peer, old))
	fresh, err := a.Spawn(peer.ByRequest)
	must(t, err, a.Give(fresh, b.Domain()), health.Set(a.Peer, fresh, 3))
	r.soon(func() bool { return b.Holds(old) })
	equal(t, "on arrival", []any{get(health, b, old), get(heading, b, old), get(label, b, old), info(b.Peer, old).Locked}, []any{1, 2.0, "", false})
	equal(t, "one spawned in that frame", []any{b.Holds(fresh), get(health, b, fresh)}, []any{true, 3})
	equal(t, "the giver's events", a.story(old), []string{"lost"})
}

func TestWhatCannotChangeHands(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{})
	pinned, near, item := r.spawn(a), r.spawn(a, peer.ByProximity), r.spawn(a, peer.ByRequest)
	fails(t, "request a pinned entity", r.await(b.Request(pinned)), peer.ErrDenied)
	fails(t, "request a proximity entity", r.await(b.Request(near)), peer.ErrDenied)
	fails(t, "give a pinned entity", a.Give(pinned, b.Domain()), peer.ErrDenied)
	fails(t, "give another's", b.Give(item, a.Domain()), peer.ErrNotHolder)
	fails(t, "lock another's", b.Lock(item, true), peer.ErrNotHolder)
	fails(t, "give to nobody", a.Give(item, peer.Nobody), peer.ErrNoMember)
	call := b.Request(item)
	must(t, a.Despawn(item))
	fails(t, "request one that is despawned meanwhile", r.await(call), peer.ErrNoEntity)
}

func TestTheHostReassignsACrashedHoldersEntitiesWithTheirNewestState(t *testing.T) {
	r, host, b, c := trio(t, peer.Config{})
	r.avatar(host, 500)
	r.avatar(c, 50)
	r.avatar(b, 0)
	npc, item := r.spawn(b, peer.ByProximity, peer.At(0, 0), heading.With(0)), r.spawn(b, peer.ByRequest)
	must(t, b.Lock(item, true), health.Set(b.Peer, item, 7))
	b.frame = func() { must(t, heading.Set(b.Peer, npc, get(heading, b, npc)+1)) }
	r.Run(time.Second)
	seen := get(heading, c, npc)
	b.machine.Crash()
	r.Until(2500*time.Millisecond, func() bool { return c.Holds(npc) })
	equal(t, "the item is seized before its holder has Left", host.Holds(item), false)
	r.soon(func() bool { return host.Holds(item) })
	if got := get(heading, c, npc); got < seen {
		t.Errorf("the orphan went back from %v to %v", seen, got)
	}
	equal(t, "the item", []any{get(health, host, item), info(host.Peer, item).Locked}, []any{7, false})
	equal(t, "the adopter's events", c.story(npc), []string{"spawned", "acquired"})
	must(t, c.Despawn(npc))
	r.Settle()
	equal(t, "an entity can die after its spawner", exists(host.Peer, npc), false)
}

func TestAHandoffEndsWithOneHolderWhoeverDiesInIt(t *testing.T) {
	for _, victim := range []string{"giver", "receiver", "giver and host"} {
		t.Run(victim, func(t *testing.T) {
			r, host, giver, receiver := trio(t, peer.Config{})
			r.join(peer.Config{})
			r.join(peer.Config{})
			item := r.spawn(giver, peer.ByRequest)
			must(t, health.Set(giver.Peer, item, 5), giver.Give(item, receiver.Domain()), giver.Commit())
			r.Run(10 * time.Millisecond)
			heir := receiver
			switch victim {
			case "receiver":
				receiver.machine.Crash()
				heir = host
			case "giver and host":
				host.machine.Crash()
				fallthrough
			default:
				giver.machine.Crash()
			}
			r.Settle()
			equal(t, "the heir's events", heir.story(item), []string{"spawned", "acquired"})
			everywhere(r, health, item, 5)
		})
	}
}
