package node_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

func TestAPretenderCannotUseUpTheTermNumbers(t *testing.T) {
	for leap, outbid := range map[uint32]bool{4096: true, 4097: false} {
		s := newStage(t, 3)
		before := s.host.Mesh.Charter().Term().Number
		s.troll.Mesh.Charter().Lineage[0].Last = before + leap - 1
		s.troll.Mesh.Room().OpenTerm(s.now)
		if s.run(4 * time.Second); s.host.Mesh.Charter().Host != s.host.ID() || s.host.Mesh.Charter().Term().Number > before+leap != outbid {
			t.Errorf("after a leap of %d the host follows %+v", leap, s.host.Mesh.Charter().Term())
		}
	}
}

func TestAPretenderCannotShrinkTheRoomToItself(t *testing.T) {
	for name, keep := range map[string]func(s stage) []mesh.ID{
		"alone":             func(s stage) []mesh.ID { return []mesh.ID{s.troll.ID()} },
		"ahead of the host": func(s stage) []mesh.ID { return []mesh.ID{s.troll.ID(), s.host.ID()} },
	} {
		for _, rank := range []int{1, 3} {
			t.Run(fmt.Sprint(name, ", admitted as number ", rank), func(t *testing.T) {
				s := newStage(t, 4)
				s.troll = s.members[rank]
				current := s.troll.Mesh.Charter()
				current.Seats = nil
				for _, id := range keep(s) {
					seat := *current.Seat(id)
					if id != s.troll.ID() {
						seat.Standing = charter.Absent
					}
					current.Seats = append(current.Seats, seat)
				}
				s.troll.commit(lww.Op{Kind: lww.Seize, ID: s.wolf, Epoch: lww.Epoch{Term: s.troll.Mesh.Room().NextTerm()}, To: s.troll.ID(), Traits: &lww.Traits{Policy: lww.Request}})
				s.troll.Mesh.Room().OpenTerm(s.now)
				for range 80 {
					if s.run(100 * time.Millisecond); s.host.Mesh.Charter().Host != s.host.ID() || s.host.lease(s.wolf).Holder != s.host.ID() {
						t.Fatal("the host has given way")
					}
				}
			})
		}
	}
}
