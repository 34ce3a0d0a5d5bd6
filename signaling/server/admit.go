package server

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/gorilla/websocket"

	"github.com/dunlin/dunlin/signaling/internal/roster"
)

const maxRoomName = 256

var upgrader = websocket.Upgrader{
	CheckOrigin: func(*http.Request) bool { return true }, // guarded has done it
	// With a pool, gorilla keeps no write buffer for each socket.
	WriteBufferPool: new(sync.Pool),
}

// enterRoom serves a plain matchbox room.
func (s *Server) enterRoom(w http.ResponseWriter, r request) error {
	room := roster.Room{Name: strings.TrimPrefix(r.URL.Path, "/")}
	if len(room.Name) > maxRoomName || !utf8.ValidString(room.Name) {
		return badRequest("a room's name must be UTF-8, and at most %d bytes", maxRoomName)
	}
	if next, err := strconv.Atoi(r.URL.Query().Get("next")); err == nil && next > 0 {
		room.Next = next
	}
	who, err := s.authenticate(r, room.Name)
	if err != nil {
		return err
	}
	return s.admit(w, r, roster.Request{Room: room, Player: who, Limit: s.config.MaxRoomSize})
}

// admit seats a client that has the right to enter, and upgrades it. The seat
// comes first, so that every refusal is an HTTP status.
func (s *Server) admit(w http.ResponseWriter, r request, seat roster.Request) error {
	seat = s.resume(seat, r.URL.Query())
	if s.tooEarly(seat) {
		return errSettling
	}
	socket := newSocket(s, r, seat)
	if err := s.track(socket); err != nil {
		return err
	}
	var err error
	if isHandshake(r.Request) {
		err = s.hub.join(r.Context(), socket, seat)
	} else {
		// A browser cannot see why an upgrade failed, and asks like this instead.
		err = cmp.Or(s.hub.check(seat), error(errNotUpgrade))
	}
	if err != nil {
		s.release(socket)
		s.untrack(socket)
		return err
	}
	if seat.Room.Lobby {
		s.hub.enforce(seat.Room.Name, false) // for its record, and against a ban that came while it was being seated
	}

	conn := &corkedConn{starved: socket.flushOthers}
	ws, err := upgrader.Upgrade(hijacker{w, conn}, r.Request, nil)
	if err != nil {
		s.log.Debug("upgrade failed", "addr", r.addr, "err", err)
		s.release(socket)
		s.hub.leave(socket, true)
		s.untrack(socket)
		return nil // gorilla has answered, if anyone is there
	}
	s.metrics.opened.Inc()
	s.log.Debug("socket opened", "peer", socket.id, "addr", r.addr, "room", logName(seat.Room))
	// A goroutine of its own lets net/http's deep stack and its request go.
	go socket.serve(ws, conn)
	return nil
}

// isHandshake repeats gorilla's checks, so that a request that cannot be
// upgraded never takes a seat, and so never spoils a group.
func isHandshake(r *http.Request) bool {
	key, err := base64.StdEncoding.DecodeString(r.Header.Get("Sec-WebSocket-Key"))
	return r.Method == http.MethodGet && websocket.IsWebSocketUpgrade(r) &&
		r.Header.Get("Sec-WebSocket-Version") == "13" && err == nil && len(key) == 16
}

// logName hides a lobby's code, which for an unlisted one is the key to it.
func logName(room roster.Room) string {
	if room.Lobby {
		return "(lobby)"
	}
	return room.Name
}

// hijacker gives gorilla a corked connection.
type hijacker struct {
	http.ResponseWriter
	conn *corkedConn
}

func (h hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffers, err := http.NewResponseController(h.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	h.conn.Conn = conn
	return h.conn, buffers, nil
}
