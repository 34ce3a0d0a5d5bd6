package server

import (
	"bytes"
	"time"

	"github.com/gorilla/websocket"
)

func (s *socket) readMessage(ws *websocket.Conn, mayBeRecord bool) error {
	limit := s.server.config.MaxMessage
	if mayBeRecord {
		limit = max(limit, maxBody) // the server wrote it, and it holds as much as an owner's key
	}
	ws.SetReadLimit(int64(limit))
	kind, reader, err := ws.NextReader()
	if err != nil {
		return err
	}
	message := newBuffer()
	defer freeBuffer(message)
	if _, err := message.ReadFrom(reader); err != nil {
		return err
	}
	s.pace(1 + message.Len()/costUnit)

	switch frame := message.Bytes(); {
	case kind != websocket.TextMessage:
		s.server.metrics.malformed.Inc()
	case bytes.Equal(frame, keepAlive):
		s.echo()
	case bytes.Equal(frame, leave) && s.seat.Session != "":
		s.end(endGoodbye)
	case mayBeRecord && bytes.HasPrefix(frame, beforeRecord):
		s.server.restore(s.seat.Room.Name, frame)
	case len(frame) > s.server.config.MaxMessage:
		return websocket.ErrReadLimit
	default:
		s.relay(frame)
	}
	return nil
}

// echo shows a client that its socket is alive. A page cannot see pongs.
func (s *socket) echo() {
	if s.wantsEcho {
		s.echoed = uptime()
		s.send(keepAlive)
	}
}

func (s *socket) relay(frame []byte) {
	to, data, ok := parseSignal(frame)
	if !ok {
		s.server.metrics.malformed.Inc()
		return
	}
	receiver := s.server.hub.relay(s.id, to, data)
	if receiver == nil {
		return
	}
	prefix := s.prefix
	if receiver.wantsSubjects {
		prefix = s.stamped
	}
	if receiver.out.add(websocket.TextMessage, prefix, data, signalSuffix) {
		s.unflushed = append(s.unflushed, receiver)
	}
}

// flushOthers writes the signals that this socket has queued. Putting that off
// until its input runs dry lets a burst share a system call.
func (s *socket) flushOthers() {
	for _, receiver := range s.unflushed {
		receiver.out.flush()
	}
	clear(s.unflushed)
	s.unflushed = s.unflushed[:0]
}

// pace notes that a message has come, and holds the reader to its rate. TCP then pushes back on the sender.
func (s *socket) pace(cost int) {
	s.heard.Store(int64(uptime()))
	if s.limiter == nil {
		return
	}
	now := time.Now()
	wait := s.limiter.ReserveN(now, min(cost, s.limiter.Burst())).DelayFrom(now)
	if wait == 0 {
		return
	}
	s.flushOthers()
	s.server.metrics.throttled.Inc()
	s.heard.Store(int64(uptime() + wait)) // the silence is ours
	// The client's KeepAlive is stuck behind what it has sent. With no echo, it
	// would take this server for dead.
	const echoEvery = 500 * time.Millisecond
	for ; wait > 0 && !s.out.ended(); wait -= echoEvery {
		if uptime()-s.echoed >= echoEvery {
			s.echo()
		}
		select {
		case <-time.After(min(wait, echoEvery)):
		case <-s.out.done:
		}
	}
}

// handleControlFrames counts them against the rate, and answers through the outbox.
func (s *socket) handleControlFrames(ws *websocket.Conn) {
	ws.SetPingHandler(func(payload string) error {
		s.pace(1)
		s.out.push(websocket.PongMessage, []byte(payload))
		return nil
	})
	ws.SetPongHandler(func(string) error {
		s.pace(1)
		return nil
	})
	ws.SetCloseHandler(func(int, string) error { return nil }) // serve answers, behind what is queued
}
