// Package server is a matchbox-compatible signal server, as an http.Handler.
package server

import (
	"encoding/json"
	"net/http"
	"sync"

	"github.com/google/uuid"
	"github.com/gorilla/websocket"
)

// Config holds a server's settings. The zero value works.
type Config struct {
	// MaxRoomSize is the most sockets in a room; past it, an upgrade gets 409.
	// Zero means no limit.
	MaxRoomSize int
}

// Server introduces the sockets in each room and relays their signals.
type Server struct {
	config  Config
	serving sync.WaitGroup
	mu      sync.Mutex
	rooms   map[string]map[string]*socket
}

type socket struct {
	ws    *websocket.Conn
	queue chan string
}

func (s *socket) send(frame string) {
	select {
	case s.queue <- frame:
	default:
		_ = s.ws.Close()
	}
}

// New returns a server.
func New(config Config) *Server {
	return &Server{config: config, rooms: map[string]map[string]*socket{}}
}

// Close ends every socket.
func (s *Server) Close() error {
	s.mu.Lock()
	for _, room := range s.rooms {
		for _, member := range room {
			_ = member.ws.Close()
		}
	}
	s.rooms = nil
	s.mu.Unlock()
	s.serving.Wait()
	return nil
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/health" {
		return
	}
	if id, me := s.join(w, r); me != nil {
		s.serve(r.URL.Path, id, me)
	}
}

func (s *Server) join(w http.ResponseWriter, r *http.Request) (string, *socket) {
	s.mu.Lock()
	defer s.mu.Unlock()
	room := r.URL.Path
	if s.rooms == nil {
		http.Error(w, "server is closed", http.StatusServiceUnavailable)
		return "", nil
	}
	if s.config.MaxRoomSize > 0 && len(s.rooms[room]) >= s.config.MaxRoomSize {
		http.Error(w, "room is full", http.StatusConflict)
		return "", nil
	}
	ws, err := (&websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}).Upgrade(w, r, nil)
	if err != nil {
		return "", nil
	}
	id, me := uuid.NewString(), &socket{ws, make(chan string, 1024)}
	me.send(`{"IdAssigned":"` + id + `"}`)
	for _, other := range s.rooms[room] {
		other.send(`{"NewPeer":"` + id + `"}`)
	}
	if s.rooms[room] == nil {
		s.rooms[room] = map[string]*socket{}
	}
	s.rooms[room][id] = me
	s.serving.Go(func() {
		for frame := range me.queue {
			_ = ws.WriteMessage(websocket.TextMessage, []byte(frame))
		}
	})
	return id, me
}

func (s *Server) serve(room, id string, me *socket) {
	for {
		_, frame, err := me.ws.ReadMessage()
		if err != nil {
			break
		}
		var request struct {
			Signal struct {
				Receiver string
				Data     json.RawMessage
			}
		}
		if json.Unmarshal(frame, &request) != nil {
			continue
		}
		s.mu.Lock()
		if to := s.rooms[room][request.Signal.Receiver]; to != nil {
			to.send(`{"Signal":{"sender":"` + id + `","data":` + string(request.Signal.Data) + `}}`)
		}
		s.mu.Unlock()
	}
	_ = me.ws.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.rooms[room], id)
	close(me.queue)
	for _, other := range s.rooms[room] {
		other.send(`{"PeerLeft":"` + id + `"}`)
	}
	if len(s.rooms[room]) == 0 {
		delete(s.rooms, room)
	}
}
