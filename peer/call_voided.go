package peer

import (
	"errors"
	"fmt"
	"time"
	"weak"

	"github.com/dunlin/dunlin/internal/core/delivery"
	"github.com/dunlin/dunlin/lww"
)

// ErrVoided replaces a call's success if a split later voids its handler's writes. A [CallVoided] event says when.
var ErrVoided = errors.New("a split voided what the handler did")

// maxSuccesses is how many calls that succeeded are remembered.
const maxSuccesses = 16384

// successes has the calls whose handlers' writes a split could still void, by token.
type successes struct {
	last    uint64
	byToken map[uint64]success
}

type success struct {
	// call is weak, so that a reply which the game has dropped is not kept.
	call   weak.Pointer[Call]
	method string
	entity lww.ID
}

// watchCall has the node say if a split voids a call that has just succeeded.
func (p *Peer) watchCall(now time.Duration, c *Call, result delivery.Result) {
	s := &p.post.successes
	if s.byToken == nil {
		s.byToken = map[uint64]success{}
	}
	s.last++
	s.byToken[s.last] = success{weak.Make(c), result.Call.Name, result.Call.Entity}
	delete(s.byToken, s.last-maxSuccesses)
	p.node.WatchCall(now, result, s.last)
}

func (p *Peer) voidCall(token uint64) {
	s, known := p.post.successes.byToken[token]
	if !known {
		return
	}
	delete(p.post.successes.byToken, token)
	c := s.call.Value()
	if c == nil {
		c = &Call{done: true}
	}
	c.err, c.reply = fmt.Errorf("call of %q: %w", s.method, ErrVoided), nil
	name, _ := p.room.charter.Name(s.entity)
	p.emit(Event{Kind: CallVoided, Entity: Entity(name), Reason: s.method, Call: c})
}
