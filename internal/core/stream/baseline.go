package stream

import (
	"bytes"
	"slices"
	"time"

	"github.com/dunlin/dunlin/lww"
)

// baseline is a numbered message as both ends keep it, for later ones to be differences from.
type baseline struct {
	serial, tick uint16
	at           time.Duration

	// A reader keeps seconds of these for every moving thing, so samples share their shapes, and are packed.
	samples   []packedSample
	shapes    []shape
	templates []byte
	numbers   []int32

	// The rest is the writer's: the trail of each sample, who has acknowledged it, and whether that is the whole audience.
	trails  []*trail
	ackedBy listenerSet
	common  bool
}

type packedSample struct {
	entity lww.Entity
	// first is where its numbers start.
	first       uint32
	shape       uint16
	slot, check byte
}

// shape is what samples of one component have in common.
type shape struct {
	grid     Grid
	template []byte
	numbers  int
	detailed bool
}

func (b *baseline) add(s *sample) {
	b.samples = append(b.samples, packedSample{s.entity, uint32(len(b.numbers)), uint16(b.shapeOf(s)), s.slot, s.check})
	b.numbers = append(b.numbers, s.numbers...)
}

// shapeOf finds a sample's shape among the last few, or adds it.
func (b *baseline) shapeOf(s *sample) int {
	for i := max(len(b.shapes)-slotKinds, 0); i < len(b.shapes); i++ {
		if old := &b.shapes[i]; old.grid == s.grid && old.detailed == s.detailed && bytes.Equal(old.template, s.template) {
			return i
		}
	}
	b.templates = append(b.templates, s.template...)
	b.shapes = append(b.shapes, shape{s.grid, b.templates[len(b.templates)-len(s.template):], len(s.numbers), s.detailed})
	return len(b.shapes) - 1
}

// place is one sample in a baseline. The zero place is nowhere.
type place struct {
	baseline *baseline
	index    int
}

// unpack points s at the sample, and reports whether it is the one of a component.
func (p place) unpack(key slotKey, s *sample) bool {
	b := p.baseline
	if b == nil || p.index < 0 || p.index >= len(b.samples) {
		return false
	}
	packed := &b.samples[p.index]
	shape := &b.shapes[packed.shape]
	*s = sample{slotKey{packed.entity, packed.slot}, packed.check, shape.detailed, shape.grid, shape.template, b.numbers[packed.first:][:shape.numbers]}
	return s.slotKey == key
}

// baselines keeps the recent ones, oldest first.
type baselines struct {
	kept, unused []*baseline
}

// maxBaselines bounds those kept for one writer, or by one writer for one audience.
const maxBaselines = 4096

// draft returns an empty baseline, for keep or discard.
func (bs *baselines) draft(now time.Duration, serial, tick uint16) *baseline {
	if len(bs.unused) == 0 {
		return &baseline{serial: serial, tick: tick, at: now}
	}
	b := bs.unused[len(bs.unused)-1]
	bs.unused = bs.unused[:len(bs.unused)-1]
	*b = baseline{serial: serial, tick: tick, at: now, samples: b.samples[:0], shapes: b.shapes[:0], templates: b.templates[:0], numbers: b.numbers[:0], trails: b.trails[:0]}
	return b
}

func (bs *baselines) keep(b *baseline) {
	if len(bs.kept) == maxBaselines {
		bs.drop(1)
	}
	bs.kept = append(bs.kept, b)
}

func (bs *baselines) discard(b *baseline) { bs.unused = append(bs.unused, b) }

func (bs *baselines) find(serial uint16) *baseline {
	for _, b := range slices.Backward(bs.kept) {
		if b.serial == serial {
			return b
		}
	}
	return nil
}

// expire drops those from before a time.
func (bs *baselines) expire(before time.Duration) {
	old := 0
	for old < len(bs.kept) && bs.kept[old].at < before {
		old++
	}
	bs.drop(old)
}

func (bs *baselines) drop(n int) {
	bs.unused = append(bs.unused, bs.kept[:n]...)
	bs.kept = slices.Delete(bs.kept, 0, n)
}
