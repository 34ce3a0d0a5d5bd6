//go:build js

package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"syscall/js"

	"github.com/dunlin/dunlin/internal/front/stdio"
	"github.com/dunlin/dunlin/peer"
)

// session is a stdio session whose lines the page collects with each call.
// Wasm has one thread and no call blocks, so calls may nest but never overlap.
type session struct {
	peer  *peer.Peer
	stdio *stdio.Session
	lines []byte // those that the page has not had, each after a comma

	// exports is the Session of src/engine.js, and funcs are its methods.
	exports js.Value
	funcs   []js.Func

	life  context.Context
	leave context.CancelFunc
}

func newSession(p *peer.Peer) *session {
	s := &session{peer: p, exports: js.Global().Get("Object").New()}
	s.life, s.leave = context.WithCancel(context.Background())
	s.stdio = stdio.NewSession(p, s.addLine, stdio.Options{Echo: true})
	s.reportFrame(0)

	s.exportLines("handle", func(args []js.Value) { s.stdio.Handle([]byte(args[0].String())) })
	s.exportLines("setMany", func(args []js.Value) { s.stdio.SetMany([]byte(args[0].String()), []byte(args[1].String())) })
	s.exportLines("read", func(args []js.Value) { s.stdio.Read([]byte(args[0].String())) })
	s.exportLines("flush", func([]js.Value) { s.stdio.Flush() })
	s.exportLines("frame", func([]js.Value) { s.frame() })
	s.exportLines("reserve", func(args []js.Value) { s.stdio.Reserve(args[0].String(), args[1].Bool()) })
	s.exportLines("answer", func(args []js.Value) { s.answer(args[0].String(), args[1]) })
	s.export("save", func([]js.Value) js.Value { return s.save() })
	s.export("find", func(args []js.Value) js.Value { return s.find(args[0].String()) })
	s.exportLines("stop", func([]js.Value) { s.leave() })
	return s
}

func (s *session) export(name string, method func(args []js.Value) js.Value) {
	f := js.FuncOf(func(_ js.Value, args []js.Value) any { return method(args) })
	s.funcs = append(s.funcs, f)
	s.exports.Set(name, f)
}

// exportLines exports a method that returns the lines so far.
func (s *session) exportLines(name string, method func(args []js.Value)) {
	s.export(name, func(args []js.Value) js.Value {
		method(args)
		return js.ValueOf(s.takeLines())
	})
}

func (s *session) addLine(line []byte) { s.lines = append(append(s.lines, ','), line...) }

// takeLines returns the lines as one JSON list, since each call across to the page costs more than a line does.
func (s *session) takeLines() string {
	list := "[" + string(bytes.TrimPrefix(s.lines, []byte(","))) + "]"
	s.lines = s.lines[:0]
	return list
}

func (s *session) frame() {
	steps := 0
	if s.stdio.Frame() {
		steps = s.peer.Steps()
	}
	s.reportFrame(steps)
	if s.peer.State() == peer.Closed {
		s.leave()
	}
}

// reportFrame adds the line from which the page knows what a game reads every frame.
func (s *session) reportFrame(steps int) {
	p := s.peer
	s.addLine(fmt.Appendf(nil, `{"event":"frame","tick":%d,"steps":%d,"time":%.3f,"tickRate":%d,"domain":%d,"host":%d,"state":%q,"player":%q}`,
		p.Tick(), steps, p.Time().Seconds()*1000, p.TickRate(), p.Domain(), p.Host(), p.State(), p.Player()))
}

// answer runs a handler of the page, which returns its reply as JSON and then, if it refuses, why.
func (s *session) answer(method string, handler js.Value) {
	s.stdio.Answer(method, func(message []byte) (json.RawMessage, error) {
		result := handler.Invoke(string(message), s.takeLines())
		return json.RawMessage(result.Index(0).String()), refusal(result.Index(1))
	})
}

// save returns the world's bytes, or a reply that says why not.
func (s *session) save() js.Value {
	var world bytes.Buffer
	if err := s.peer.Save(&world); err != nil {
		return failure(err)
	}
	return toPage(world.Bytes())
}

// find returns the ids that a query finds, as the bytes of a Uint32Array, or a reply that says why not.
func (s *session) find(query string) js.Value {
	found, err := s.stdio.Find([]byte(query))
	if err != nil {
		return failure(err)
	}
	ids := make([]byte, 0, 4*len(found))
	for _, e := range found {
		ids = binary.LittleEndian.AppendUint32(ids, uint32(e))
	}
	return toPage(ids)
}

func failure(err error) js.Value {
	return js.ValueOf(map[string]any{"error": stdio.Code(err), "message": err.Error()})
}

func (s *session) close() error {
	for _, f := range s.funcs {
		f.Release()
	}
	return s.stdio.Close()
}
