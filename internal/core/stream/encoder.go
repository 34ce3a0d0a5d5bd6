package stream

import (
	"cmp"
	"maps"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// writerMemory is the oldest that a baseline may be. Readers keep them for twice as long.
	writerMemory = time.Second
	// Two samples this many ticks apart give a speed that rounding does not swamp.
	steadySpan = 4
)

// encoder writes the messages for one audience. A quantised value goes as its difference from a forecast,
// made from two earlier samples that every listener has acknowledged. So a loss costs only the lost message.
type encoder struct {
	baselines baselines
	listeners listeners
	// known has each component's samples in common baselines, oldest first.
	known map[slotKey]*trail

	w      rangeWriter
	model  model
	shapes shapes
	tick   uint16
	// draft is the open message's baseline if it is numbered, and count its samples.
	draft *baseline
	count int
	// errors has those of the last forecast chosen.
	errors []int64
}

// trail is the last common baselines that have one component.
type trail [3]trailStep

// trailStep keeps the serial too, as a baseline that has expired is reused.
type trailStep struct {
	place
	serial uint16
	at     time.Duration
}

// acknowledge records that a listener has some baselines, or none.
func (e *encoder) acknowledge(now time.Duration, from mesh.ID, serials []uint16) {
	i, ok := e.listeners.heard(now, from)
	for _, serial := range serials {
		if b := e.baselines.find(serial); ok && b != nil {
			b.ackedBy.add(i)
		}
	}
}

// review works out, before a round, which baselines the whole audience has.
func (e *encoder) review(now time.Duration) {
	e.baselines.expire(now - writerMemory)
	if len(e.baselines.kept) == 0 {
		e.known = nil
		return
	}
	present, samples := e.listeners.present(now), 0
	for _, b := range e.baselines.kept {
		samples += len(b.samples)
		was := b.common
		b.common = present != listenerSet{} && b.ackedBy.includes(&present)
		if b.common && !was {
			e.learn(b)
		}
	}
	if len(e.known) > 2*samples {
		maps.DeleteFunc(e.known, func(_ slotKey, t *trail) bool { return now-t[len(t)-1].at > writerMemory })
	}
}

func (e *encoder) trail(key slotKey) *trail {
	t := e.known[key]
	if t == nil {
		if e.known == nil {
			e.known = map[slotKey]*trail{}
		}
		t = new(trail)
		e.known[key] = t
	}
	return t
}

func (e *encoder) learn(b *baseline) {
	for i, t := range b.trails {
		if last := t[len(t)-1]; last.baseline == nil || b.at > last.at {
			copy(t[:], t[1:])
			t[len(t)-1] = trailStep{place{b, i}, b.serial, b.at}
		}
	}
}

// begin starts a message after its header. Ids are counted from base. A numbered one is kept as a baseline.
func (e *encoder) begin(now time.Duration, header []byte, base lww.Entity, tick uint16, numbered bool, serial uint16) {
	e.w.begin(header)
	e.model = model{last: slotKey{entity: base}}
	e.shapes.reset()
	e.tick, e.draft, e.count = tick, nil, 0
	e.w.bit(&e.model.numbered, numbered)
	if numbered {
		e.w.plain(uint64(serial), 16)
		e.draft = e.baselines.draft(now, serial, tick)
	}
}

// size returns about how long the open message is.
func (e *encoder) size() int { return len(e.w.out) }

// finish returns the message. ackNow asks its readers to say which baselines they have.
func (e *encoder) finish(ackNow bool) []byte {
	e.w.bit(&e.model.more, false)
	if e.draft != nil {
		e.w.bit(&e.model.ackNow, ackNow)
		e.w.plain(e.model.checksum(), 16)
		e.baselines.keep(e.draft)
	}
	e.count = 0
	return e.w.finish()
}

