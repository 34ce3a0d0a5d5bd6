package node_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/dunlin/dunlin/gossip"
	"github.com/dunlin/dunlin/internal/core/link"
	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// snapshot returns a message with a store's encoding under m's signature. It says that an author's
// log is as long as seq, and proves that with m's key.
func (m *member) snapshot(author mesh.Identity, seq uint64, world []byte) []byte {
	hash := sha256.Sum256(nil)
	proof := m.Mesh.Sign(wire.Start(wire.Transaction).Uint64(uint64(author.ID())).Uvarint(seq).Raw(hash[:]))
	identity, term := m.identity(), m.Mesh.Charter().Term()
	w := wire.Start(wire.Manifest).Raw(identity[:]).Byte(0).Uint32(term.Number).Uint64(uint64(term.Host)).Uvarint(uint64(m.Tick(m.room.now)))
	w = w.Count(1).Raw(author[:]).Uvarint(seq).Uint64(0).Uvarint(0).Raw(proof[len(proof)-96:]).Count(0)
	return wire.Start(wire.Snapshot).Bytes(m.Mesh.Sign(w.Count(0).Raw(deflate(nil, world))))
}

// withhold has the troll claim more of its log than it will serve, until the victim wants a snapshot.
func (s stage) withhold(victim *member) (claimed uint64) {
	self := s.troll.ID()
	claimed = s.troll.Gossip.Position(self) + 1
	victim.Gossip.Want(s.now-time.Second, self, lww.Stamp{Author: self, Seq: claimed})
	for range 2 {
		victim.Gossip.Advance(victim.Gossip.Deadline())
		_ = victim.Gossip.Message(s.now, self, self, wire.Start(wire.Pruned).Uint64(uint64(self)))
	}
	return claimed
}

// testify has the victim ask for a snapshot, and hands it any store's encoding as the troll's.
func (s stage) testify(victim *member, world []byte) {
	_ = victim.Gossip.Message(s.now, s.troll.ID(), s.troll.ID(), s.troll.snapshot(s.troll.identity(), s.withhold(victim), world))
}

// claimToHold tells the victim that its copy of an entity is wrong, and that the troll holds it.
func (s stage) claimToHold(victim *member, id lww.ID) {
	term := victim.Mesh.Charter().Term()
	s.troll.tell(victim, wire.Start(wire.Mismatch).Uint32(term.Number).Uint64(uint64(term.Host)).
		Uint64(uint64(id.Maker)).Uint32(uint32(id.Entity)).Uint64(uint64(s.troll.ID())).Uint32(1).Uint32(1))
}

// doctored returns a store in which the troll has the wolf, the avatar is gone, and its own puppet has a new value.
func (s stage) doctored() []byte {
	store, host, troll := lww.NewStore(), s.host.ID(), s.troll.ID()
	for _, id := range []lww.ID{s.wolf, s.puppet, s.door} {
		copied, err := lww.DecodeSnapshot(s.troll.Store.Encode(id), 1<<20, func(string, []byte) bool { return true })
		if err != nil {
			s.t.Fatal(err)
		}
		store.Replace(copied, id)
	}
	next := lww.Stamp{Author: troll, Seq: s.troll.Gossip.Position(troll) + 1}
	store.Apply(&lww.Tx{Stamp: lww.Stamp{Author: host, Seq: 1}, Ops: []lww.Op{{Kind: lww.Grant, ID: s.wolf, To: troll}}})
	store.Apply(&lww.Tx{Stamp: next, Ops: []lww.Op{set(s.puppet, component("mood", "sly"))}})
	return store.Encode()
}

func TestAMembersSnapshotIsGoodOnlyForWhatItHolds(t *testing.T) {
	s := newStage(t, 3)
	s.testify(s.host, s.doctored())
	if got := s.host.value(s.puppet, "mood"); got != "sly" {
		t.Errorf("its word on its own puppet was not taken: %q", got)
	}
	if s.host.lease(s.avatar) == nil || s.host.lease(s.wolf).Holder != s.host.ID() {
		t.Errorf("the host has its avatar as %v, and its wolf as %v", s.host.lease(s.avatar), s.host.lease(s.wolf))
	}
}

func TestOnlyTheHostTakesAMembersSnapshot(t *testing.T) {
	s := newStage(t, 3)
	victim := s.members[1]
	before := victim.world()
	victim.Gossip.Doubt()
	s.testify(victim, s.doctored())
	if victim.Gossip.Synced() || !slices.Equal(victim.world(), before) {
		t.Errorf("it was merged, and the world is %q", victim.world())
	}
}

