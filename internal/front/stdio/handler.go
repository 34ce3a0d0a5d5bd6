package stdio

import (
	"cmp"
	"encoding/json"
	"errors"

	"github.com/dunlin/dunlin/internal/front/cborjson"
	"github.com/dunlin/dunlin/peer"
)

// Handler answers a call to an entity, given as a message event, with JSON. It may
// make requests of the session meanwhile, so only a program in this process can have one.
type Handler func(message []byte) (json.RawMessage, error)

// handlerRun is one call that a handler is answering.
type handlerRun struct {
	// err is the first of its requests that failed.
	err error
	// wrote has the entities that the program was told it had changed.
	wrote []peer.Entity
}

func (h *handlerRun) fail(err error) {
	if h != nil {
		h.err = cmp.Or(h.err, err)
	}
}

// note records that the program has been told of its write to an entity.
func (h *handlerRun) note(e peer.Entity) {
	if h != nil {
		h.wrote = append(h.wrote, e)
	}
}

// Reserve keeps the calls of one name, from the next frame on, for [Session.Answer].
func (s *Session) Reserve(name string, on bool) { s.inbox.reserve(name, on) }

// Answer runs handle on each call of a reserved name that the last frame brought. As in Go, a handler's
// writes are one group. If it fails, or any of its requests does, they are undone and the caller is refused.
func (s *Session) Answer(name string, handle Handler) {
	var last *handlerRun
	peer.NewMethod[peer.Raw, peer.Raw](name).Handle(s.peer, func(m *peer.Message, _ peer.Raw) (peer.Raw, error) {
		s.echoUndone(last)
		last = &handlerRun{}
		return s.runHandler(last, m, handle)
	})
	s.echoUndone(last)
}

func (s *Session) runHandler(run *handlerRun, m *peer.Message, handle Handler) (peer.Raw, error) {
	before := len(s.staged)
	message, _ := cborjson.Marshal(messageEvent(m)) // It holds only numbers, text and valid JSON.
	s.handler = run
	text, err := handle(message)
	s.handler = nil

	var raw peer.Raw
	if err == nil {
		raw, err = cborjson.FromJSON(text)
	}
	if len(raw) > peer.MaxValue {
		err = errors.New("the reply is over 256 KiB")
	}
	run.fail(err)
	if run.err != nil {
		s.replyToStaged(before, codedError{"undone", errors.New("its handler failed: " + run.err.Error())})
	}
	return raw, run.err
}

// echoUndone restates what a handler wrote, once the peer has kept or undone it.
func (s *Session) echoUndone(run *handlerRun) {
	if run != nil {
		for _, e := range run.wrote {
			s.echoWhole(e)
		}
	}
}
