package stdio

import (
	"fmt"
	"strings"

	"github.com/dunlin/dunlin/peer"
)

// maxWaiting bounds the requests that wait. One more gets busy.
const maxWaiting = 4096

var (
	errTooManyWaiting = fmt.Errorf("%w: %d requests already wait on other peers", peer.ErrBusy, maxWaiting)
	errLeft           = fmt.Errorf("%w: this peer left before the answer came", peer.ErrUnknownOutcome)
)

// wait is a request whose reply depends on another peer, or on a server. It holds up no later reply.
type wait struct {
	req []byte
	// poll returns the outcome, or nil if there is none yet.
	poll func() *outcome
	// abandon, if set, frees what the request holds when the session ends first.
	abandon func()
}

type outcome struct {
	result fields
	err    error
}

// starter begins a request that may have to wait.
type starter func(*peer.Peer, request) (wait, error)

// lobbyService begins the lobby ops. It is an interface so that a page's build leaves out net/http.
type lobbyService interface {
	start(*peer.Peer, request) (wait, error)
}

// starter returns nil for an op that is answered at once.
func (s *Session) starter(op string) starter {
	switch {
	case op == "request":
		return requestLease
	case op == "send":
		return sendMessage
	case op == "confirm":
		return confirm
	case op == "outcome":
		return lookUpOutcome
	case op == "clear":
		return clearScope
	case op == "open":
		return openRoom
	case op == "join" && s.options.Connect != nil:
		return s.joinRoom
	case strings.HasPrefix(op, "lobby_") && s.options.Lobbies != nil:
		return s.options.Lobbies.start
	}
	return nil
}

// waitFor waits for a call. If it succeeds, result gives the reply's fields; nil means none.
func waitFor(call *peer.Call, result func() fields) wait {
	return wait{poll: func() *outcome {
		switch {
		case !call.Done():
			return nil
		case call.Err() != nil || result == nil:
			return &outcome{err: call.Err()}
		}
		return &outcome{result: result()}
	}}
}

func (s *Session) await(r request, start starter) {
	if len(s.waiting) >= maxWaiting {
		s.reply(r.Req, fields{}, errTooManyWaiting)
		return
	}
	w, err := start(s.peer, r)
	if err == nil {
		err = s.commit()
	}
	w.req = r.Req
	if err != nil {
		s.giveUp(w, err)
	} else if !s.finish(w) {
		s.waiting = append(s.waiting, w)
	}
}

// settle replies to the requests that have an outcome.
func (s *Session) settle() {
	waiting := s.waiting
	s.waiting = nil
	for _, w := range waiting {
		if !s.finish(w) {
			s.waiting = append(s.waiting, w)
		}
	}
}

// finish replies to w if it has an outcome, and reports whether it had.
func (s *Session) finish(w wait) bool {
	o := w.poll()
	if o != nil {
		s.reply(w.req, o.result, o.err)
	}
	return o != nil
}

func (s *Session) abandonWaiting() {
	for _, w := range s.waiting {
		s.giveUp(w, errLeft)
	}
	s.waiting = nil
}

func (s *Session) giveUp(w wait, why error) {
	if w.abandon != nil {
		w.abandon()
	}
	s.reply(w.req, fields{}, why)
}