func TestASnapshotCannotClaimMoreOfALogThanItsAuthorSigned(t *testing.T) {
	s := newStage(t, 3)
	s.withhold(s.host)
	other := s.members[1]
	if err := s.hand(s.troll.snapshot(other.identity(), 1<<40, s.doctored())); err == nil || s.host.Gossip.Position(other.ID()) > 9 {
		t.Errorf("the log is at %d, with error %v", s.host.Gossip.Position(other.ID()), err)
	}
}

func TestAChunkThatInflatesPastItsLimitIsRefused(t *testing.T) {
	s := newStage(t, 2)
	s.troll.Store.Apply(&lww.Tx{Stamp: lww.Stamp{Author: s.troll.ID(), Seq: 1}, Ops: []lww.Op{set(s.puppet, bulky("a")...)}})
	before := s.host.Gossip.Stats().Snapshots
	s.testify(s.host, s.troll.Store.Encode())
	if s.host.Gossip.Stats().Snapshots != before {
		t.Error("it was merged")
	}
}

func TestValidateJudgesSnapshotsAndRepairs(t *testing.T) {
	notSly := func(c *node.Config) {
		c.Validate = func(_ string, value []byte) error {
			if string(value) == "sly" {
				return errors.New("no")
			}
			return nil
		}
	}
	s := newStage(t, 2, notSly)
	s.troll.Store.Apply(&lww.Tx{Stamp: s.troll.lease(s.puppet).Grant, Ops: []lww.Op{set(s.puppet, component("mood", "sly"))}})
	s.claimToHold(s.host, s.puppet)
	s.run(time.Second)
	s.testify(s.host, s.doctored())
	if got := s.host.value(s.puppet, "mood"); got != "" || s.host.Gossip.Stats().Snapshots != 1 {
		t.Errorf("the puppet is %q, after %d snapshots", got, s.host.Gossip.Stats().Snapshots)
	}
}

func TestARepairCannotInventAnEntityOrRaiseALease(t *testing.T) {
	s := newStage(t, 3)
	troll, term := s.troll.ID(), s.host.Mesh.Charter().Term()
	phantom := lww.ID{Maker: s.avatar.Maker, Entity: s.avatar.Entity + 100}
	s.troll.Store.Apply(&lww.Tx{Stamp: lww.Stamp{Author: troll, Seq: 1}, Player: phantom.Maker, Ops: []lww.Op{{Kind: lww.Spawn, ID: phantom, Traits: &lww.Traits{}}}})
	s.troll.Store.Apply(&lww.Tx{Stamp: lww.Stamp{Author: term.Host, Seq: 1}, Ops: []lww.Op{
		{Kind: lww.Seize, ID: s.puppet, Epoch: lww.Epoch{Term: term}, To: troll, Traits: &lww.Traits{}},
	}})
	for _, m := range s.honest() {
		s.claimToHold(m, phantom)
		s.claimToHold(m, s.puppet)
	}
	s.run(time.Second)
	for _, m := range s.honest() {
		if m.lease(phantom) != nil || m.lease(s.puppet).Traits.Policy != lww.Proximity {
			t.Errorf("node %s has the phantom as %v, and the puppet as %v", m.socket, m.lease(phantom), m.lease(s.puppet))
		}
	}
}

func TestAKeyWithNoSeatCannotWrite(t *testing.T) {
	s := newStage(t, 2, gullible)
	key, tx := alias(1), lww.Tx{Tick: s.host.Tick(s.now), Ops: []lww.Op{{Kind: lww.Despawn, ID: s.door}}}
	s.troll.tell(s.host, wire.Start(wire.Transaction).Uint64(uint64(key.ID())).Uvarint(1).Raw(key[:]).Raw(tx.EncodeBody()).Raw(noSignature))
	s.run(time.Second)
	s.withhold(s.host)
	_ = s.hand(s.troll.snapshot(key, 1, lww.NewStore().Encode()))
	s.run(time.Second)
	if s.host.lease(s.door) == nil || s.host.Gossip.Position(key.ID()) != 0 {
		t.Errorf("the door is %v, and the key's log is at %d", s.host.lease(s.door), s.host.Gossip.Position(key.ID()))
	}
}

// furnish gives the host's world some 2 MB that do not compress, and lets their transactions be pruned.
func (s stage) furnish() {
	random := rand.NewChaCha8([32]byte{})
	for range 200 {
		noise := make([]byte, 10_000)
		_, _ = random.Read(noise)
		s.host.spawn(lww.Shared, lww.Component{Name: "noise", Value: noise})
	}
	s.run(gossip.Retention + 2*time.Second)
}

