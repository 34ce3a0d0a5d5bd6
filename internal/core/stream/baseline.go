package stream

import (
	"slices"
	"time"
)

// baseline is a numbered message as both ends keep it, for later ones to be differences from.
type baseline struct {
	serial, tick uint16
	at           time.Duration

	samples []sample
	// templates and numbers hold those of the samples, so that a reused baseline allocates nothing.
	templates []byte
	numbers   []int32

	// The rest is the writer's: the trail of each sample, who has acknowledged it, and whether that is the whole audience.
	trails  []*trail
	ackedBy listenerSet
	common  bool
}

func (b *baseline) add(s *sample) {
	kept := *s
	b.templates = append(b.templates, s.template...)
	b.numbers = append(b.numbers, s.numbers...)
	kept.template = b.templates[len(b.templates)-len(s.template):]
	kept.numbers = b.numbers[len(b.numbers)-len(s.numbers):]
	b.samples = append(b.samples, kept)
}

// place is one sample in a baseline. The zero place is nowhere.
type place struct {
	baseline *baseline
	index    int
}

// of returns the sample, or nil if that is not the one of a component.
func (p place) of(key slotKey) *sample {
	if p.baseline == nil || p.index < 0 || p.index >= len(p.baseline.samples) || p.baseline.samples[p.index].slotKey != key {
		return nil
	}
	return &p.baseline.samples[p.index]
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
	*b = baseline{serial: serial, tick: tick, at: now, samples: b.samples[:0], templates: b.templates[:0], numbers: b.numbers[:0], trails: b.trails[:0]}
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

// forecast extrapolates a component from its samples in two baselines. With one alone, it stands still.
type forecast struct {
	newer, older *sample
	// ahead is the ticks from the newer to the forecast, and apart those from the older to the newer.
	ahead, apart int64
}

// newForecast reports false if the baselines cannot be what a writer meant. older may be nowhere.
func newForecast(key slotKey, tick uint16, newer, older place) (f forecast, ok bool) {
	f.newer = newer.of(key)
	if f.newer == nil {
		return f, false
	}
	f.ahead = int64(int16(tick - newer.baseline.tick))
	if older.baseline == nil {
		return f, f.ahead >= 0
	}
	f.older, f.apart = older.of(key), int64(int16(newer.baseline.tick-older.baseline.tick))
	return f, f.ahead >= 0 && f.apart > 0 && f.older != nil && f.older.sameShape(f.newer)
}

// at returns the forecast of the ith number. It uses integers alone, so every machine gets the same.
func (f *forecast) at(i int) int64 {
	n := int64(f.newer.numbers[i])
	if f.older == nil {
		return n
	}
	moved := 2 * (n - int64(f.older.numbers[i])) * f.ahead
	if moved < 0 {
		return n + (moved-f.apart)/(2*f.apart)
	}
	return n + (moved+f.apart)/(2*f.apart)
}