func (e *encoder) add(s *sample) {
	w, m := &e.w, &e.model
	before, own := &m.bySlot[slotKind(m.last.slot)], &m.bySlot[slotKind(s.slot)]
	w.bit(&m.more, true)
	w.signed(&before.entity, fieldUnary, int64(int32(s.entity-m.last.entity)))
	w.number(&before.slot, fieldUnary, uint64(s.slot))
	m.last = s.slotKey
	e.count++

	if e.draft == nil {
		e.addWhole(s)
		return
	}
	t := e.trail(s.slotKey)
	newer, older, ok := e.choose(s, t)
	w.bit(&own.difference, ok)
	if ok {
		e.addDifference(s, newer, older)
	} else {
		e.addWhole(s)
	}
	if len(s.numbers) > 0 {
		m.fold(s)
		e.draft.add(s)
		e.draft.trails = append(e.draft.trails, t)
	}
}

// choose picks the newest common baseline of a component, and an older one for its speed. It reports false if the whole value is cheaper.
func (e *encoder) choose(s *sample, t *trail) (newer, older place, ok bool) {
	for _, step := range slices.Backward(t[:]) {
		b := step.baseline
		if b == nil || !b.common || b.serial != step.serial || b.at != step.at || e.draft.at-b.at > writerMemory {
			continue
		}
		if newer.baseline == nil {
			newer = step.place
			continue
		}
		older = step.place
		if newer.baseline.tick-b.tick >= max(steadySpan, e.tick-newer.baseline.tick) {
			break
		}
	}
	var f forecast
	if !f.from(s.slotKey, e.tick, newer, older) || f.newer.check != s.check || f.newer.detailed != s.detailed || !f.newer.sameShape(s) {
		return newer, older, false
	}
	e.errors = e.errors[:0]
	saved := len(s.template) * 8
	for i, n := range s.numbers {
		off := int64(n) - f.at(i)
		e.errors = append(e.errors, off)
		saved += 4 + bitLength(int64(n)) - bitLength(off)
	}
	return newer, older, saved > 0
}

func bitLength(n int64) int { return bits.Len64(uint64(max(n, -n))) }

// addDifference names the two samples, which are nearly always the ones after the last two, and writes the errors.
func (e *encoder) addDifference(s *sample, newer, older place) {
	w, m := &e.w, &e.model
	m.newer.index++
	m.older.index++
	next := newer == m.newer && older.baseline == m.older.baseline && (older.baseline == nil || older == m.older)
	w.bit(&m.nextSamples, next)
	if !next {
		w.number(&m.serial, 0, uint64(e.draft.serial-newer.baseline.serial))
		w.number(&m.serial, 0, uint64(newer.baseline.serial-cmp.Or(older.baseline, newer.baseline).serial))
		w.signed(&m.index, fieldUnary, int64(newer.index-m.newer.index))
		w.signed(&m.index, fieldUnary, int64(older.index-m.older.index))
		m.newer, m.older = newer, older
	}
	errors, kind := &m.bySlot[slotKind(s.slot)].errors, 0
	for _, off := range e.errors {
		w.signed(&errors[kind], errorUnary, off)
		kind = sizeKind(off)
	}
}

func (e *encoder) addWhole(s *sample) {
	w, m := &e.w, &e.model
	own, shape := &m.bySlot[slotKind(s.slot)], &e.shapes[slotKind(s.slot)]
	w.bit(&m.sameCheck, s.check == m.check)
	if s.check != m.check {
		m.check = s.check
		w.plain(uint64(s.check), 8)
	}
	w.bit(&own.detailed, s.detailed)
	w.bit(&own.quantised, len(s.numbers) > 0)
	if len(s.numbers) == 0 {
		w.bytes(&m.length, s.template)
		return
	}
	same := s.sameShape(shape)
	w.bit(&own.sameShape, same)
	if !same {
		shape.copyShape(s)
		e.addGrid(s.grid)
		w.bytes(&m.length, s.template)
	}
	for _, n := range s.numbers {
		w.signed(&own.number, 0, int64(n))
	}
}

// addGrid writes a step such as 0.01 or 1/64 as its reciprocal, and any other in full.
func (e *encoder) addGrid(g Grid) {
	w, m := &e.w, &e.model
	perUnit := math.Round(1 / g.Step)
	reciprocal := perUnit <= math.MaxInt32 && 1/perUnit == g.Step
	w.bit(&m.single, g.Single)
	w.bit(&m.reciprocal, reciprocal)
	if reciprocal {
		w.number(&m.perUnit, 0, uint64(perUnit))
	} else {
		w.plain(math.Float64bits(g.Step), 64)
	}
}
