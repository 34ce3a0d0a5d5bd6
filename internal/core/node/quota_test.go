package node_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/binary"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/flate"

	"github.com/dunlin/dunlin/gossip"
	"github.com/dunlin/dunlin/internal/core/link"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// hand gives the host one of gossip's messages as if from the troll, and with no link to slow it.
func (s stage) hand(msg []byte) error {
	return s.host.Gossip.Message(s.now, s.troll.ID(), s.troll.ID(), msg)
}

// push hands the host a transaction of the troll's, some way ahead in its log. Only a gullible node accepts it.
func (s stage) push(ahead uint64, tx lww.Tx) error {
	tx.Tick = s.host.Tick(s.now)
	w := wire.Start(wire.Transaction).Uint64(uint64(s.troll.ID())).Uvarint(s.host.Position(s.troll.ID()) + ahead)
	return s.hand(w.Raw(tx.EncodeBody()).Raw(noSignature))
}

var noSignature = make([]byte, ed25519.SignatureSize)

// padded returns a transaction of about this size that changes nothing.
func padded(size int) lww.Tx { return lww.Tx{Notes: [][]byte{bytes.Repeat([]byte{0xff}, size)}} }

func bulky(names string) (state []lww.Component) {
	value := make([]byte, 256<<10)
	for _, name := range strings.Split(names, "") {
		state = append(state, lww.Component{Name: name, Value: value})
	}
	return state
}

func TestTwiceAQuotaIsAnOffence(t *testing.T) {
	for _, c := range []struct {
		name string
		// The troll makes one transaction after each pause, and may make this many.
		tx      func(s stage) lww.Tx
		pause   time.Duration
		allowed int
		offence gossip.Offence
	}{
		{"transactions", func(stage) lww.Tx { return lww.Tx{} }, 0, 2 * 5000, gossip.Flooded},
		{"bytes", func(stage) lww.Tx { return padded(1 << 20) }, 0, 2 * 20, gossip.Flooded},
		{"stored bytes", func(s stage) lww.Tx {
			return lww.Tx{Ops: []lww.Op{s.troll.spawning(lww.Pinned, bulky("abcd")...)}}
		}, 200 * time.Millisecond, 2 * 24, gossip.Hoarded},
		{"entities", func(s stage) (tx lww.Tx) {
			for range 10_000 {
				tx.Ops = append(tx.Ops, s.troll.spawning(lww.Pinned))
			}
			return tx
		}, 0, 2 * 10, gossip.Hoarded},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newStage(t, 2, gullible)
			s.run(gossip.Retention)
			made := 0
			var told []gossip.Offence
			for ; len(told) == 0 && made < 2*c.allowed; s.run(c.pause) {
				made++
				if err := s.push(1, c.tx(s)); err != nil {
					t.Fatal(err)
				}
				for _, o := range s.host.TakeOffences() {
					told = append(told, o.How)
				}
			}
			if !slices.Equal(told, []gossip.Offence{c.offence}) || made < c.allowed || made > c.allowed+1 {
				t.Fatalf("after %d transactions the host was told %q, want %q after %d", made, told, c.offence, c.allowed)
			}
			s.until("a ban", func() bool { return s.troll.Err() != nil })
		})
	}
}

func TestThriceTheRateQuotaIsNotHeard(t *testing.T) {
	s := newStage(t, 2, gullible)
	before := s.host.Position(s.troll.ID())
	for range 16_000 {
		_ = s.push(1, lww.Tx{})
	}
	if heard := s.host.Position(s.troll.ID()) - before; heard < 14_900 || heard > 15_001 {
		t.Errorf("%d transactions were applied at once, want 15,000", heard)
	}
}

func TestATransactionOverTheLimitIsDropped(t *testing.T) {
	s := newStage(t, 2, gullible)
	if err := s.push(1, padded(gossip.MaxTransaction)); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	if s.push(1, padded(gossip.MaxTransaction+link.MTU)) == nil {
		t.Error("over the limit, it was accepted")
	}
}

