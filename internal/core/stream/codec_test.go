package stream

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"
	"pgregory.net/rapid"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

var anyGrid = rapid.Custom(func(t *rapid.T) Grid {
	step := rapid.OneOf(rapid.SampledFrom([]float64{0.01, 0.001, 1.0 / 64, 0.3, 1, 5, 1e-12}), rapid.Float64Range(1e-6, 100))
	return Grid{Step: step.Draw(t, "step"), Single: rapid.Bool().Draw(t, "single")}
})

func marshal(t rapid.TB, v any) []byte {
	b, err := cbor.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestRoundingMovesEachFloatToItsNearestPointAndNothingElse(t *testing.T) {
	type ship struct {
		Name  string
		Crew  int
		At    [2]float64
		Cargo map[string]float64
	}
	rapid.Check(t, func(t *rapid.T) {
		g, f := Grid{Step: anyGrid.Draw(t, "grid").Step}, rapid.Float64Range(-1e6, 1e6).Draw(t, "f")
		in := ship{"\u00fa\u00fb", 0xfafb, [2]float64{f, math.Inf(1)}, map[string]float64{"tea": -f}}
		var out ship
		if err := cbor.Unmarshal(g.Round(nil, marshal(t, in)), &out); err != nil {
			t.Fatal(err)
		}
		want := math.Round(f/g.Step) * g.Step
		if out.Name != in.Name || out.Crew != in.Crew || out.At != [2]float64{want, math.Inf(1)} || out.Cargo["tea"] != -want {
			t.Fatalf("%v became %v", in, out)
		}
	})
}

func TestAnyBytesComeBackFromBeingSplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := anyGrid.Draw(t, "grid")
		value := slices.Concat(
			rapid.SliceOfN(rapid.Byte(), 0, 4).Draw(t, "before"),
			g.Round(nil, marshal(t, []any{rapid.Float64().Draw(t, "float"), rapid.Int64().Draw(t, "integer")})),
			rapid.SliceOf(rapid.Byte()).Draw(t, "after"))
		var s sample
		s.split(value, g)
		if got := s.join(nil); !bytes.Equal(got, value) || len(s.numbers) > 0 && countMarks(s.template) != len(s.numbers) {
			t.Fatalf("%x came back as %x, by way of %x and %v", value, got, s.template, s.numbers)
		}
	})
}

// flock is one writer of some drifting values, as its encoder sees it.
type flock struct {
	encoder
	id     mesh.ID
	serial uint16
	grid   Grid
	sample sample
}

func (f *flock) write(now time.Duration, tick uint16, values [][]byte) []byte {
	f.review(now)
	f.serial++
	f.begin(now, nil, 0, tick, true, f.serial)
	for i, value := range values {
		if value != nil {
			f.sample.split(value, f.grid)
			f.sample.slotKey = slotKey{lww.Entity(i / 2), uint8(i % 2)}
			f.add(&f.sample)
		}
	}
	return f.finish(true)
}

func (f *flock) hearFrom(now time.Duration, reader mesh.ID, ack []byte) {
	r := wire.NewReader(ack)
	f.acknowledge(now, reader, readAck(nil, &r))
}

func drifting(t rapid.TB, g Grid, n int, tick int, jolt float64) (values [][]byte) {
	for i := range n {
		at := float64(i) + 0.03*float64(tick*(i%5-2)) + jolt
		values = append(values, g.Round(nil, marshal(t, []any{at, math.Sin(at / 9), tick / 50})))
	}
	return values
}

