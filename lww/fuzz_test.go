package lww_test

import (
	"testing"
	"time"

	"github.com/dunlin/dunlin/lww"
)

// FuzzTransactionAndSnapshot applies any transaction, and then takes any snapshot: as a member's word, which
// must leave what others hold alone, and as the host's. The store must always be one that a newcomer would accept.
func FuzzTransactionAndSnapshot(f *testing.F) {
	const honest, troll = 1, 2
	id := func(maker lww.Player, policy lww.Policy) lww.ID {
		return lww.ID{Maker: maker, Entity: lww.MakeEntity(lww.Domain(maker), 1+uint32(policy))}
	}
	state := []lww.Component{{Name: "a", Value: []byte{1}, Tick: 5}, {Name: "b", Value: []byte{2}, Streamed: true}}
	furnished := func() *lww.Store {
		s := lww.NewStore()
		s.SetLineage(lww.Lineage{{Host: honest, First: 1, Last: 2}})
		for _, maker := range []lww.Player{honest, troll} {
			tx := lww.Tx{Stamp: lww.Stamp{Author: lww.Author(maker), Seq: 1}, Player: maker}
			for policy := range lww.Shared + 1 {
				tx.Ops = append(tx.Ops, lww.Op{Kind: lww.Spawn, ID: id(maker, policy), Components: state, Traits: &lww.Traits{Policy: policy}})
			}
			s.Apply(&tx)
		}
		return s
	}
	for kind := lww.Spawn; kind <= lww.Seize; kind++ {
		op := lww.Op{Kind: kind, ID: id(troll, lww.Request), Components: state, To: troll, Traits: &lww.Traits{Policy: lww.Request}}
		if kind == lww.Seize {
			op.ID, op.Epoch.Term = id(honest, lww.Request), lww.Term{Number: 2, Host: troll}
		}
		tx := lww.Tx{After: []lww.Stamp{{Author: honest, Seq: 1}}, Ops: []lww.Op{op}, Notes: [][]byte{{1}}}
		f.Add(tx.EncodeBody(), furnished().Encode(op.ID, id(honest, lww.Shared)))
	}

	f.Fuzz(func(t *testing.T, body, snapshot []byte) {
		s := furnished()
		held := []lww.ID{id(honest, lww.Pinned), id(honest, lww.Proximity), id(honest, lww.Request)}
		tx := lww.Tx{Stamp: lww.Stamp{Author: troll, Seq: 2}, Player: troll}
		if tx.DecodeBody(body) == nil {
			s.Apply(&tx)
		}
		untouched := func() {
			for _, id := range held {
				if l := s.Record(id).Live(); l == nil || l.Holder != honest || len(l.Cells) != 2 || l.Cells[0].By != l.Grant || l.Cells[1].By != l.Grant {
					t.Fatalf("another author has made %v into %+v", id.Entity, l)
				}
			}
		}
		untouched()
		if used := s.Usage(honest); used.Bytes > furnished().Usage(honest).Bytes {
			t.Fatalf("another author has run up a bill of %+v", used)
		}
		if snap, err := decode(snapshot); err == nil {
			word := &lww.Word{Author: troll, Player: troll, Copy: snap, Positions: map[lww.Author]uint64{honest: 1, troll: 9}}
			applied, room := func(by lww.Stamp) bool { return by.Seq <= 2 }, lww.Usage{Entities: 1 << 20, Bytes: 1 << 30}
			s.Accept(&lww.Testimony{Witness: *word, Authors: map[lww.Author]lww.Player{troll: troll}, Apart: true, Applied: applied}, troll, room, room)
			for _, id := range held {
				s.Restate(word, id, room)
			}
			untouched()
			never := func(*lww.Lease) bool { return false }
			s.Merge(snap, never, never, func(lww.Stamp) bool { return true })
			s.Replace(snap, held[0])
		}
		if _, err := decode(s.Encode()); err != nil {
			t.Fatal(err)
		}
		for _, now := range []time.Duration{0, time.Second} {
			s.Prune(now, func(*lww.Lease, bool) time.Duration { return 0 })
		}
		if left := s.Usage(troll); left != (lww.Usage{}) {
			t.Fatalf("an empty store still charges %+v", left)
		}
	})
}
