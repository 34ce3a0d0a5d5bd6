package mesh

import (
	"cmp"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/wire"
)

const (
	maxAdvertLinks = MaxMembers + 64
	maxSocketID    = 128
	maxLatency     = 10 * time.Second
)

// advert is a peer's signed statement of its links, and of what it asks of the host.
type advert struct {
	seq uint64
	charter.Stance
	// thin asks the room to spare the peer's uplink, and left is its goodbye.
	thin, left bool
	socket     string
	// links are sorted by peer.
	links []advertLink
}

type advertLink struct {
	peer    ID
	latency time.Duration
}

func (a *advert) find(peer ID) (int, bool) {
	return slices.BinarySearchFunc(a.links, peer, func(l advertLink, id ID) int { return cmp.Compare(l.peer, id) })
}

func (a *advert) lists(peer ID) bool {
	_, ok := a.find(peer)
	return ok
}

func (a *advert) encode(who *Identity) wire.Writer {
	w := a.Append(wire.Start(wire.Advert).Raw(who[:]).Uvarint(a.seq)).Flags(a.thin, a.left).Text(a.socket).Count(len(a.links))
	for _, l := range a.links {
		w = w.Uint64(uint64(l.peer)).Count(int(l.latency / time.Millisecond))
	}
	return w
}

// decode reads what follows an advert's identity and sequence number.
func (a *advert) decode(r *wire.Reader) error {
	a.Stance = charter.ReadStance(r)
	r.Flags(&a.thin, &a.left)
	a.socket = string(r.Bytes(maxSocketID))
	a.links = make([]advertLink, r.Count(maxAdvertLinks))
	for i := range a.links {
		a.links[i] = advertLink{ID(r.Uint64()), time.Duration(r.Count(int(maxLatency/time.Millisecond))) * time.Millisecond}
		if i > 0 && a.links[i-1].peer >= a.links[i].peer {
			r.Fail()
		}
	}
	return r.End()
}
