package peer_test

import (
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

func TestDeadAndKeptReferencesFollowAMergeAndASave(t *testing.T) {
	type healthBar struct {
		Of     peer.Entity
		Sprite *sprite
	}
	bars := peer.NewComponent[healthBar]("bar", peer.LocalOnly)
	keyA, keyB := clashingKeys()
	r := newRoom(t, steady)
	a := r.join(peer.Config{Key: keyA})
	tower := r.spawn(a, peer.DestroyOnLeave(false))
	r.Run(20 * time.Second)
	a.machine.Suspend(8 * time.Second) // So the next peer finds nobody, and founds a room of its own.

	b := r.join(peer.Config{Key: keyB})
	rabbit, err := b.Spawn()
	must(t, err, b.Commit(), b.Despawn(rabbit))
	equal(t, "the rabbit's domain", rabbit.Domain(), tower.Domain())
	wolf, err := b.Spawn(peer.DestroyOnLeave(false), target.With(rabbit))
	mine := &sprite{}
	must(t, err, bars.Set(b.Peer, wolf, healthBar{wolf, mine}))
	r.Until(40*time.Second, func() bool { return len(a.Members()) == 2 })
	r.Run(3 * time.Second)

	wolf, rabbit = peer.MakeEntity(b.Domain(), wolf.Counter()), peer.MakeEntity(b.Domain(), rabbit.Counter())
	if rabbit == tower {
		t.Fatal("the newer room was not renamed")
	}
	everywhere(r, target, wolf, rabbit)
	equal(t, "a value that is kept as it is", get(bars, b, wolf) == healthBar{wolf, mine}, true)

	loaded := load(t, saved(t, a.Peer), peer.Config{Key: keyB})
	equal(t, "the loaded world", describe(loaded), describe(a.Peer))
	equal(t, "the renamed player's domain", loaded.Domain(), b.Domain())
}

func TestTwoWorldsThatOneKeyBeganOfflineBothKeepTheirEntities(t *testing.T) {
	key, _ := clashingKeys()
	r := newRoom(t, steady)
	begin := func() *player {
		p := &player{}
		p.machine = r.Load(saved(t, offline(t, peer.Config{})), peer.Config{Key: key}, p.play)
		return p
	}
	first := begin()
	r.spawn(first, peer.Kind("tower"), peer.ByRequest)
	r.Run(5 * time.Second)
	friend := r.join(peer.Config{})
	r.Run(20 * time.Second)
	first.machine.Crash()

	second := begin()
	_, err := second.Spawn(peer.Kind("hut"), peer.ByRequest)
	must(t, err)
	r.Run(30 * time.Second)
	for _, p := range []*player{friend, second} {
		equal(t, "towers and huts", []int{len(ofKind(p.Peer, "tower")), len(ofKind(p.Peer, "hut"))}, []int{1, 1})
	}
}
