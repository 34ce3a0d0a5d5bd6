package ownership

import (
	"slices"
	"testing"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// seats is a room in which all are present, and all but one can be reached.
type seats struct {
	charter *charter.Charter
	lost    mesh.ID
}

func (s *seats) Settled() *charter.Charter { return s.charter }
func (s *seats) Here(id mesh.ID) bool      { return id != s.lost }
func (s *seats) Version() uint64           { return uint64(s.lost) }

func TestTheRosterListsWhoHasAnnouncedAndIsHereInOrderOfAdmission(t *testing.T) {
	room := &seats{charter: &charter.Charter{Seats: []charter.Seat{{ID: 3}, {ID: 2}, {ID: 4}, {ID: 5}}}}
	store, roster := lww.NewStore(), newRoster(1, room)
	store.Watch(roster.track)
	announce := func(by, as mesh.ID, p Presence) {
		op := lww.Op{Kind: lww.Spawn, ID: lww.ID{Maker: lww.Player(by), Entity: presenceEntity(as)}, Traits: &lww.Traits{}, Components: []lww.Component{encode(presenceName, p, 0)}}
		store.Apply(&lww.Tx{Stamp: lww.Stamp{Author: by, Seq: 1}, Player: lww.Player(by), Ops: []lww.Op{op}})
	}
	check := func(want ...string) {
		t.Helper()
		var got []string
		for _, p := range roster.Players() {
			got = append(got, p.Name)
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	announce(2, 2, Presence{Name: "second"})
	announce(3, 3, Presence{Name: "first"})
	announce(4, 3, Presence{Name: "in another's place"})
	announce(5, 5, Presence{Name: "in no scope", Scope: "/"})
	check("first", "second")
	room.lost = 3
	check("second")
}
