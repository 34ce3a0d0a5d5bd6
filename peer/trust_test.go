package peer_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/dunlin/dunlin/gossip"
	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/peer"
)

// sign has a player commit an operation on an entity, past all of its own checks.
func (p *player) sign(e peer.Entity, op lww.Op) {
	p.Tamper(e, func(now time.Duration, n *node.Node, id lww.ID) {
		op.ID = id
		n.Gossip.Commit(now, n.Tick(now), []lww.Op{op}, nil)
	})
}

func TestAValueThatValidateRejectsIsVoidAndItsAuthorReported(t *testing.T) {
	strict := peer.Config{Validate: func(name string, value peer.Raw) error {
		if name == "health" && len(value) > 1 {
			return errors.New("too much health")
		}
		return nil
	}}
	r := newRoom(t, steady)
	host, b, troll := r.join(strict), r.join(strict), r.join(peer.Config{Key: key(1)})
	door := r.spawn(host, peer.Shared, health.With(1), label.With("shut"))

	must(t, health.Set(troll.Peer, door, 1000), label.Set(troll.Peer, door, "open"))
	r.Run(time.Second)
	for _, p := range []*player{host, b} {
		equal(t, "the door", fmt.Sprint(get(health, p, door), get(label, p, door)), "1shut")
		equal(t, "reports", p.saw(peer.Misbehaved), []peer.Event{{Kind: peer.Misbehaved, Domain: troll.Domain(), Reason: string(gossip.Cheated)}})
	}
	equal(t, "members, until the game decides", len(host.Members()), 3)

	must(t, host.Kick(host.saw(peer.Misbehaved)[0].Domain, true))
	r.soon(func() bool { return troll.machine.Err() != nil })
	fails(t, "its return", r.refusal(peer.Config{Key: key(1)}), peer.ErrKicked)
}

func TestValidateJudgesStreamsToo(t *testing.T) {
	r := newRoom(t, steady)
	host := r.join(peer.Config{Validate: func(name string, value peer.Raw) error {
		if len(value) > 3 {
			return errors.New("too precise")
		}
		return nil
	}})
	troll := r.join(peer.Config{})
	e := r.spawn(troll, heading.With(1))
	for _, c := range []struct{ written, shown float64 }{{2, 2}, {0.1, 2}} {
		must(t, heading.Set(troll.Peer, e, c.written))
		r.Run(200 * time.Millisecond)
		equal(t, "heading", get(heading, host, e), c.shown)
	}
}

func TestABreachOfTheProtocolIsReportedAndBannedWithoutTheGamesHelp(t *testing.T) {
	r, host, b, troll := trio(t, peer.Config{})
	troll.sign(r.avatar(troll, 0), lww.Op{Kind: lww.Seize + 1})
	r.soon(func() bool { return troll.machine.Err() != nil && len(b.saw(peer.Left)) > 0 })
	fails(t, "the troll", troll.Err(), peer.ErrKicked)
	for _, p := range []*player{host, b} {
		equal(t, "reports", p.saw(peer.Misbehaved), []peer.Event{{Kind: peer.Misbehaved, Domain: troll.Domain(), Reason: string(gossip.Garbled)}})
	}
}

func TestNoTickIsLateEnoughToWinForEver(t *testing.T) {
	for _, tick := range []peer.Tick{60 * 3600, lww.MaxTick / 2, lww.MaxTick} {
		t.Run(fmt.Sprint(tick), func(t *testing.T) {
			r, host, b, troll := trio(t, peer.Config{})
			door := r.spawn(host, peer.Shared, health.With(1))
			troll.sign(door, lww.Op{Kind: lww.Set, Components: []lww.Component{{Name: "health", Value: []byte{0}, Tick: tick}}})
			r.Run(6 * time.Second) // By now the troll has been asked for a snapshot, which has the write.
			for i, p := range []*player{host, b, host} {
				must(t, health.Set(p.Peer, door, 10+i))
				r.Run(time.Second)
				equal(t, "health", []int{get(health, host, door), get(health, b, door)}, []int{10 + i, 10 + i})
			}
			late := r.join(peer.Config{})
			equal(t, "a newcomer's", get(health, late, door), 12)
			equal(t, "reports", slices.Concat(host.saw(peer.Misbehaved), b.saw(peer.Misbehaved)), nil)
		})
	}
}

