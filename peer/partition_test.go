package peer_test

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

func TestABlipShowsNothing(t *testing.T) {
	r, a, b, c := trio(t, peer.Config{})
	avatar := r.avatar(c, 0)
	forgetEvents(a, b)
	r.Isolate(c.machine)
	must(t, health.Set(c.Peer, avatar, 1))
	r.Run(2500 * time.Millisecond)
	r.Settle()
	r.Run(5 * time.Second)
	equal(t, "events", a.events, []peer.Event{{Kind: peer.Changed, Entity: avatar, Components: []string{"health"}}})
}

func TestTheLargerSidesHistoryStandsAndTheSmallerIsTold(t *testing.T) {
	for name, c := range map[string]struct {
		hostAlone bool
		apart     time.Duration
	}{
		"a member":                  {false, 8 * time.Second},
		"the host":                  {true, 8 * time.Second},
		"for longer than DropAfter": {false, 70 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			r, big, other, lone := trio(t, peer.Config{DropAfter: 20 * time.Second})
			if c.hostAlone {
				big, lone = lone, big
			}
			ours, theirs := r.spawn(big, health.With(0)), r.spawn(lone, health.With(0))
			chest, potion := r.spawn(big, peer.ByRequest, health.With(0)), r.spawn(big, peer.ByRequest, health.With(0))
			cart, board := r.spawn(lone, peer.ByRequest, health.With(0)), r.spawn(big, peer.Shared)
			rat := r.spawn(big, peer.ByRequest)
			forgetEvents(big, other, lone)

			r.Isolate(lone.machine)
			r.soon(func() bool { return lone.Holds(chest) && (big.Holds(cart) || other.Holds(cart)) })
			equal(t, "state", lone.State(), peer.Isolated)
			must(t, health.Set(big.Peer, chest, 1), health.Set(big.Peer, ours, 1), health.Set(big.Peer, board, 1), big.Despawn(rat))
			must(t, health.Set(lone.Peer, chest, 2), health.Set(lone.Peer, cart, 2), label.Set(lone.Peer, board, "lone"))
			must(t, lone.Despawn(potion), health.Set(lone.Peer, theirs, 2)) // It drinks the potion.
			made, err := lone.Spawn(peer.ByRequest, health.With(2))
			must(t, err)
			r.Run(c.apart)
			equal(t, "the other side's avatars", []bool{exists(big.Peer, theirs), exists(lone.Peer, ours)}, []bool{false, false})

			r.Settle()
			r.Run(3 * time.Second)
			for e, want := range map[peer.Entity]int{ours: 1, theirs: 2, chest: 1, potion: 0, cart: 2, board: 1, made: 2} {
				everywhere(r, health, e, want)
			}
			everywhere(r, label, board, "lone")
			equal(t, "what the larger side despawned", exists(lone.Peer, rat), false)
			equal(t, "state", lone.State(), peer.Rejoined)
			voided := map[peer.Entity]peer.Event{}
			for _, e := range lone.saw(peer.Voided) {
				voided[e.Entity] = e
			}
			equal(t, "voided", voided, map[peer.Entity]peer.Event{
				chest:  {Kind: peer.Voided, Entity: chest, Components: []string{"health"}},
				potion: {Kind: peer.Voided, Entity: potion, Despawn: true},
			})
			equal(t, "voided on the larger side", slices.Concat(big.saw(peer.Voided), other.saw(peer.Voided)), nil)
			equal(t, "the larger side's own chest", big.story(chest), nil)
			equal(t, "the avatar", big.story(theirs), []string{"despawned", "spawned"})
			must(t, health.Set(lone.Peer, theirs, 3), health.Set(lone.Peer, made, 3))
			r.Settle()
			everywhere(r, health, theirs, 3)
		})
	}
}

func TestAnEvenSplitGoesToTheSeniorSideThoughNewcomersJoinTheOther(t *testing.T) {
	r, senior, junior, c := trio(t, peer.Config{})
	d := r.join(peer.Config{})
	item := r.spawn(junior, peer.ByRequest, health.With(0))
	r.Partition(machines(senior, d))
	r.soon(func() bool { return senior.Holds(item) && c.Host() == junior.Domain() })
	r.Partition(machines(senior), machines(d), machines(junior, c)) // Newcomers go to the largest side.
	late := r.join(peer.Config{})
	r.Partition(machines(senior, d), machines(junior, c, late))
	r.soon(func() bool { return len(senior.Members()) == 2 && len(junior.Members()) == 3 })
	must(t, health.Set(senior.Peer, item, 1), health.Set(junior.Peer, item, 2))
	r.Run(2 * time.Second)
	r.Settle()
	everywhere(r, health, item, 1)
}

