package node_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/dunlin/dunlin/internal/core/stream"
	"github.com/dunlin/dunlin/lww"
)

func TestOnlySoMuchOfAnEntityIsStreamed(t *testing.T) {
	s := newStage(t, 2)
	var state []lww.Component
	for i := range 33 {
		state = append(state, lww.Component{Name: fmt.Sprintf("%02d", i), Value: []byte{0}, Streamed: true})
	}
	r := s.host.Store.Record(s.host.spawn(lww.Pinned, state...))
	streams := func(name string, size int) bool {
		return s.host.Streams.Put(s.now, r, lww.Component{Name: name, Value: make([]byte, size), Tick: s.host.Tick(s.now), Streamed: true}, stream.Style{})
	}
	if got := []bool{streams("00", 900), streams("00", 901), streams("31", 1), streams("32", 1)}; !slices.Equal(got, []bool{true, false, true, false}) {
		t.Errorf("900 bytes, 901, the 32nd component and the 33rd are streamed: %v", got)
	}
}
