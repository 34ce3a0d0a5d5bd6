package server

import (
	"errors"
	"io"
	"net"

	"github.com/gorilla/websocket"
)

// ending is why a socket closed: for the client, and as a label for operators.
// A code of 4000 plus an HTTP status is a refusal, as final as one at the door.
type ending struct {
	code  uint16
	label string
	text  string
}

var (
	endLeft      = &ending{websocket.CloseNormalClosure, "left", ""}
	endGoodbye   = &ending{websocket.CloseNormalClosure, "left", "goodbye"}
	endLost      = &ending{websocket.CloseGoingAway, "lost", ""}
	endProtocol  = &ending{websocket.CloseProtocolError, "protocol_error", "bad WebSocket frame"}
	endShutdown  = &ending{websocket.CloseGoingAway, "shutdown", "the server is shutting down"}
	endIdle      = &ending{websocket.ClosePolicyViolation, "idle", "no frame or pong within the idle timeout"}
	endSlow      = &ending{websocket.ClosePolicyViolation, "slow_reader", "this socket is not reading what it is sent"}
	endTooLarge  = &ending{websocket.CloseMessageTooBig, "too_large", "the message is over the size limit"}
	endRedialled = &ending{websocket.CloseGoingAway, "replaced", "this session has opened another socket"}
	endExpelled  = &ending{4403, "expelled", "the lobby's owner has removed this player"}
	endReplaced  = &ending{4409, "replaced", "this player has joined the room from somewhere else"}
)

// mayReturn reports whether a session whose socket ended so will redial.
func (e *ending) mayReturn() bool { return e != endGoodbye && e.code < 4000 }

func endingFor(readErr error) *ending {
	closed, isClose := errors.AsType[*websocket.CloseError](readErr)
	_, isNetwork := errors.AsType[net.Error](readErr)
	switch {
	case errors.Is(readErr, websocket.ErrReadLimit):
		return endTooLarge
	case isClose && closed.Code != websocket.CloseAbnormalClosure:
		return endLeft
	case isClose || isNetwork || errors.Is(readErr, io.ErrUnexpectedEOF):
		return endLost
	}
	return endProtocol
}
