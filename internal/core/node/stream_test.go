package node_test

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/internal/core/space"
	"github.com/dunlin/dunlin/internal/core/stream"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/ownership"
)

func TestOnlySoMuchOfAnEntityIsStreamed(t *testing.T) {
	s := newStage(t, 2)
	var state []lww.Component
	for i := range 33 {
		state = append(state, lww.Component{Name: fmt.Sprintf("%02d", i), Value: []byte{0}, Streamed: true})
	}
	r := s.host.Store.Record(s.host.spawn(lww.Pinned, state...))
	streams := func(name string, size int) bool {
		return s.host.Streams.Put(s.now, r.ID, lww.Component{Name: name, Value: make([]byte, size), Tick: s.host.Tick(s.now), Streamed: true}, stream.Style{})
	}
	if got := []bool{streams("00", 900), streams("00", 901), streams("31", 1), streams("32", 1)}; !slices.Equal(got, []bool{true, false, true, false}) {
		t.Errorf("900 bytes, 901, the 32nd component and the 33rd are streamed: %v", got)
	}
}

// mover streams the positions of some of the host's entities.
type mover struct {
	stage
	records []*lww.Record
	value   []byte
}

func newMover(t *testing.T, entities int, options ...func(*node.Config)) *mover {
	m := &mover{stage: newStage(t, 2, options...)}
	for range entities {
		m.records = append(m.records, m.host.Store.Record(m.host.spawn(lww.Pinned, at(0))))
	}
	m.run(3 * step)
	return m
}

func (m *mover) move() {
	for i, r := range m.records {
		m.value = space.Append(m.value[:0], space.Vec{X: float64(i) + float64(m.now/step)/4}, false)
		c := lww.Component{Name: ownership.Position, Value: m.value, Tick: m.host.Tick(m.now), Streamed: true}
		m.host.Streams.Put(m.now, r.ID, c, stream.Style{Grid: stream.Grid{Step: 0.25}})
	}
}

func TestASteadyStreamedWriteAllocatesNothing(t *testing.T) {
	m := newMover(t, 300)
	for range 300 {
		m.move()
		m.run(step)
	}
	// Only the writes and their rounds are counted, and not the rest of the room.
	var before, after runtime.MemStats
	var allocations uint64
	for range 50 {
		runtime.ReadMemStats(&before)
		m.move()
		m.host.Streams.Flush(m.now, m.host.Tick(m.now+step))
		runtime.ReadMemStats(&after)
		allocations += after.Mallocs - before.Mallocs
		m.run(step)
	}
	if allocations >= 50 {
		t.Errorf("50 frames of %d writes made %d allocations", len(m.records), allocations)
	}
}

func TestAStreamComesOnlyFromItsEntitysHolder(t *testing.T) {
	s := newStage(t, 2)
	id := s.host.spawn(lww.Pinned, at(1))
	s.run(3 * step)
	forged := at(2)
	forged.Tick = s.troll.Tick(s.now)
	s.troll.Streams.Put(s.now, id, forged, stream.Style{})
	s.run(200 * time.Millisecond)
	if s.host.value(id, ownership.Position) != string(at(1).Value) {
		t.Error("the host shows another member's value")
	}
}
