package peer_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/dunlin/dunlin/gossip"
	"github.com/dunlin/dunlin/internal/core/save"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/peer"
)

// crowdedSave returns a save with some entities, of a size at which the most that a room accepts fill its bytes too.
func crowdedSave(b *testing.B, entities int) []byte {
	const makers, overhead = 32, 32
	text := fmt.Appendf([]byte{0x79, 0x01, 0x2c}, "%*s", gossip.MaxWorld/gossip.MaxWorldEntities-overhead-3, "")
	w := &save.World{Header: save.Header{ID: 1}}
	for d := range lww.Domain(makers) {
		for counter := range uint32(entities / makers) {
			id := lww.MakeEntity(d+1, counter+1)
			w.Entities = append(w.Entities, save.Entity{Maker: lww.Player(d + 1), Entity: id, Policy: lww.Request, Components: []save.Component{{Name: "label", Value: text}}})
		}
	}
	var file bytes.Buffer
	if err := save.Write(&file, w); err != nil {
		b.Fatal(err)
	}
	return file.Bytes()
}

func BenchmarkLoadAndSave(b *testing.B) {
	for _, entities := range []int{gossip.MaxWorldEntities / 10, gossip.MaxWorldEntities} {
		b.Run(fmt.Sprint(entities), func(b *testing.B) {
			file := crowdedSave(b, entities)
			b.ReportAllocs()
			for b.Loop() {
				before := liveHeap()
				p, err := peer.Load(bytes.NewReader(file), peer.Config{})
				if err != nil {
					b.Fatal(err)
				}
				b.ReportMetric((liveHeap()-before)/float64(len(file)), "heap/file")
				again := bytes.NewBuffer(make([]byte, 0, len(file)+4096))
				if err := p.Save(again); err != nil || again.Len() < len(file) {
					b.Fatalf("saved %d bytes of %d: %v", again.Len(), len(file), err)
				}
				_ = p.Close() // It is alone, and has nothing to deliver.
			}
			b.ReportMetric(float64(len(file))/(1<<20), "file-MiB")
		})
	}
}