func TestNoLossReorderingOrHandoffShowsAValueThatWasNotWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		loss, delay := rapid.Float64Range(0, 0.5).Draw(t, "loss"), rapid.IntRange(1, 40).Draw(t, "delay")
		g, first := anyGrid.Draw(t, "grid"), rapid.IntRange(65000, 66000).Draw(t, "first tick")
		writers := []*flock{{id: 1, grid: g, serial: 65500}, {id: 2, grid: g}}
		var kept [3][2]baselines
		var d decoder
		var now time.Duration
		due := map[int][]func(){}
		post := func(round int, arrive func()) {
			for random.Float64() >= loss { // It may come twice, or never.
				at := round + 1 + random.IntN(delay)
				due[at] = append(due[at], arrive)
				if random.IntN(10) > 0 {
					return
				}
			}
		}
		holder := 0
		for round := range 120 {
			now += 33 * time.Millisecond
			for _, arrive := range due[round] {
				arrive()
			}
			if random.IntN(30) == 0 {
				holder = 1 - holder
			}
			tick, from := first+2*round-random.IntN(3), holder
			values := drifting(t, g, 6, tick, float64(random.IntN(40)/39*1000))
			values[random.IntN(len(values))] = nil
			msg := writers[from].write(now, uint16(tick), values)
			for reader := range min(1+round/20, len(kept)) {
				post(round, func() {
					got, err := d.decode(now, msg, 0, uint16(tick), &kept[reader][from])
					if err != nil && !errors.Is(err, errNoBaseline) {
						t.Fatal(err)
					}
					for _, v := range got.values {
						if want := values[2*int(v.entity)+int(v.slot)]; err == nil && !bytes.Equal(v.value, want) {
							t.Fatalf("%x was written, and %x is shown", want, v.value)
						}
					}
					ack := kept[reader][from].appendAck(now, nil)
					post(int(now/(33*time.Millisecond)), func() { writers[from].hearFrom(now, mesh.ID(10+reader), ack) })
				})
			}
		}
	})
}

// duet is a writer and one reader, with nothing between them.
type duet struct {
	flock
	decoder decoder
	kept    baselines
	now     time.Duration
	tick    int
	ack     wire.Writer
}

func (d *duet) round(values [][]byte, tamper func([]byte)) (size int, err error) {
	d.now += 33 * time.Millisecond
	d.tick += 2
	msg := d.write(d.now, uint16(d.tick), values)
	tamper(msg)
	_, err = d.decoder.decode(d.now, msg, 0, uint16(d.tick), &d.kept)
	d.ack = d.kept.appendAck(d.now, d.ack[:0])
	d.hearFrom(d.now, 2, d.ack)
	return len(msg), err
}

func untouched([]byte) {}

func TestSteadyMotionTakesAFewBitsANumber(t *testing.T) {
	d := duet{flock: flock{grid: Grid{Step: 0.01}}}
	var sizes []int
	for range 10 {
		size, err := d.round(drifting(t, d.grid, 100, d.tick, 0), untouched)
		if err != nil {
			t.Fatal(err)
		}
		sizes = append(sizes, size)
	}
	if sizes[0] < 300 || sizes[9] > 300*2/8 {
		t.Errorf("300 numbers took %v bytes", sizes)
	}
}

func TestAReaderWithAWrongBaselineShowsNothingAndRecovers(t *testing.T) {
	d := duet{flock: flock{grid: Grid{Step: 0.01}}}
	refused := 0
	for round := range 60 {
		_, err := d.round(drifting(t, d.grid, 10, d.tick, 0), untouched)
		if err != nil {
			refused++
		}
		if round == 5 {
			d.kept.kept[5].numbers[0]++
		}
		if round > 5+int(writerMemory/(33*time.Millisecond))+2 && err != nil {
			t.Fatalf("round %d: %v", round, err)
		}
	}
	if refused == 0 {
		t.Error("the wrong baseline was used")
	}
}

// FuzzDecode reads any message after some sound ones.
func FuzzDecode(f *testing.F) {
	warm := func(t rapid.TB, tamper func([]byte)) *duet {
		d := &duet{flock: flock{grid: Grid{Step: 0.01}}}
		for range 4 {
			_, _ = d.round(append(drifting(t, d.grid, 4, d.tick, 0), []byte("\x63raw")), tamper)
		}
		return d
	}
	warm(f, func(msg []byte) { f.Add(bytes.Clone(msg)) })
	f.Fuzz(func(t *testing.T, body []byte) {
		d := warm(t, untouched)
		got, err := d.decoder.decode(d.now, body, 0, uint16(d.tick), &d.kept)
		for _, v := range got.values {
			if err == nil && (len(v.value) == 0 || len(v.value) > MaxValue || v.slot >= maxSlots || len(got.values) > maxSamples) {
				t.Fatalf("slot %d has %d bytes, among %d values", v.slot, len(v.value), len(got.values))
			}
		}
	})
}

func BenchmarkRound(b *testing.B) {
	const count = 500
	d := duet{flock: flock{grid: Grid{Step: 0.01}}}
	var rounds [64][][]byte
	for i := range rounds {
		rounds[i] = drifting(b, d.grid, count, 2*min(i, len(rounds)-i), 0)
	}
	b.ReportAllocs()
	for b.Loop() {
		if _, err := d.round(rounds[d.tick/2%len(rounds)], untouched); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*count), "ns/value")
}
