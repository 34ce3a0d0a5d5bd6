package node_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/mesh"
)

func TestMailToOnePeerIsBounded(t *testing.T) {
	for _, c := range []struct{ size, queued int }{{1, 4096}, {mesh.MaxMail, 16}, {mesh.MaxMail + 1, 0}} {
		s, queued := newStage(t, 2), 0
		for queued <= c.queued && s.host.Mesh.Post(s.now, s.troll.ID(), make([]byte, c.size), mesh.Bulk) {
			queued++
		}
		if queued != c.queued {
			t.Errorf("%d letters of %d bytes were queued, want %d", queued, c.size, c.queued)
		}
	}
}

func TestMadeUpPeersAreBoundedAndSoonForgotten(t *testing.T) {
	const sent = 2100
	s := newStage(t, 2, gullible)
	for i := range sent {
		identity := alias(i)
		s.troll.tell(s.host, charter.Stance{Domain: 1}.Append(wire.Start(wire.Advert).Raw(identity[:]).Count(1)).Flags().Text("").Count(0).Raw(noSignature))
	}
	known := func() (n int) {
		for i := range sent {
			identity := alias(i)
			if _, ok := s.host.Mesh.Identity(identity.ID()); ok {
				n++
			}
		}
		return n + len(s.members)
	}
	s.run(time.Second / 2)
	if known() != 2048 {
		t.Errorf("the host knows %d peers, want 2048", known())
	}
	s.run(2 * time.Second)
	if known() > 2048*3/4 {
		t.Errorf("the host still knows %d peers", known())
	}
}

func TestStrangersOffersAreBoundedInSizeAndNumber(t *testing.T) {
	s := newStage(t, 2)
	offer := func(from, size int) (answered bool) {
		before := s.host.answered
		s.host.SocketData(s.now, fmt.Sprint("stranger", from), fmt.Appendf(nil, `{"Dunlin":{"kind":1,"token":"1","text":%q}}`, strings.Repeat("x", size)))
		return s.host.answered > before
	}
	if offer(0, 16<<10+1) || !offer(0, 16<<10) {
		t.Error("an offer should be at most 16 KiB")
	}
	for i := range 100 {
		offer(i, 1)
	}
	s.run(time.Second)
	if s.host.answered != 15 || !s.host.Mesh.Linked(s.troll.ID()) {
		t.Errorf("the host answered %d offers, want 15, beside the link that it has", s.host.answered)
	}
}