func TestTransactionsThatWaitForAGapAreBounded(t *testing.T) {
	for _, c := range []struct{ size, sent, kept int }{{0, 9000, 8191}, {4 << 20, 12, 8}} {
		s := newStage(t, 2, gullible)
		before := s.host.Position(s.troll.ID())
		for i := range c.sent {
			_ = s.push(uint64(2+i), padded(c.size))
		}
		_ = s.push(1, lww.Tx{})
		if kept := int(s.host.Position(s.troll.ID())-before) - 1; kept != c.kept {
			t.Errorf("of %d transactions of %d bytes, %d were kept, want %d", c.sent, c.size, kept, c.kept)
		}
	}
}

func TestAllAuthorsTogetherHaveOnlySoMuchWaitingForAGap(t *testing.T) {
	s, large := newStage(t, 6, gullible), padded(4<<20)
	for _, s.troll = range s.members[1:] {
		for i := range uint64(8) {
			_ = s.push(2+i, large)
		}
	}
	before := s.host.Position(s.troll.ID())
	if _ = s.push(1, lww.Tx{}); s.host.Position(s.troll.ID()) != before+1 {
		t.Errorf("%d of the fifth author's were kept, past the 128 MiB of the others", s.host.Position(s.troll.ID())-before-1)
	}
}

func TestATransactionIsKeptToFillGapsOnlySoLongAndWithinSoManyBytes(t *testing.T) {
	for _, c := range []struct {
		wait      time.Duration
		mebibytes int
		kept      bool
	}{{18 * time.Second, 0, true}, {22 * time.Second, 0, false}, {time.Second, 60, true}, {time.Second, 68, false}} {
		s, pruned := newStage(t, 3, gullible), false
		s.host.tap = func(_ *member, packet []byte) bool {
			link.Dissect(packet, func(msg []byte, first bool) { pruned = pruned || first && wire.Type(msg[0]) == wire.Pruned })
			return true
		}
		asker := s.troll
		for i := range c.mebibytes / 4 {
			s.troll = s.members[1+i%2]
			_ = s.push(1, padded(4<<20))
		}
		s.run(c.wait)
		asker.tell(s.host, wire.Start(wire.Ask).Uint64(uint64(s.host.ID())).Uvarint(1).Uvarint(1))
		if s.run(5 * step); pruned == c.kept {
			t.Errorf("after %v and %d MiB, the host says that its first is pruned: %t", c.wait, c.mebibytes, pruned)
		}
	}
}

func TestATransactionWaitsForAGapOnlySoLong(t *testing.T) {
	s := newStage(t, 2, gullible)
	before := s.host.Position(s.troll.ID())
	_ = s.push(2, lww.Tx{})
	s.run(gossip.Retention + 2*time.Second)
	if _ = s.push(1, lww.Tx{}); s.host.Position(s.troll.ID()) != before+1 {
		t.Error("it was still there")
	}
}

// alias returns one of the many identities that anyone can make up.
func alias(n int) (identity mesh.Identity) {
	binary.BigEndian.PutUint32(identity[:], uint32(n))
	return identity
}

// debut hands the host the first transaction of an alias, and reports whether it was applied.
func (s stage) debut(n int) bool {
	identity, tx := alias(n), lww.Tx{Tick: s.host.Tick(s.now)}
	_ = s.hand(wire.Start(wire.Transaction).Uint64(uint64(identity.ID())).Uvarint(1).Raw(identity[:]).Raw(tx.EncodeBody()).Raw(noSignature))
	return s.host.Position(identity.ID()) == 1
}

