package gossip

import (
	"cmp"
	"slices"
	"time"

	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// A snapshot is served again for a second, or for as long as it would take to send at
	// reuseRate, up to maxReuse. The transactions made since go with it, so those must still be kept.
	reuseRate = 128 << 10
	minReuse  = time.Second
	maxReuse  = 8 * time.Second
	// A snapshot's chunks are kept until nobody has asked for one for chunkLife.
	chunkLife    = 30 * time.Second
	maxPublished = 4
)

func reuseFor(m *manifest) time.Duration {
	return min(max(time.Duration(m.size())*time.Second/reuseRate, minReuse), maxReuse)
}

// publisher makes and keeps this peer's own snapshots.
type publisher struct {
	*replica
	// making has at most one export of each extent.
	making    []*export
	published []*publication
}

type publication struct {
	manifest       *manifest
	chunks         map[chunkID][]byte
	doneAt, usedAt time.Duration
}

// fresh returns a recent snapshot that suits, or nil. Then one is on its way, and advance will return it.
func (p *publisher) fresh(now time.Duration, of extent, suits func(*manifest) bool) *manifest {
	for _, old := range slices.Backward(p.published) {
		if m := old.manifest; m.extent == of && m.term == p.store.Lineage().Head() && now-old.doneAt < reuseFor(m) && suits(m) {
			old.usedAt = now
			return m
		}
	}
	if !slices.ContainsFunc(p.making, func(e *export) bool { return e.manifest.extent == of }) {
		p.start(now, of)
	}
	return nil
}

func (p *publisher) start(now time.Duration, of extent) {
	m := manifest{identity: p.own.identity, signer: p.own.author, extent: of, term: p.store.Lineage().Head(), made: p.mesh.Tick(now), positions: map[mesh.ID]uint64{}}
	for _, l := range p.logs.order {
		if l.position > 0 {
			m.lines = append(m.lines, line{l.head, now - l.activeAt})
			m.positions[l.author] = l.position
		}
	}
	p.making = append(p.making, newExport(p.store, m, func(r *lww.Record) bool { return of == wholeWorld || r.Concerns(m.signer) }))
}

// step works on the exports, and returns those that it has finished.
func (p *publisher) step(now time.Duration) (done []*manifest) {
	p.making = slices.DeleteFunc(p.making, func(e *export) bool {
		if !e.step() {
			return false
		}
		m := e.manifest
		m.signed = p.mesh.Sign(m.encode())
		p.keep(&publication{&m, e.chunks, now, now})
		done = append(done, &m)
		return true
	})
	return done
}

func (p *publisher) keep(next *publication) {
	// One with no chunks needs no keeping once it is out of date, and must not push out one that is being fetched.
	p.published = slices.DeleteFunc(p.published, func(old *publication) bool {
		return len(old.chunks) == 0 && old.manifest.extent == next.manifest.extent
	})
	for _, old := range p.published {
		for id := range next.chunks {
			if same := old.chunks[id]; same != nil {
				next.chunks[id] = same
			}
		}
	}
	if len(p.published) == maxPublished {
		idlest := slices.MinFunc(p.published, func(a, b *publication) int { return cmp.Compare(a.usedAt, b.usedAt) })
		p.published = slices.DeleteFunc(p.published, func(old *publication) bool { return old == idlest })
	}
	p.published = append(p.published, next)
}

func (p *publisher) chunk(now time.Duration, id chunkID) (packed []byte) {
	for _, old := range p.published {
		if found := old.chunks[id]; found != nil {
			packed = found
			old.usedAt = now
		}
	}
	return packed
}

func (p *publisher) expire(now time.Duration) {
	p.published = slices.DeleteFunc(p.published, func(old *publication) bool { return now-old.usedAt > chunkLife })
}
