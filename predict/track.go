package predict

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/dunlin/dunlin/peer"
)

const (
	maxSamples = 64
	// restAfter is more silence than the slowest stream leaves when it loses a packet.
	restAfter = 2500 * time.Millisecond
	// usualGap is assumed between samples until one has been seen.
	usualGap = 50 * time.Millisecond
	// The delay is set from this many of the latest samples.
	recent = 12
	// Playback runs at most this much fast or slow to reach a new delay, and
	// closes the last of the distance with the time constant paceResponse.
	maxPace      = 0.5
	paceResponse = 400 * time.Millisecond
)

// Style says how values of one type are drawn between updates.
type Style[T any] struct {
	// Lerp returns a at 0 and b at 1, and must carry on in a line beyond them.
	// It is required.
	Lerp func(a, b T, t float64) T
	// Extrapolation is how far to guess past the newest value. More hides more
	// loss, and overshoots more when an entity stops. Zero means 50 ms, and a
	// negative value means never.
	Extrapolation time.Duration
	// Smoothing is the time in which a correction fades to about a third. Longer
	// is softer, and wrong for longer. Zero means 100 ms, and a negative value
	// means that corrections show at once.
	Smoothing time.Duration
	// Teleport reports whether a change is a jump that should show as one. Nil
	// means that none is.
	Teleport func(from, to T) bool
	// Attach returns how to draw a child, from its own value and the drawn value of the
	// nearest ancestor that has one. For [peer.Position], nil adds the two: give one
	// that turns the offset if riders should turn with their vehicle. For any other
	// component, nil means that a child's value does not depend on its parent's.
	Attach func(ancestor peer.Entity, above, own T) T
	// MaxRewind is how old a sighting [View.Rewound] accepts. Zero means 750 ms.
	// Under a [Loop], [Config.MaxRewind] decides.
	MaxRewind time.Duration
}

func (s *Style[T]) teleports(from, to T) bool { return s.Teleport != nil && s.Teleport(from, to) }

// A Track turns the updates of one value into motion with no jumps. It plays
// them back late, by just enough that the next has usually arrived. All times
// are room time. A value with a NaN or an infinity in it is passed over.
type Track[T any] struct {
	style   Style[T]
	samples []sample[T] // oldest first
	local   bool        // the newest sample is from Show

	now, cursor time.Duration

	// What is drawn is off by weight times (from - to).
	from, to T
	weight   float64

	// probe lets a value be inspected with no allocation.
	probe T
}

type sample[T any] struct {
	at, latency time.Duration
	value       T
}

// NewTrack returns an empty track. It panics if the style has no Lerp.
func NewTrack[T any](style Style[T]) *Track[T] { return &Track[T]{style: style.withDefaults()} }

func (s Style[T]) withDefaults() Style[T] {
	if s.Lerp == nil {
		panic("predict: Style.Lerp is nil")
	}
	s.Extrapolation = max(cmp.Or(s.Extrapolation, 50*time.Millisecond), 0)
	s.Smoothing = max(cmp.Or(s.Smoothing, 100*time.Millisecond), 0)
	s.MaxRewind = max(cmp.Or(s.MaxRewind, defaultMaxRewind), 0)
	return s
}

// Add records that the value was v at time at, as learnt at now. It ignores an
// update that is no newer than the last.
func (t *Track[T]) Add(now, at time.Duration, v T) {
	if !t.accepts(v) {
		return
	}
	t.advance(now)
	at = min(at, now)
	if len(t.samples) == 0 {
		t.restart(at, v)
		return
	}
	last := t.samples[len(t.samples)-1]
	if at <= last.at {
		if !t.local {
			return
		}
		// What was shown ran ahead of what the new source has reached.
		last.at = at - usualGap
		t.samples = append(t.samples[:0], last)
	}
	if t.style.teleports(last.value, v) {
		t.restart(at, v)
		return
	}
	before, guessed := t.played(), t.dry()
	// Playback that ran dry resumes from where it stopped.
	t.cursor = min(t.cursor, last.at+t.style.Extrapolation)
	t.local = false
	t.push(sample[T]{at: at, latency: min(now-at, restAfter), value: v})
	if t.skipRest() || guessed {
		t.Correct(before, t.played())
	}
}

// Show makes v the value at now, with no delay. It is for a value that this
// peer simulates. Going from Add to Show, or back, causes no jump.
func (t *Track[T]) Show(now time.Duration, v T) {
	if !t.accepts(v) {
		return
	}
	t.advance(now)
	if len(t.samples) > 0 && !t.local {
		t.Correct(t.played(), v)
		t.samples = t.samples[:0]
	}
	if n := len(t.samples); n > 0 && t.samples[n-1].at == t.now {
		t.samples = t.samples[:n-1]
	}
	t.local, t.cursor = true, t.now
	t.push(sample[T]{at: t.now, value: v})
}

// Correct says that the value which was thought to be from is really to, as
// after a rollback. The difference fades out instead of showing at once.
func (t *Track[T]) Correct(from, to T) {
	if t.style.Smoothing == 0 || t.style.teleports(from, to) {
		t.weight = 0
		return
	}
	t.from, t.to, t.weight = t.offset(from), to, 1
	if !t.accepts(t.offset(to)) {
		t.weight = 0
	}
}

