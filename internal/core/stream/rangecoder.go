package stream

import "math/bits"

// A message's body is range coded, so a field that nearly always has one value, or a number that is
// nearly always small, takes a fraction of a bit. The odds are learnt afresh in each message.

const (
	oddsBits = 12
	// Odds stay this far from certainty, and end up following the last slowest outcomes.
	leastOdds = 16
	slowest   = 40
	// The range is topped up a byte at a time when it falls below this.
	topUpAt = 1 << 24
)

// odds is the learnt chance that one kind of bit is clear. The zero value is evens.
type odds struct{ bias, seen int16 }

func (o *odds) clear() uint32 { return uint32(1<<(oddsBits-1) + o.bias) }

func (o *odds) learn(set bool) {
	target := int16(1<<(oddsBits-1) - leastOdds)
	if set {
		target = -target
	}
	o.bias += (target - o.bias) / (o.seen + 2)
	o.seen = min(o.seen+1, slowest)
}

// maxUnary bounds how many lengths a numberOdds counts off one by one.
const maxUnary = 10

// numberOdds is the learnt lengths of one kind of number, in bits. Short ones are counted off, and the rest spelt out.
type numberOdds struct {
	longer  [maxUnary]odds
	spelled [64]odds
}

// rangeWriter is the encoder of LZMA's binary range coder.
type rangeWriter struct {
	out   []byte
	start int
	low   uint64
	span  uint32
}

// begin starts a body after the bytes in out.
func (w *rangeWriter) begin(out []byte) { *w = rangeWriter{out: out, start: len(out), span: 1<<32 - 1} }

func (w *rangeWriter) narrow(offset, span uint32) {
	w.low += uint64(offset)
	w.span = span
	w.carry()
	for w.span < topUpAt {
		w.shift()
		w.span <<= 8
	}
}

func (w *rangeWriter) carry() {
	if w.low>>32 == 0 {
		return
	}
	w.low &= 1<<32 - 1
	for i := len(w.out) - 1; i >= w.start; i-- {
		w.out[i]++
		if w.out[i] != 0 {
			return
		}
	}
}

func (w *rangeWriter) shift() {
	w.out = append(w.out, byte(w.low>>24))
	w.low = w.low << 8 & (1<<32 - 1)
}

// finish returns the message. The range is at least 2^24 wide, so one more byte picks a point in it: a reader takes the rest as zeros.
func (w *rangeWriter) finish() []byte {
	w.low += topUpAt - 1
	w.carry()
	w.shift()
	return w.out
}

func (w *rangeWriter) bit(o *odds, set bool) {
	bound := w.span >> oddsBits * o.clear()
	if set {
		w.narrow(bound, w.span-bound)
	} else {
		w.narrow(0, bound)
	}
	o.learn(set)
}

// plain writes the low n bits of v, at even odds.
func (w *rangeWriter) plain(v uint64, n int) {
	for n > 0 {
		take := min(n, 8)
		n -= take
		span := w.span >> take
		w.narrow(span*uint32(v>>n&(1<<take-1)), span)
	}
}

// number writes v, which is below 2^63. Its length is counted off up to unary.
func (w *rangeWriter) number(o *numberOdds, unary int, v uint64) {
	length := bits.Len64(v)
	for i := 0; i < unary && i <= length; i++ {
		w.bit(&o.longer[i], length > i)
	}
	if length >= unary {
		for node, i := 1, 5; i >= 0; i-- {
			b := length >> i & 1
			w.bit(&o.spelled[node], b == 1)
			node = node<<1 | b
		}
	}
	w.plain(v, length-1)
}

func (w *rangeWriter) signed(o *numberOdds, unary int, v int64) {
	w.number(o, unary, uint64(max(v, -v)))
	if v != 0 {
		w.plain(uint64(v>>63), 1)
	}
}

func (w *rangeWriter) bytes(length *numberOdds, b []byte) {
	w.number(length, 0, uint64(len(b)))
	for _, c := range b {
		w.plain(uint64(c), 8)
	}
}

// rangeReader is the inverse of rangeWriter. Any input reads as something, until it has been overrun.
type rangeReader struct {
	in         []byte
	read       int
	code, span uint32
}

func (r *rangeReader) begin(in []byte) {
	*r = rangeReader{in: in, span: 1<<32 - 1}
	for range 4 {
		r.shift()
	}
}

func (r *rangeReader) shift() {
	r.code <<= 8
	if r.read < len(r.in) {
		r.code |= uint32(r.in[r.read])
	}
	r.read++
}

// overrun reports whether more has been read than any writer could have put in so few bytes.
func (r *rangeReader) overrun() bool { return r.read > len(r.in)+3 }

func (r *rangeReader) narrow(offset, span uint32) {
	r.code -= offset
	r.span = span
	for r.span < topUpAt {
		r.shift()
		r.span <<= 8
	}
}

func (r *rangeReader) bit(o *odds) (set bool) {
	bound := r.span >> oddsBits * o.clear()
	set = r.code >= bound
	if set {
		r.narrow(bound, r.span-bound)
	} else {
		r.narrow(0, bound)
	}
	o.learn(set)
	return set
}

func (r *rangeReader) plain(n int) (v uint64) {
	for n > 0 {
		take := min(n, 8)
		n -= take
		span := r.span >> take
		part := min(r.code/span, 1<<take-1)
		r.narrow(span*part, span)
		v = v<<take | uint64(part)
	}
	return v
}

func (r *rangeReader) number(o *numberOdds, unary int) uint64 {
	length := 0
	for length < unary && r.bit(&o.longer[length]) {
		length++
	}
	if length == unary {
		node := 1
		for node < len(o.spelled) {
			set := r.bit(&o.spelled[node])
			node <<= 1
			if set {
				node++
			}
		}
		length = node - len(o.spelled)
	}
	if length == 0 {
		return 0
	}
	return 1<<(length-1) | r.plain(length-1)
}

func (r *rangeReader) signed(o *numberOdds, unary int) int64 {
	v := int64(r.number(o, unary))
	if v != 0 && r.plain(1) == 1 {
		return -v
	}
	return v
}

// bytes appends a string of 1 to MaxValue bytes, and reports whether there was one.
func (r *rangeReader) bytes(length *numberOdds, dst []byte) ([]byte, bool) {
	n := r.number(length, 0)
	if n == 0 || n > MaxValue {
		return dst, false
	}
	for range n {
		dst = append(dst, byte(r.plain(8)))
	}
	return dst, true
}