func TestASuspendedPeerDoesNotTakeTheRoomForDead(t *testing.T) {
	r, a, sleeper, _ := trio(t, peer.Config{})
	item, own := r.spawn(a, peer.ByRequest), r.spawn(sleeper, peer.ByRequest)
	forgetEvents(sleeper)
	sleeper.machine.Suspend(10 * time.Second)
	r.Run(11 * time.Second)
	r.Settle()
	equal(t, "another's entity", sleeper.story(item), nil)
	equal(t, "its own", sleeper.story(own), []string{"lost"})
	equal(t, "members and host", sleeper.saw(peer.Left, peer.HostChanged), nil)
}

// clashingKeys returns two keys that propose the same domain.
func clashingKeys() (a, b ed25519.PrivateKey) {
	proposed := map[uint64]ed25519.PrivateKey{}
	for n := uint64(0); ; n++ {
		k := key(n)
		sum := sha256.Sum256(k[ed25519.SeedSize:])
		domain := binary.BigEndian.Uint64(sum[:]) % uint64(peer.PredictedDomain-1)
		if proposed[domain] != nil {
			return proposed[domain], k
		}
		proposed[domain] = k
	}
}

func TestRoomsFoundedApartMergeAndReferencesFollowARebind(t *testing.T) {
	keyA, keyB := clashingKeys()
	r := newRoom(t, rough)
	a, second, third := r.join(peer.Config{Key: keyA}), r.join(peer.Config{}), r.join(peer.Config{})
	tower := r.spawn(a, label.With("tower"))
	guard := r.spawn(second, target.With(tower))

	// The first room sleeps, so the next peer finds nobody and founds its own.
	for _, p := range []*player{a, second, third} {
		p.machine.Suspend(20 * time.Second)
	}
	b, friend := r.join(peer.Config{Key: keyB}), r.join(peer.Config{})
	hut, err := b.Spawn(peer.ByRequest, label.With("hut"))
	must(t, err)
	if b.Host() != b.Domain() || hut.Domain() != tower.Domain() {
		t.Fatalf("want two rooms that have minted in one domain, got %v and %v", tower, hut)
	}
	r.soon(func() bool { return exists(friend.Peer, hut) })
	route := peer.NewComponent[map[string][]peer.Entity]("route")
	dog, errDog := friend.Spawn(route.With(map[string][]peer.Entity{"home": {hut}}))
	marker, errMarker := friend.Spawn(peer.Local, target.With(hut))
	must(t, errDog, errMarker)
	r.Isolate(friend.machine)
	r.soon(func() bool { return friend.State() == peer.Isolated })
	r.Heal()
	r.soon(func() bool { return friend.State() == peer.Rejoined && b.State() == peer.Rejoined })
	r.Run(time.Second)
	forgetEvents(b, friend)

	r.Until(40*time.Second, func() bool { return len(a.Members()) == 5 })
	r.Settle()
	moved := peer.MakeEntity(b.Domain(), hut.Counter())
	equal(t, "domain changed", b.saw(peer.DomainChanged), []peer.Event{{Kind: peer.DomainChanged, Domain: b.Domain()}})
	for _, p := range []*player{b, friend} {
		equal(t, "rebound", p.saw(peer.Rebound), []peer.Event{{Kind: peer.Rebound, Entity: moved, Was: hut}})
		equal(t, "state, and told of the merge", []any{p.State(), len(p.saw(peer.StateChanged)) > 0}, []any{peer.Rejoined, true})
		equal(t, "despawned", p.saw(peer.Despawned), nil)
	}
	equal(t, "rebound in the larger room", a.saw(peer.Rebound, peer.DomainChanged), nil)
	everywhere(r, label, tower, "tower")
	everywhere(r, label, moved, "hut")
	everywhere(r, target, guard, tower)
	everywhere(r, route, dog, map[string][]peer.Entity{"home": {moved}})
	equal(t, "a local reference", get(target, friend, marker), moved)

	must(t, r.await(a.Request(moved)), target.Set(a.Peer, moved, r.spawn(b, peer.At(0, 0))))
	r.Settle()
	equal(t, "a new entity's domain", get(target, third, moved).Domain(), b.Domain())
}