func TestDigestsRepairACorruptedPeerWithinTenSeconds(t *testing.T) {
	nothing, err := lww.DecodeSnapshot(lww.NewStore().Encode(), 0, nil)
	must(t, err)
	faults := []struct {
		name    string
		corrupt func(n *node.Node, id lww.ID)
	}{
		{"a changed value", func(n *node.Node, id lww.ID) { n.Store.Record(id).Live().Cell("health").Component.Value = []byte{9} }},
		{"a lost component", func(n *node.Node, id lww.ID) { n.Store.Record(id).Live().Cells = nil }},
		{"a lost entity", func(n *node.Node, id lww.ID) { n.Store.Replace(nothing, id) }},
		{"a wrong holder", func(n *node.Node, id lww.ID) { n.Store.Record(id).Live().Holder = n.Mesh.Charter().Host }},
		{"a phantom", func(n *node.Node, id lww.ID) {
			id.Entity += 1000
			spawn := lww.Op{Kind: lww.Spawn, ID: id, Traits: &lww.Traits{Kind: "phantom"}}
			n.Store.Apply(&lww.Tx{Stamp: lww.Stamp{Author: n.Mesh.Charter().Seats[1].ID, Seq: 1}, Player: id.Maker, Ops: []lww.Op{spawn}})
		}},
	}
	r := newRoom(t, rough)
	var players []*player
	for range 5 {
		// Everyone keeps writing, so that digests often differ for no fault of anyone's.
		p := r.join(peer.Config{Degree: 2})
		own := r.spawn(p, health.With(0))
		p.frame = func() { must(t, health.Set(p.Peer, own, int(p.Tick()/10))) }
		players = append(players, p)
	}
	holder, victim := players[1], players[4]
	r.Run(10 * time.Second)
	for _, p := range players {
		equal(t, "mismatches before any fault", p.Stats().Mismatches, 0)
	}

	for _, fault := range faults {
		wolf, before := r.spawn(holder, peer.ByRequest, health.With(7)), victim.Stats().Mismatches
		sound := func() bool {
			return get(health, victim, wolf) == 7 && info(victim.Peer, wolf).Holder == holder.Domain() && len(ofKind(victim.Peer, "phantom")) == 0
		}
		victim.Tamper(wolf, func(_ time.Duration, n *node.Node, id lww.ID) {
			n.Touch(n.Store.Record(id))
			fault.corrupt(n, id)
		})
		if r.Run(100 * time.Millisecond); sound() {
			t.Fatalf("%s does not show", fault.name)
		}
		start := r.Now()
		r.Until(10*time.Second-100*time.Millisecond, sound)
		t.Logf("%s was repaired after %v", fault.name, r.Now()-start)
		everywhere(r, health, wolf, 7)
		if victim.Stats().Mismatches == before {
			t.Errorf("%s was not counted", fault.name)
		}
	}

	// A holder's copy is the entity, even if it is the one that changed.
	wolf := r.spawn(holder, peer.ByRequest, health.With(7))
	holder.Tamper(wolf, func(_ time.Duration, n *node.Node, id lww.ID) {
		n.Touch(n.Store.Record(id))
		faults[0].corrupt(n, id)
	})
	r.Until(10*time.Second, func() bool {
		return !slices.ContainsFunc(players, func(p *player) bool { return get(health, p, wolf) != 9 })
	})
}