func TestAuthorsWithNoSeatShareOneQuotaAndABoundedNumberOfLogs(t *testing.T) {
	s := newStage(t, 2, gullible)
	s.troll.tap = func(*member, []byte) bool { return false }
	s.run(2 * time.Second)
	heard := 0
	for s.debut(heard) {
		heard++
	}
	if heard != 5001 {
		t.Errorf("%d strangers were heard at once, want one member's 5,000", heard-1)
	}
	for range 3 {
		for s.run(10 * time.Second); s.debut(heard); {
			heard++
		}
	}
	if want := 16384 - len(s.members); heard != want {
		t.Errorf("%d strangers have logs, want %d", heard, want)
	}
}

func TestAFullStoreTakesNothingThatNoMemberPaysFor(t *testing.T) {
	s := newStage(t, 2, gullible)
	s.troll.tap = func(_ *member, packet []byte) bool {
		link.Dissect(packet, func(msg []byte, first bool) {
			if first && wire.Type(msg[0]) == wire.Snapshot {
				t.Error("the host asked for a snapshot")
			}
		})
		return true
	}
	for state := bulky("abcd"); s.host.Store.Size() <= 256<<20; {
		s.host.Store.Apply(&lww.Tx{Stamp: lww.Stamp{Author: 1}, Player: 1, Ops: []lww.Op{{
			Kind: lww.Spawn, ID: lww.ID{Maker: 1, Entity: lww.Entity(s.host.Store.Size())}, Components: state,
			Traits: &lww.Traits{DestroyOnLeave: true},
		}}})
	}
	if s.debut(1) {
		t.Error("a stranger was heard")
	}
	s.host.Gossip.Want(s.now, s.troll.ID(), lww.Stamp{Author: 1, Seq: 1 << 20})
	s.troll.commit(set(s.door, component("state", "open")))
	if s.run(time.Second); s.host.value(s.door, "state") != "open" {
		t.Error("a member was not heard")
	}
}

// offer has the host ask for a snapshot, and hands it this one.
func (s stage) offer(compressed []byte) error {
	s.host.Gossip.Doubt()
	s.host.Gossip.Advance(s.host.Gossip.Deadline())
	term := s.host.Charter().Term()
	return s.hand(wire.Start(wire.Snapshot).Uint32(term.Number).Uint64(uint64(term.Host)).Raw(compressed))
}

func TestASnapshotBombIsDefusedAndItsSenderNotAskedAgainSoon(t *testing.T) {
	var mebibyte bytes.Buffer
	if err := flate.StatelessDeflate(&mebibyte, make([]byte, 1<<20), false, nil); err != nil {
		t.Fatal(err)
	}
	bomb := deflate(bytes.Repeat(mebibyte.Bytes(), 4096), nil)

	s := newStage(t, 2)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := s.offer(bomb)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; err == nil || allocated > 4*gossip.MaxSnapshot {
		t.Errorf("4 GiB in %d MiB allocated %d MiB, and gave %v", len(bomb)>>20, allocated>>20, err)
	}
	if took := s.until("an honest snapshot", s.host.Gossip.Synced); took < 30*time.Second {
		t.Errorf("the sender was asked again after %v", took)
	}
}

func TestASnapshotCannotClaimMoreOfALogThanItsAuthorSigned(t *testing.T) {
	s := newStage(t, 2)
	identity := alias(1)
	positions := wire.Writer{}.Count(1).Raw(identity[:]).Uvarint(1 << 40).Uint64(0).Raw(make([]byte, 96)).Count(0)
	if err := s.offer(deflate(nil, positions.Raw(s.troll.Store.Encode()))); err == nil || s.host.Position(identity.ID()) != 0 {
		t.Errorf("the log is at %d, with error %v", s.host.Position(identity.ID()), err)
	}
}

func TestASnapshotThatWasNotAskedForIsIgnored(t *testing.T) {
	s := newStage(t, 2)
	term := s.host.Charter().Term()
	if err := s.hand(wire.Start(wire.Snapshot).Uint32(term.Number).Uint64(uint64(term.Host)).Text("not read")); err != nil {
		t.Errorf("it was read: %v", err)
	}
}
