package predict

import (
	"slices"

	"github.com/dunlin/dunlin/peer"
)

// freeTicks is how long a value that has changed within a tick is taken for one that moves with every frame.
const freeTicks = 12

// A trail is the recent past of a value, tick by tick.
type trail[T comparable] struct {
	changes []change[T] // oldest first
	// tick is the last frame's, and stride is how many ticks it came after the one before.
	tick, stride peer.Tick
	freeUntil    peer.Tick
}

type change[T comparable] struct {
	tick  peer.Tick
	value T
}

// note records a frame's value, and forgets what is not needed to go back keep ticks.
func (t *trail[T]) note(tick peer.Tick, value T, keep peer.Tick) {
	if len(t.changes) == 0 || tick < t.tick {
		*t = trail[T]{changes: append(t.changes[:0], change[T]{tick, value}), tick: tick}
		return
	}
	last := &t.changes[len(t.changes)-1]
	if tick > t.tick {
		t.tick, t.stride = tick, tick-t.tick
	} else if last.value != value {
		t.freeUntil = tick + freeTicks
	}
	switch {
	case last.value == value:
	case last.tick == tick:
		last.value = value
	default:
		t.changes = append(t.changes, change[T]{tick, value})
	}
	// Deleting in bulk keeps the cost of a frame constant.
	if half := len(t.changes) / 2; t.changes[half].tick <= tick-max(keep, t.stride) {
		t.changes = slices.Delete(t.changes, 0, half)
	}
}

// at returns the value at the end of tick, or the first that is known.
func (t *trail[T]) at(tick peer.Tick) maybe[T] {
	for i, c := range slices.Backward(t.changes) {
		if c.tick <= tick || i == 0 {
			return maybe[T]{c.value, true}
		}
	}
	return maybe[T]{}
}

// between returns the value to draw when alpha of the last frame's tick has
// passed. A value that the game moves once a tick is drawn on its way from the
// tick before. One that it moves with every frame is smooth already.
func (t *trail[T]) between(alpha float64, style *Style[T]) T {
	before, now := t.at(t.tick-1).value, t.at(t.tick).value
	if before == now || t.tick < t.freeUntil || style.teleports(before, now) {
		return now
	}
	return style.Lerp(before, now, (float64(t.stride-1)+alpha)/float64(t.stride))
}