// untilRefused returns how many times a write succeeds, and why it then fails.
func untilRefused(most int, write func(i int) error) (done int, err error) {
	for ; done <= most; done++ {
		if err = write(done); err != nil {
			break
		}
	}
	return done, err
}

func TestAGameIsStoppedAtEachLimitWithAnError(t *testing.T) {
	blob := func(i int) peer.Component[[]byte] { return peer.NewComponent[[]byte](strconv.Itoa(i)) }
	large := make([]byte, 250<<10)
	for _, c := range []struct {
		name        string
		write       func(p *player, e peer.Entity, i int) error
		least, most int
		want        error
	}{
		{"components", func(p *player, e peer.Entity, i int) error { return blob(i).Set(p.Peer, e, nil) }, 248, 248, peer.ErrTooLarge},
		{"an entity's bytes", func(p *player, e peer.Entity, i int) error { return blob(i).Set(p.Peer, e, large) }, 8, 8, peer.ErrTooLarge},
		{"nesting", func(p *player, e peer.Entity, i int) error {
			return peer.NewComponent[peer.Raw]("raw").Set(p.Peer, e, append(bytes.Repeat([]byte{0x81}, 1+i), 0))
		}, 128, 128, peer.ErrInvalid},
		{"subscriptions", func(p *player, _ peer.Entity, i int) error { return p.Subscribe(strconv.Itoa(i), true) }, 64, 64, peer.ErrTooLarge},
		{"transactions", func(p *player, e peer.Entity, i int) error {
			return errors.Join(health.Set(p.Peer, e, i), p.Commit())
		}, 4990, 5001, peer.ErrBusy},
		{"bytes", func(p *player, e peer.Entity, i int) error {
			large[0]++
			return errors.Join(blob(0).Set(p.Peer, e, large), p.Commit())
		}, 81, 82, peer.ErrBusy},
		{"entities", func(p *player, _ peer.Entity, i int) error {
			if i%10_000 == 0 {
				must(t, p.Commit())
			}
			return second(p.Spawn())
		}, 99_990, 100_000, peer.ErrBusy},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRoom(t, steady)
			p := r.join(peer.Config{})
			e := r.spawn(p)
			r.Run(time.Second)
			done, err := untilRefused(c.most, func(i int) error { return c.write(p, e, i) })
			if !errors.Is(err, c.want) || done < c.least {
				t.Errorf("after %d writes got %v, want %v after %d to %d", done, err, c.want, c.least, c.most)
			}
		})
	}
}

func TestAGameThatKeepsWithinItsErrorsIsNeverReported(t *testing.T) {
	r := newRoom(t, steady)
	host, greedy := r.join(peer.Config{}), r.join(peer.Config{})
	blob, large := peer.NewComponent[[]byte]("blob"), make([]byte, 250<<10)
	stored := 0
	greedy.frame = func() {
		done, _ := untilRefused(100, func(int) error { return second(greedy.Spawn(blob.With(large))) })
		stored += done * len(large)
	}
	r.Until(time.Minute, func() bool { return r.Now() > 10*time.Second && len(ofKind(host.Peer, ""))*len(large) == stored })
	if stored < 23<<20 || stored > 24<<20 {
		t.Errorf("it stored %d MiB, want nearly 24", stored>>20)
	}
	fails(t, "one more", second(greedy.Spawn(blob.With(large))), peer.ErrBusy)
	equal(t, "reports", host.saw(peer.Misbehaved), nil)
}

func TestOnlySoManyCallsMayBeUnanswered(t *testing.T) {
	r := newRoom(t, steady)
	p, chat := r.join(peer.Config{}), peer.NewChannel[int]("chat")
	var calls []*peer.Call
	for i := range 4097 {
		calls = append(calls, chat.At(p.Tick()+600).Send(p.Peer, p.Domain(), i))
	}
	fails(t, "the last", r.await(calls[4096]), peer.ErrBusy)
	equal(t, "the one before has ended", calls[4095].Done(), false)
}
