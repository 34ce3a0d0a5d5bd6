package gossip

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// furnished returns a store of some 2 MB that do not compress, in entities from tiny to several chunks.
func furnished() *lww.Store {
	store, random := lww.NewStore(), rand.NewChaCha8([32]byte{})
	for i := range 1000 {
		value := make([]byte, 1+i*3)
		if i == 500 {
			value = make([]byte, 3*maxChunk)
		}
		_, _ = random.Read(value)
		store.Apply(&lww.Tx{Stamp: lww.Stamp{Author: 1, Seq: 1}, Player: 1, Ops: []lww.Op{{
			Kind: lww.Spawn, ID: lww.ID{Maker: 1, Entity: lww.Entity(1 + i)}, Traits: &lww.Traits{}, Components: []lww.Component{{Name: "a", Value: value}},
		}}})
	}
	return store
}

// exported returns a finished export, its manifest as it arrives, and how many steps it took.
func exported(t testing.TB, store *lww.Store) (e *export, m *manifest, steps int) {
	e = newExport(store, manifest{lines: []line{{head: head{identity: mesh.Identity{1}, position: 1}}}}, func(*lww.Record) bool { return true })
	for steps = 1; !e.step(); {
		steps++
	}
	m, err := decodeManifest(e.manifest.encode().Raw(make([]byte, 64)))
	if err != nil {
		t.Fatal(err)
	}
	return e, m, steps
}

func anything(string, []byte) bool { return true }

// serveUpTo gives a download at most so many chunks, each window backwards. It returns the snapshot if that is whole.
func serveUpTo(t *testing.T, d *download, e *export, most int) (snap *lww.Snapshot, served int) {
	for snap == nil && served < most {
		wanted := d.wanted()
		if len(wanted) > window {
			t.Fatalf("%d chunks are asked for at once", len(wanted))
		}
		for _, id := range slices.Backward(wanted) {
			d.take(id, e.chunks[id])
			served++
		}
		var err error
		snap, err = d.decode()
		if err != nil {
			t.Fatal(err)
		}
	}
	return snap, served
}

func TestADownloadThatStartsAgainFetchesLittleTwice(t *testing.T) {
	store := furnished()
	first, m, steps := exported(t, store)
	if steps < 5 {
		t.Errorf("2 MB were encoded in %d steps", steps)
	}
	broken := newDownload(m, lww.NewDecoder(maxDecoded, anything), nil)
	_, before := serveUpTo(t, broken, first, len(m.chunks)*3/4)

	store.Apply(&lww.Tx{Stamp: lww.Stamp{Author: 1, Seq: 2}, Ops: []lww.Op{{Kind: lww.Despawn, ID: lww.ID{Maker: 1, Entity: 100}}}})
	second, m, _ := exported(t, store)
	d := newDownload(m, lww.NewDecoder(maxDecoded, anything), broken)
	snap, after := serveUpTo(t, d, second, maxChunks)
	if before+after > len(m.chunks)+4 || d.done != d.total {
		t.Errorf("%d and then %d of %d chunks were fetched, and %d of %d bytes", before, after, len(m.chunks), d.done, d.total)
	}
	copied, never := lww.NewStore(), func(*lww.Lease) bool { return false }
	copied.Merge(snap, never, never, func(lww.Stamp) bool { return false })
	if !bytes.Equal(copied.Encode(), store.Encode()) {
		t.Error("the copy differs")
	}
}

func TestARelayFetchesAChunkOnceForAllWhoWantIt(t *testing.T) {
	const upstream, liar = 9, 8
	c, id := newChunkCache(), chunkID{1}
	if fetches := []bool{c.await(0, id, 1, upstream), c.await(0, id, 2, upstream), c.await(refetchAfter, id, 1, upstream)}; !slices.Equal(fetches, []bool{true, false, true}) {
		t.Errorf("it fetches: %v", fetches)
	}
	if denied, brought := c.waiters(id, liar, false), c.waiters(id, liar, true); denied != nil || !slices.Equal(brought, []mesh.ID{1, 2}) {
		t.Errorf("another's denial reaches %v, and its chunk %v", denied, brought)
	}
	for i := range 2 * maxCached / maxChunk {
		c.put(0, chunkID{byte(i), byte(i >> 8)}, make([]byte, maxChunk))
	}
	full := c.bytes
	c.expire(2 * chunkLife)
	if full != maxCached || len(c.kept) > 0 {
		t.Errorf("it held %d bytes, and still has %d chunks", full, len(c.kept))
	}
}

// FuzzManifest downloads whatever a manifest describes, with its own bytes for every chunk.
func FuzzManifest(f *testing.F) {
	_, m, _ := exported(f, lww.NewStore())
	f.Add(m.signed)
	f.Fuzz(func(t *testing.T, signed []byte) {
		m, err := decodeManifest(signed)
		if err != nil {
			return
		}
		d := newDownload(m, lww.NewDecoder(1<<20, anything), nil)
		for _, id := range d.wanted() {
			d.take(id, m.last)
		}
		_, _ = d.decode()
		if d.done > d.total {
			t.Fatalf("%d of %d bytes are done", d.done, d.total)
		}
	})
}
