package node_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/binary"
	"slices"
	"strings"
	"testing"
	"time"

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
	w := wire.Start(wire.Transaction).Uint64(uint64(s.troll.ID())).Uvarint(s.host.Gossip.Position(s.troll.ID()) + ahead)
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
	before := s.host.Gossip.Position(s.troll.ID())
	for range 16_000 {
		_ = s.push(1, lww.Tx{})
	}
	if heard := s.host.Gossip.Position(s.troll.ID()) - before; heard < 14_900 || heard > 15_001 {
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
		before := s.host.Gossip.Position(s.troll.ID())
		for i := range c.sent {
			_ = s.push(uint64(2+i), padded(c.size))
		}
		_ = s.push(1, lww.Tx{})
		if kept := int(s.host.Gossip.Position(s.troll.ID())-before) - 1; kept != c.kept {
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
	before := s.host.Gossip.Position(s.troll.ID())
	if _ = s.push(1, lww.Tx{}); s.host.Gossip.Position(s.troll.ID()) != before+1 {
		t.Errorf("%d of the fifth author's were kept, past the 128 MiB of the others", s.host.Gossip.Position(s.troll.ID())-before-1)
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
	before := s.host.Gossip.Position(s.troll.ID())
	_ = s.push(2, lww.Tx{})
	s.run(gossip.Retention + 2*time.Second)
	if _ = s.push(1, lww.Tx{}); s.host.Gossip.Position(s.troll.ID()) != before+1 {
		t.Error("it was still there")
	}
}

// alias returns one of the many identities that anyone can make up.
func alias(n int) (identity mesh.Identity) {
	binary.BigEndian.PutUint32(identity[:], uint32(n))
	return identity
}