// At returns the value to draw at now, or false if the track is empty.
func (t *Track[T]) At(now time.Duration) (T, bool) {
	if len(t.samples) == 0 {
		var none T
		return none, false
	}
	t.advance(now)
	v := t.offset(t.played())
	if !t.accepts(v) { // The arithmetic has overflowed.
		_, next, _ := t.playing()
		v = next.value
	}
	return v, true
}

// Delay returns how far in the past the track is playing.
func (t *Track[T]) Delay() time.Duration { return t.now - t.cursor }

// accepts reports whether v can be drawn. Anything that was mixed with a NaN or an infinity would be one too.
func (t *Track[T]) accepts(v T) bool {
	t.probe = v
	return finite(reflect.ValueOf(&t.probe).Elem())
}

func (t *Track[T]) restart(at time.Duration, v T) {
	t.samples = append(t.samples[:0], sample[T]{at: at, value: v})
	t.local, t.cursor, t.weight = false, at-usualGap, 0
}

func (t *Track[T]) push(s sample[T]) {
	if len(t.samples) == maxSamples {
		t.samples = slices.Delete(t.samples, 0, 1)
	}
	t.samples = append(t.samples, s)
}

// skipRest finds a gap in which the value stood still rather than went unheard:
// a very long one, or a long one between two short ones. Playback resumes after
// it, so that motion starts promptly and the delay does not grow. If the value
// did move meanwhile, fading covers the distance.
func (t *Track[T]) skipRest() (skipped bool) {
	gap := func(i int) time.Duration {
		if i < 1 {
			return usualGap
		}
		return max(t.samples[i].at-t.samples[i-1].at, usualGap)
	}
	i := len(t.samples) - 1
	if gap(i) <= max(restAfter, 7*gap(i-1)/2) {
		i--
		if i < 1 || gap(i) <= 4*max(gap(i-1), gap(i+1)) {
			return false
		}
	}
	t.samples = slices.Delete(t.samples, 0, i)
	t.cursor = max(t.cursor, t.samples[0].at-usualGap)
	return true
}

// wanted returns the delay at which playback would seldom run dry: the longest
// recent gap, plus a latency that all but one recent update has beaten. A path
// that has lost any update that the track remembers is allowed for losing another.
func (t *Track[T]) wanted() time.Duration {
	if len(t.samples) == 1 {
		return usualGap + t.samples[0].latency
	}
	var gap, worst, second time.Duration
	shortest := restAfter
	for i := max(len(t.samples)-recent, 1); i < len(t.samples); i++ {
		s := t.samples[i]
		gap, shortest = max(gap, s.at-t.samples[i-1].at), min(shortest, s.at-t.samples[i-1].at)
		worst, second = max(worst, s.latency), max(second, min(worst, s.latency))
	}
	for i := 1; i < len(t.samples)-recent; i++ {
		gap = max(gap, min(t.samples[i].at-t.samples[i-1].at, 2*shortest))
	}
	return gap + cmp.Or(second, worst)
}

func (t *Track[T]) advance(now time.Duration) {
	elapsed := now - t.now
	if elapsed < -restAfter && len(t.samples) > 0 { // room time began again
		t.now = now
		t.restart(now, t.samples[len(t.samples)-1].value)
	}
	if elapsed <= 0 {
		return
	}
	var excess time.Duration
	if !t.local {
		excess = t.Delay() - t.wanted()
	}
	share := min(float64(elapsed)/float64(paceResponse), 1)
	limit := maxPace * float64(elapsed)
	t.cursor += elapsed + time.Duration(min(max(float64(excess)*share, -limit), limit))
	t.now = now

	if t.weight > 0 {
		t.weight *= math.Exp(-float64(elapsed) / float64(t.style.Smoothing))
		if t.weight < 1e-3 {
			t.weight = 0
		}
	}
}

// dry reports whether playback has reached the newest sample.
func (t *Track[T]) dry() bool { return t.local || t.cursor >= t.samples[len(t.samples)-1].at }

// playing returns the two samples that the cursor is drawn from, and how far it is from the first to the second.
func (t *Track[T]) playing() (a, b *sample[T], share float64) {
	i, _ := slices.BinarySearchFunc(t.samples, t.cursor, func(s sample[T], at time.Duration) int {
		return cmp.Compare(s.at, at)
	})
	if i == 0 || len(t.samples) == 1 {
		return &t.samples[0], &t.samples[0], 1
	}
	at := t.cursor
	if i == len(t.samples) {
		i--
		at = t.samples[i].at + t.guess(t.cursor-t.samples[i].at)
	}
	a, b = &t.samples[i-1], &t.samples[i]
	return a, b, float64(at-a.at) / float64(b.at-a.at)
}

// played returns the value at the cursor.
func (t *Track[T]) played() T {
	a, b, share := t.playing()
	if share == 1 {
		return b.value
	}
	return t.style.Lerp(a.value, b.value, share)
}

// guess returns how far to extrapolate after a silence. A long silence means
// that the value has stopped, so the guess is then taken back.
func (t *Track[T]) guess(silence time.Duration) time.Duration {
	const hold, retreat = 250 * time.Millisecond, 4
	limit := t.style.Extrapolation
	return max(min(silence, limit, limit-(silence-limit-hold)/retreat), 0)
}

// offset returns v + weight*(from - to), with Lerp as the only arithmetic:
// a + b - c is the reflection of c in the midpoint of a and b.
func (t *Track[T]) offset(v T) T {
	if t.weight == 0 {
		return v
	}
	lerp := t.style.Lerp
	return lerp(t.to, lerp(v, lerp(t.to, t.from, t.weight), 0.5), 2)
}
