package report

import (
	"math/bits"
	"time"
)

// Distribution sums up a set of times, in milliseconds.
type Distribution struct {
	P50     float64 `json:"p50"`
	P99     float64 `json:"p99"`
	Max     float64 `json:"max"`
	Samples uint64  `json:"samples"`
}

// A histogram counts units of 1,024 ns. Each doubling has 2^precision buckets,
// so a percentile is at most 0.8% high, and never low.
const (
	unitBits  = 10
	precision = 7
	doublings = 32 // past three days
)

// Histogram counts times in constant space. The zero value is empty.
type Histogram struct {
	counts [doublings << precision]uint64
	max    time.Duration
}

// Add counts one time.
func (h *Histogram) Add(d time.Duration) {
	units := uint64(max(d, 0)) >> unitBits
	shift := max(bits.Len64(units)-precision-1, 0)
	h.counts[min(shift<<precision+int(units>>shift), len(h.counts)-1)]++
	h.max = max(h.max, d)
}

// Distribution returns the percentiles, by the nearest rank.
func (h *Histogram) Distribution() Distribution {
	var total uint64
	for _, n := range &h.counts {
		total += n
	}
	if total == 0 {
		return Distribution{}
	}
	return Distribution{
		P50:     Milliseconds(h.rank((total*50 + 99) / 100)),
		P99:     Milliseconds(h.rank((total*99 + 99) / 100)),
		Max:     Milliseconds(h.max),
		Samples: total,
	}
}

func (h *Histogram) rank(rank uint64) time.Duration {
	var seen uint64
	for bucket, n := range &h.counts {
		if seen += n; seen >= rank {
			shift := max(bucket>>precision-1, 0)
			return min(time.Duration(bucket-shift<<precision+1)<<shift<<unitBits, h.max)
		}
	}
	return h.max
}

// Milliseconds is d as the report shows it.
func Milliseconds(d time.Duration) float64 { return Round(float64(d)/float64(time.Millisecond), 2) }