// countChunks counts the different ones that a member sends, and cuts it off while cut is set.
func (m *member) countChunks(cut *bool) *int {
	count, seen := new(int), map[string]bool{}
	m.tap = func(_ *member, packet []byte) bool {
		link.Dissect(packet, func(msg []byte, first bool) {
			if first && wire.Type(msg[0]) == wire.Chunk && !*cut {
				seen[string(msg)] = true
				*count = len(seen)
			}
		})
		return !*cut
	}
	return count
}

func TestADownloadShowsProgressAndResumesUnderAnotherHost(t *testing.T) {
	s := newStage(t, 3)
	s.furnish()
	cut, never := false, false
	fromHost := s.host.countChunks(&cut)
	newcomer := s.start()
	var last gossip.Progress
	s.until("half of the world", func() bool {
		p := newcomer.Gossip.Progress()
		if p.Done < last.Done || p.Done > p.Total || p.At < last.At {
			t.Fatalf("progress went from %+v to %+v", last, p)
		}
		last = p
		return p.Done > p.Total/2
	})
	if last.Total < 2_000_000 || last.Total > 2_100_000 {
		t.Errorf("the world is said to take %d bytes", last.Total)
	}
	cut = true
	fromSuccessor := s.members[1].countChunks(&never)
	s.until("the rest", newcomer.Leases.Ready)
	if *fromSuccessor > *fromHost {
		t.Errorf("the host sent %d chunks, and its successor %d", *fromHost, *fromSuccessor)
	}
	s.until("one world", func() bool { return slices.Equal(newcomer.world(), s.members[1].world()) })
}

// worth returns the value of an entity's component, or "dead".
func (m *member) worth(id lww.ID, name string) string {
	if m.lease(id) == nil {
		return "dead"
	}
	return m.value(id, name)
}

func TestWhatTheFarSideOfALongSplitWroteArrivesThoughItsAuthorHasGone(t *testing.T) {
	for _, split := range []time.Duration{40 * time.Second, 200 * time.Second} {
		t.Run(fmt.Sprint(split), func(t *testing.T) {
			s := newStage(t, 7)
			witness, mate, author := s.members[4], s.members[5], s.members[6]
			gate, purse, relic := s.host.spawn(lww.Shared), author.spawn(lww.Pinned), mate.spawn(lww.Pinned)
			badge := mate.spawn(lww.Pinned)
			s.run(time.Second)
			apart, crashed := true, false
			for i, m := range s.members {
				m.tap = func(to *member, _ []byte) bool {
					lost := apart && (i < 4) != (slices.Index(s.members, to) < 4) || crashed && (m == author || to == author)
					return !lost
				}
			}
			s.run(time.Second)
			chest := author.spawn(lww.Shared, component("gold", "7"))
			author.commit(set(s.door, component("state", "open")), set(purse, component("gold", "3")), lww.Op{Kind: lww.Despawn, ID: gate})
			mate.commit(lww.Op{Kind: lww.Despawn, ID: relic}, set(badge, component("rank", "2")))
			s.run(time.Second)
			crashed = true
			s.run(split)
			apart = false
			s.until("the heal", func() bool { return s.host.Mesh.Charter().Present(witness.ID()) })
			s.run(20 * time.Second)
			for _, m := range s.members[:6] {
				got := []string{m.worth(chest, "gold"), m.worth(purse, "gold"), m.worth(badge, "rank"), m.worth(gate, ""), m.worth(relic, ""), m.worth(s.door, "state")}
				if want := []string{"7", "3", "2", "dead", "dead", "open"}; !slices.Equal(got, want) {
					t.Errorf("node %s has %q, want %q", m.socket, got, want)
				}
			}
		})
	}
}

func TestARelayServesItsCopyOfAManifestUnlessAFreshOneIsAskedFor(t *testing.T) {
	r := newRoom(t, 3)
	r.run(10 * time.Second)
	relay, asker, fetched := r.members[1], r.members[2], 0
	relay.tap = func(_ *member, packet []byte) bool {
		link.Dissect(packet, func(msg []byte, first bool) {
			if first && wire.Type(msg[0]) == wire.SnapshotAsk {
				fetched++
			}
		})
		return true
	}
	term := asker.Mesh.Charter().Term()
	for i, c := range []struct {
		fresh   bool
		fetched int
	}{{false, 1}, {false, 1}, {true, 2}} {
		asker.tell(relay, wire.Start(wire.SnapshotAsk).Uint32(term.Number).Uint64(uint64(term.Host)).Flags(true, c.fresh))
		r.run(200 * time.Millisecond)
		if fetched != c.fetched {
			t.Fatalf("after ask %d the relay has fetched %d manifests, want %d", i, fetched, c.fetched)
		}
	}
}
