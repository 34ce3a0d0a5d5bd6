package peer_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

func TestPhysicsInAnotherScopeIsAboutASecondOld(t *testing.T) {
	r, outside, mover, _ := trio(t, peer.Config{})
	limbs := peer.NewComponent[int]("limbs", peer.Physics)
	r.enter(outside, "village")
	r.enter(mover, "cave")
	e := r.spawn(mover, peer.In("cave"), limbs.With(0))
	mover.frame = func() { must(t, limbs.Set(mover.Peer, e, int(mover.Tick()))) }
	r.Run(2 * time.Second)
	for range 20 {
		r.Run(170 * time.Millisecond)
		if age := int(mover.Tick()) - get(limbs, outside, e); age > 66 {
			t.Fatalf("it is %d ticks old", age)
		}
	}
}

func TestWhatASurvivorHasReachesAllHoweverLongTheSplit(t *testing.T) {
	// The last is long enough for the seats of the far side to be forgotten.
	for _, split := range []time.Duration{30 * time.Second, 150 * time.Second, 800 * time.Second} {
		t.Run(fmt.Sprint(split), func(t *testing.T) {
			r, host, bystander, third := trio(t, peer.Config{})
			witness, maker := r.join(peer.Config{}), r.join(peer.Config{})
			door := r.spawn(host, peer.Shared, health.With(1))
			r.Isolate(witness.machine, maker.machine)
			r.Run(time.Second)
			chest, err := maker.Spawn(peer.ByRequest, health.With(7))
			must(t, err, health.Set(maker.Peer, door, 2))
			r.Run(time.Second)
			maker.machine.Crash()
			r.Run(split)
			r.Heal()
			r.Until(20*time.Second, func() bool {
				return !slices.ContainsFunc([]*player{host, bystander, third, witness}, func(p *player) bool {
					inChest, _ := health.Get(p.Peer, chest)
					onDoor, _ := health.Get(p.Peer, door)
					return inChest != 7 || onDoor != 2
				})
			})
		})
	}
}

func TestADownloadMayTakeLongerThanLogsAreKept(t *testing.T) {
	r := newRoom(t, "network: {latency: 40ms, loss: 1%, uplink: 100kB/s}")
	host := r.join(peer.Config{})
	blob, random := peer.NewComponent[[]byte]("blob"), rand.NewChaCha8([32]byte{})
	for range 30 {
		noise := make([]byte, 100_000)
		_, _ = random.Read(noise)
		r.spawn(host, peer.Shared, blob.With(noise))
	}
	clock := r.spawn(host, health.With(0))
	host.frame = func() { must(t, health.Set(host.Peer, clock, int(host.Tick()/10))) }
	r.Run(25 * time.Second)

	start := r.Now()
	late := r.Start(peer.Config{}, nil)
	r.Until(time.Minute, late.Ready)
	r.Run(time.Second)
	shown, _ := health.Get(late.Peer(), clock)
	if took, behind := r.Now()-start, get(health, host, clock)-shown; took < 25*time.Second || took > 50*time.Second || behind > 2 {
		t.Errorf("3 MB took %v, and the newcomer is %d writes behind", took, behind)
	}
}

func TestARoomThatMergesInBringsWhatItsFormerMembersMade(t *testing.T) {
	// A short wait leaves the transactions in the logs, and a long one does not.
	for _, wait := range []time.Duration{time.Second, 30 * time.Second} {
		t.Run(fmt.Sprint(wait), func(t *testing.T) {
			r, a, b, c := trio(t, peer.Config{})
			r.Run(20 * time.Second)
			for _, p := range []*player{a, b, c} {
				p.machine.Suspend(wait + 20*time.Second)
			}
			founder, guest := r.join(peer.Config{}), r.join(peer.Config{})
			for _, policy := range []peer.Policy{peer.Shared, peer.ByRequest} {
				must(t, second(guest.Spawn(policy, peer.Kind("gift"))))
			}
			must(t, second(founder.Spawn(peer.Kind("gift"))))
			r.Run(time.Second)
			guest.machine.Leave()
			r.Until(wait+40*time.Second, func() bool { return len(c.Members()) == 4 && len(ofKind(c.Peer, "gift")) == 3 })
			equal(t, "the founder's", len(ofKind(founder.Peer, "gift")), 3)
		})
	}
}
