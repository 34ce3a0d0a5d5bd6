package gossip

import (
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
)

const (
	// window is how many chunks are asked for at a time.
	window = 8
	// decodeStep is how many chunks are decoded at a time, when many are at hand already.
	decodeStep = exportStep / maxChunk
)

// download gathers one snapshot's chunks, in any order and from anyone, and decodes them as they come.
type download struct {
	manifest *manifest
	// have keeps each chunk to the end, for the download of a newer snapshot to start from.
	have  map[chunkID][]byte
	asked map[chunkID]bool
	// The chunks before requested are here or have been asked for. Those before decoded have gone to the decoder.
	requested, decoded int
	// done is the bytes of the manifest and of those.
	done, total int

	decoder  *lww.Decoder
	inflater inflater
}

// newDownload starts a download. It takes over the chunks of an earlier one, if there was one.
func newDownload(m *manifest, decoder *lww.Decoder, earlier *download) *download {
	d := &download{manifest: m, have: map[chunkID][]byte{}, asked: map[chunkID]bool{}, decoder: decoder, done: len(m.signed), total: m.size()}
	if earlier != nil {
		for _, c := range m.chunks {
			if packed := earlier.have[c.id]; packed != nil {
				d.have[c.id] = packed
			}
		}
	}
	return d
}

// wanted returns the chunks to ask for now.
func (d *download) wanted() (ids []chunkID) {
	for ; d.requested < len(d.manifest.chunks) && len(d.asked) < window; d.requested++ {
		if id := d.manifest.chunks[d.requested].id; d.have[id] == nil && !d.asked[id] {
			d.asked[id] = true
			ids = append(ids, id)
		}
	}
	return ids
}

// askAgain has wanted repeat what has not come.
func (d *download) askAgain() {
	clear(d.asked)
	d.requested = d.decoded
}

// take reports whether a chunk was asked for.
func (d *download) take(id chunkID, packed []byte) bool {
	if !d.asked[id] {
		return false
	}
	delete(d.asked, id)
	d.have[id] = packed
	return true
}

// decodable reports whether decode has work to do.
func (d *download) decodable() bool {
	return d.decoded == len(d.manifest.chunks) || d.have[d.manifest.chunks[d.decoded].id] != nil
}

// decode works on the chunks that are next in order. It returns the snapshot once that is whole.
func (d *download) decode() (*lww.Snapshot, error) {
	for i := 0; i < decodeStep && d.decodable(); i++ {
		if d.decoded == len(d.manifest.chunks) {
			if err := d.feed(d.manifest.last); err != nil {
				return nil, err
			}
			return d.decoder.Finish()
		}
		c := d.manifest.chunks[d.decoded]
		if len(d.have[c.id]) != c.size {
			return nil, wire.ErrMalformed
		}
		if err := d.feed(d.have[c.id]); err != nil {
			return nil, err
		}
		d.decoded++
		d.done += c.size
	}
	return nil, nil
}

func (d *download) feed(packed []byte) error {
	piece, err := d.inflater.inflate(packed, maxChunk)
	if err != nil {
		return err
	}
	return d.decoder.Feed(piece)
}
