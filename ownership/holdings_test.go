package ownership

import (
	"testing"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/lww"
)

func TestHoldingsFollowTheStore(t *testing.T) {
	const self, other = 1, 2
	store, h, absent := lww.NewStore(), newHoldings(self), false
	store.Watch(func(r *lww.Record) {
		u := never
		if r.Live() != nil {
			u = urgencyOf(r.Live(), false)
		}
		h.track(r, u, absent)
	})
	var seq uint64
	commit := func(by lww.Author, op lww.Op) {
		seq++
		store.Apply(&lww.Tx{Stamp: lww.Stamp{Author: by, Seq: seq}, Player: lww.Player(by), Ops: []lww.Op{op}})
	}
	wolf := lww.ID{Maker: other, Entity: 1}
	for i, traits := range []lww.Traits{{Policy: lww.Proximity}, {Policy: lww.Request}, {Policy: lww.Pinned}, {Policy: lww.Pinned, DestroyOnLeave: true}} {
		commit(other, lww.Op{Kind: lww.Spawn, ID: lww.ID{Maker: other, Entity: lww.Entity(i + 1)}, Traits: &traits})
	}
	if want := [urgencies]int{atOnce: 1, onceLeft: 1, unlessRestarted: 1}; h.stakes[other] != want || h.load[other] != 2 {
		t.Errorf("the other has %v at stake and a load of %d", h.stakes[other], h.load[other])
	}
	absent = true
	commit(other, lww.Op{Kind: lww.Grant, ID: wolf, To: self})
	if len(h.held.list) != 1 || !h.withheld[store.Record(wolf)] || h.load[other] != 1 {
		t.Errorf("after a grant to an absent peer: %+v", h)
	}
	commit(self, lww.Op{Kind: lww.Despawn, ID: wolf, Epoch: lww.Epoch{Counter: 1}})
	if _, kept := h.stakes[self]; kept || len(h.held.list)+len(h.withheld) > 0 {
		t.Errorf("after a despawn: %+v", h)
	}
}

func TestAMinterNeverGivesAnIDThatItsPlayerHasUsed(t *testing.T) {
	m := minter{player: 1}
	next := func(what string, want lww.Entity) {
		t.Helper()
		if got, err := m.mint(); err != nil || got.Entity != want {
			t.Errorf("%s: got %v, %v; want %v", what, got.Entity, err, want)
		}
	}
	m.sit(&charter.Seat{Domain: 5})
	next("at first", lww.MakeEntity(5, 1))
	m.skip(lww.ID{Maker: 1, Entity: lww.MakeEntity(5, 9)})
	m.skip(lww.ID{Maker: 2, Entity: lww.MakeEntity(5, 99)})
	m.sit(&charter.Seat{Domain: 5, First: 3})
	next("past a loaded id", lww.MakeEntity(5, 10))
	m.sit(&charter.Seat{Domain: 6, First: lww.MaxCounter - 1})
	next("in another domain", lww.MakeEntity(6, lww.MaxCounter-1))
	if _, err := m.mint(); !m.runningOut() || err == nil {
		t.Errorf("at the end of a domain: %v", err)
	}
}
