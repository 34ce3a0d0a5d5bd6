package predict

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dunlin/dunlin/peer"
)

// simulatedInterval is how often the holder corrects a [Simulated] entity.
const simulatedInterval = 250 * time.Millisecond

// publish makes the ticks up to tick final, and writes to the peer what they did
// to the entities that it holds.
func (l *Loop[C]) publish(tick peer.Tick) error {
	if tick <= l.final {
		return nil
	}
	w := l.world
	l.recordCommands(tick)

	// Spawns go first, so that no provisional id is left in what is published.
	var errs []error
	for _, b := range l.dueSpawns(tick) {
		if err := l.spawn(b, tick); err != nil {
			errs = append(errs, fmt.Errorf("predict: spawn for %v: %w", b.key.Entity, err))
		}
	}
	for _, b := range w.sorted() {
		if !b.held {
			continue
		}
		if err := l.publishState(b, tick); err != nil {
			errs = append(errs, fmt.Errorf("predict: publish %v: %w", b.id, err))
		}
	}
	l.final = tick
	l.commands.Close(tick)
	return errors.Join(errs...)
}

// recordCommands notes which commands have run on held entities since each was
// last confirmed. For one just taken over, that reaches back into final ticks.
func (l *Loop[C]) recordCommands(tick peer.Tick) {
	for t := l.final - l.grace; t <= tick; t++ {
		for _, c := range l.commands.At(t) {
			if b := l.world.byID[c.Entity]; b != nil && b.held && t > b.confirmed {
				b.commanded = true
				b.progress.record(c.Cause)
			}
		}
	}
}

// dueSpawns returns the predicted spawns that this peer must make real at tick.
func (l *Loop[C]) dueSpawns(tick peer.Tick) (due []*body) {
	w := l.world
	for _, b := range w.sorted() {
		if b.unconfirmed() && w.alive.at(b.slot, tick).ok && l.decides(b) {
			due = append(due, b)
		}
	}
	return due
}

// decides reports whether it falls to this peer to confirm b. A spawn that a
// replay has put into a tick that was already final is nobody's to confirm.
func (l *Loop[C]) decides(b *body) bool {
	if b.key.Entity == 0 {
		return l.peer.Host() == l.self && b.born > l.final
	}
	parent := l.world.byID[b.key.Entity]
	if parent != nil && parent != b && parent.unconfirmed() {
		return l.decides(parent)
	}
	return parent != nil && parent.held && b.born > parent.confirmed
}

func (l *Loop[C]) spawn(b *body, tick peer.Tick) error {
	k := b.key
	opts := append(slices.Clone(b.options), origins.With(origin{Tick: k.Tick, Author: k.Author, Entity: k.Entity, Index: k.Index}))
	for _, c := range l.world.columns {
		opts = c.appendInitial(opts, b.slot, tick)
	}
	e, err := l.peer.Spawn(opts...)
	if err != nil {
		return err
	}
	l.confirm(k, e)
	b.held, b.since, b.commanded = true, never, true
	b.holders[0], b.scope = l.self, l.peer.ScopeOf(e)
	return nil
}

func (l *Loop[C]) publishState(b *body, tick peer.Tick) error {
	p, w := l.peer, l.world
	b.confirmed = tick
	if !w.alive.at(b.slot, tick).ok {
		b.gone, b.held = true, false
		if _, exists := p.Info(b.id); !exists { // It went with its parent.
			return nil
		}
		return p.Despawn(b.id)
	}
	changed := false
	for _, c := range w.columns {
		changed = c.confirm(b.slot, tick) || changed
	}
	// A command is answered even if it changed nothing, since its author may
	// have predicted that it would.
	if !b.commanded && (!changed || b.mode == Simulated && tick-b.stamp < l.ticks(simulatedInterval)) {
		return nil
	}
	err := l.publishParent(b)
	for _, c := range w.columns[1:] {
		err = errors.Join(err, c.publish(p, b))
	}
	info, _ := p.Info(b.id)
	b.mode, b.stamp, b.commanded = l.mode(b.id, info), tick, false
	sum, _ := l.sum(b.id)
	st := stamp{Tick: tick, Sum: sum}
	b.progress.forget(tick - maxGrace)
	if info.Policy != peer.Pinned {
		st.Ran = b.progress.marks(tick)
	}
	return errors.Join(err, stamps.Set(p, b.id, st))
}
