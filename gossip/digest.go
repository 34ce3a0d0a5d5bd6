package gossip

import (
	"hash/crc32"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const buckets = 32

// digest hashes a store's live entities, by bucket.
type digest [buckets]uint16

// summary describes one live entity. The zero summary is that of a missing one.
type summary struct {
	holder mesh.ID
	// writes hashes which transactions made the state, and values what they wrote.
	writes, values uint32
}

func (s summary) missing() bool { return s == summary{} }

func (s summary) write(w wire.Writer) wire.Writer {
	return w.Uint64(uint64(s.holder)).Uint32(s.writes).Uint32(s.values)
}

func readSummary(r *wire.Reader) summary { return summary{mesh.ID(r.Uint64()), r.Uint32(), r.Uint32()} }

func writeID(w wire.Writer, id lww.ID) wire.Writer {
	return w.Uint64(uint64(id.Maker)).Uint32(uint32(id.Entity))
}

func readID(r *wire.Reader) lww.ID {
	return lww.ID{Maker: lww.Player(r.Uint64()), Entity: lww.Entity(r.Uint32())}
}

func bucketOf(id lww.ID) int { return int((uint64(id.Maker) + uint64(id.Entity)) % buckets) }

func summarise(l *lww.Lease) summary {
	fold := func(h, v uint64) uint64 { return (h ^ v ^ h>>29) * 0x9e3779b97f4a7c15 }
	writes := fold(fold(uint64(l.Grant.Author), l.Grant.Seq), uint64(l.Epoch.Counter))
	values := fold(uint64(l.Holder), uint64(l.Traits.Policy))
	for i := range l.Cells {
		c := &l.Cells[i]
		writes = fold(fold(writes, uint64(c.By.Author)), c.By.Seq)
		values = fold(hash(values, []byte(c.Component.Name)), uint64(crc32.ChecksumIEEE(c.Component.Value)))
	}
	return summary{l.Holder, uint32(writes >> 32), uint32(values>>32) | 1}
}

// summary describes an entity, or is zero if it is not one that digests cover.
func (r *replica) summary(id lww.ID) summary {
	if record := r.store.Record(id); record != nil && r.audited(record.Live()) {
		return summarise(record.Live())
	}
	return summary{}
}

// summaries calls f for each live entity in the given buckets.
func (r *replica) summaries(mask uint32, f func(lww.ID, summary)) {
	for record := range r.store.Records() {
		if mask>>bucketOf(record.ID)&1 != 0 && r.audited(record.Live()) {
			f(record.ID, summarise(record.Live()))
		}
	}
}

// audited leaves out what each peer drops in its own time: the destroy-on-leave entities of those who are not here.
func (r *replica) audited(l *lww.Lease) bool {
	return l != nil && (l.Keeper() == 0 || r.mesh.Charter().Present(l.Keeper()))
}

func (r *replica) digest() (sums digest) {
	r.summaries(1<<buckets-1, func(id lww.ID, s summary) {
		sums[bucketOf(id)] += uint16((s.writes ^ s.values ^ uint32(id.Entity)) * 0x9e3779b1 >> 16)
	})
	return sums
}
