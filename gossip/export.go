package gossip

import (
	"crypto/sha256"
	"time"

	"github.com/dunlin/dunlin/lww"
)

const (
	// An export encodes exportStep bytes at a time, so that it holds the node's lock for a few milliseconds.
	exportStep     = 256 << 10
	exportInterval = 10 * time.Millisecond
	// A chunk has at least minChunk bytes, and ends after about as many again.
	minChunk = maxChunk / 4
)

// export cuts a snapshot of a store into chunks, a step at a time.
type export struct {
	manifest manifest
	chunks   map[chunkID][]byte

	records *lww.Export
	// open has what is encoded and not yet in a chunk.
	open []byte
}

// newExport takes the snapshot that m describes, of the records that want accepts.
func newExport(store *lww.Store, m manifest, want func(*lww.Record) bool) *export {
	e := &export{manifest: m, chunks: map[chunkID][]byte{}}
	e.records, e.open = store.Export(want)
	return e
}

// step does some of the work, and reports whether the manifest is now ready to sign.
func (e *export) step() (done bool) {
	for work := 0; work < exportStep; {
		if len(e.open) > maxChunk {
			e.cut(maxChunk)
			work += maxChunk / 2
			continue
		}
		before := len(e.open)
		open, id, ok := e.records.Next(e.open)
		if !ok {
			e.records.Close()
			e.manifest.last = deflate(nil, e.open)
			return true
		}
		e.open = open
		work += min(len(open)-before, maxChunk)
		if minChunk <= len(open) && len(open) <= maxChunk && endsChunk(id, len(open)-before) {
			e.cut(len(open))
		}
	}
	return false
}

// endsChunk depends on one record alone. So a change moves no cut that is far from it, and a
// download that has to start again with a newer snapshot finds that it has most of the chunks.
func endsChunk(id lww.ID, size int) bool {
	return int((uint64(id.Maker)^uint64(id.Entity))*0x9e3779b97f4a7c15>>40%minChunk) < size
}

func (e *export) cut(size int) {
	packed := deflate(nil, e.open[:size])
	id := chunkID(sha256.Sum256(packed))
	e.chunks[id] = packed
	e.manifest.chunks = append(e.manifest.chunks, chunkRef{id, len(packed)})
	e.open = e.open[size:]
}
