package gossip

import (
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// fingerprint shortens a chain. It differs for each pair of peers, so an author
// cannot search for two versions that look alike everywhere.
func fingerprint(chain uint64, a, b mesh.ID) uint16 {
	return uint16((chain ^ uint64(a+b)) * 0x9e3779b97f4a7c15 >> 48)
}

// tellPositions tells the neighbours that have waited longest which logs have moved.
func (f *gapFiller) tellPositions(now time.Duration) {
	if now < f.positionsAt || !f.founded {
		return
	}
	interval := max(positionsInterval, f.patience.at(now)/2)
	for range positionsFanout {
		var n *neighbour
		for _, other := range f.neighbours {
			if other.toldAt < now && (n == nil || other.toldAt < n.toldAt) && f.mesh.Backbone(other.id) {
				n = other
			}
		}
		if n == nil {
			break
		}
		interval = max(interval, min(f.mesh.RoundTrip(n.id), time.Second))
		w := wire.Start(wire.Positions)
		for _, l := range f.logs.movedSince(now, n.told) {
			w = w.Uint64(uint64(l.author)).Uvarint(l.position).Uint16(fingerprint(l.chain, f.own.author, n.id))
		}
		n.toldAt = now
		if len(w) == 1 || f.mesh.Send(now, n.id, w, mesh.Delivery{Lane: mesh.Normal, Reliable: true, Patience: 100 * time.Millisecond}) {
			n.told = f.logs.changes
		}
	}
	f.positionsAt = now + interval
}

func (f *gapFiller) onPositions(now time.Duration, from mesh.ID, r wire.Reader) error {
	n := f.neighbour(from)
	for n != nil && r.More() {
		has, theirs := lww.Stamp{Author: mesh.ID(r.Uint64()), Seq: r.Uvarint()}, r.Uint16()
		switch l := f.logs.of(has.Author); {
		case r.Err() != nil:
		case l == f.own:
			f.acknowledged = max(f.acknowledged, min(has.Seq, l.position))
		case !f.logs.applied(has):
			f.want(now, from, has)
		case l != nil && !l.exposed && now-l.askedAt > askInterval:
			if e := l.find(has.Seq); e != nil && fingerprint(e.chain, f.own.author, from) != theirs {
				// The two have different versions of this log. Showing it ours lets it find where.
				l.askedAt = now
				f.serve(now, from, l, max(l.oldest(), has.Seq-min(has.Seq, maxAsked-1)), has.Seq)
			}
		}
	}
	return r.Err()
}
