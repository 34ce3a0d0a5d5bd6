package delivery_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/dunlin/dunlin/internal/core/delivery"
	"github.com/dunlin/dunlin/mesh"
)

// wires records what a Notes sends. Peer 2's notes should come from peer 3.
type wires struct {
	sent [][]byte
	how  []mesh.Delivery
}

func (w *wires) Send(_ time.Duration, _ mesh.ID, msg []byte, d mesh.Delivery) bool {
	w.sent, w.how = append(w.sent, msg), append(w.how, d)
	return true
}

func (w *wires) Spread(now time.Duration, _, _ mesh.ID, msg []byte, d mesh.Delivery) {
	w.Send(now, 0, msg, d)
}

func (*wires) OnRoute(_ time.Duration, _, via mesh.ID) bool { return via == 3 }

// spread returns some notes as peer 2 sends them to everyone.
func spread(notes ...delivery.Note) [][]byte {
	var out wires
	sender := delivery.NewNotes(2, newWorld(3).peers[2], &out)
	for _, note := range notes {
		sender.Send(0, 0, note, mesh.Normal)
	}
	return out.sent
}

func listener() (*delivery.Notes, *wires) {
	out := new(wires)
	return delivery.NewNotes(1, newWorld(3).peers[1], out), out
}

func hear(t *testing.T, n *delivery.Notes, now time.Duration, via mesh.ID, packets ...[]byte) (heard []string) {
	t.Helper()
	for _, packet := range packets {
		if err := n.Spread(now, via, packet); err != nil {
			t.Fatal(err)
		}
	}
	for _, note := range n.Take(now, 0) {
		heard = append(heard, string(note.Data))
	}
	return heard
}

func TestANoteIsHeardAndRelayedOnceAndOnlyFromItsRoute(t *testing.T) {
	n, out := listener()
	p := spread(delivery.Note{Data: []byte("a")})[0]
	if heard := hear(t, n, 0, 4, p); heard != nil || out.sent != nil {
		t.Errorf("from off the route it heard %q and relayed %d", heard, len(out.sent))
	}
	if heard := hear(t, n, 0, 3, p, p); !slices.Equal(heard, []string{"a"}) || len(out.sent) != 1 {
		t.Errorf("of two copies it heard %q and relayed %d", heard, len(out.sent))
	}
}

func TestAnOlderLatestNoteNeverFollowsANewerButCannotBeShutOutForGood(t *testing.T) {
	n, _ := listener()
	latest := func(text string) delivery.Note { return delivery.Note{Latest: true, Data: []byte(text)} }
	p := spread(latest("a"), latest("b"), latest("c"), latest("d"))
	if heard := hear(t, n, 0, 3, p[0], p[3], p[1]); !slices.Equal(heard, []string{"d"}) {
		t.Errorf("heard %q, want the newest alone", heard)
	}
	if heard := hear(t, n, time.Minute, 3, p[2]); !slices.Equal(heard, []string{"c"}) {
		t.Errorf("a minute later it heard %q, want the channel to be open again", heard)
	}
}

func TestNotesAreBoundedInCountAndInChannels(t *testing.T) {
	var plain, latest []delivery.Note
	for i := range 9000 {
		plain, latest = append(plain, delivery.Note{}), append(latest, delivery.Note{Latest: true, Channel: strconv.Itoa(i)})
	}
	for want, notes := range map[int][]delivery.Note{8192: plain, 256: latest[:300]} {
		n, _ := listener()
		if got := len(hear(t, n, 0, 3, spread(notes...)...)); got != want {
			t.Errorf("kept %d of %d, want %d", got, len(notes), want)
		}
	}
}

func TestNotesPastTheirRateAreRelayedLastAndNotResent(t *testing.T) {
	n, out := listener()
	hear(t, n, 0, 3, spread(slices.Repeat([]delivery.Note{{Latest: true, Data: make([]byte, delivery.MaxNote)}}, 40)...)...)
	prompt := slices.IndexFunc(out.how, func(d mesh.Delivery) bool { return d.Lane == mesh.Bulk })
	if prompt != 17 || !out.how[0].Reliable || out.how[39].Reliable {
		t.Errorf("%d were relayed promptly, want a second's worth; the first and the last went as %v and %v", prompt, out.how[0], out.how[39])
	}
}
