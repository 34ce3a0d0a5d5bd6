// Package server is a signal server, as an [http.Handler]. It speaks the
// matchbox protocol, and adds lobbies, tokens, limits, TURN credentials and
// clustering, none of which a stock client has to know about.
//
//	s := server.New(server.Config{})
//	defer s.Close()
//	http.Handle("/signal/", http.StripPrefix("/signal", s))
//
// A path of one segment is a room, apart from /health. The HTTP API is under
// /v1/.
package server

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Server introduces the sockets in each room, and relays their signals.
type Server struct {
	config    Config
	log       *slog.Logger
	metrics   *metrics
	hub       *hub
	addresses *addresses
	lobbies   *lobbies
	sealer    func() *sealer
	api       *http.ServeMux
	// born is the uptime at which the first of the cluster's nodes started.
	born atomic.Int64

	mu       sync.Mutex
	sockets  map[*socket]struct{} // from admission until their goroutine ends
	open     int                  // those of them that are not yet closing
	draining bool
	closed   bool
	empty    chan struct{} // closed once draining and without sockets
	janitor  *time.Timer
}

// sweepEvery is how often idle addresses, lapsed holds and empty lobbies are forgotten.
const sweepEvery = 10 * time.Second

// New returns a server. It does not listen: give it to an [http.Server].
func New(config Config) *Server {
	config = config.withDefaults()
	s := &Server{
		config:  config,
		log:     config.Logger,
		sockets: map[*socket]struct{}{},
		empty:   make(chan struct{}),
	}
	s.born.Store(int64(uptime()))
	s.sealer = sync.OnceValue(func() *sealer { return newSealer(s.secret()) })
	s.addresses = newAddresses(&s.config)
	s.lobbies = newLobbies()
	s.hub = newHub(s)
	s.metrics = newMetrics(s)
	s.api = s.routes()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.janitor = time.AfterFunc(sweepEvery, func() { s.sweep(time.Now()) })
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// No credential here is ambient, so any page may read any answer. A page
	// from the wrong origin thereby learns why it was refused.
	w.Header().Set("Access-Control-Allow-Origin", "*")
	switch path := strings.TrimPrefix(r.URL.EscapedPath(), "/"); {
	case r.Method == http.MethodOptions:
		w.Header().Set("Access-Control-Allow-Methods", "GET, POST, PATCH")
		w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type, *")
		w.Header().Set("Access-Control-Max-Age", "86400")
		w.WriteHeader(http.StatusNoContent)
	case path == "health":
	case strings.Contains(path, "/"):
		s.serveAPI(w, r)
	default:
		s.guarded(s.enterRoom)(w, r)
	}
}

// Ready returns nil if the server would take a socket now, and otherwise why
// not. GET /v1/ready says the same.
func (s *Server) Ready() error {
	s.mu.Lock()
	err := s.vacant()
	s.mu.Unlock()
	if err == nil && !s.hub.caughtUp() {
		return errCatchingUp
	}
	return err
}

func (s *Server) vacant() error {
	switch {
	case s.draining:
		return errDraining
	case s.open >= s.config.MaxConnections:
		return errAtCapacity
	}
	return nil
}

// Drain refuses new sockets with 503, and waits for the open ones to leave or
// for ctx to end. It closes none, because a stock client that loses its socket
// ends its game.
func (s *Server) Drain(ctx context.Context) error {
	s.mu.Lock()
	s.stopAdmitting()
	s.mu.Unlock()
	select {
	case <-s.empty:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Server) stopAdmitting() {
	if !s.draining && len(s.sockets) == 0 {
		close(s.empty)
	}
	s.draining = true
}

// Close ends every socket, leaves the cluster, and waits for the server's
// goroutines. An [http.Server] does not do this, as it disowns upgraded
// connections.
func (s *Server) Close() error {
	s.mu.Lock()
	s.stopAdmitting()
	s.closed = true
	s.janitor.Stop()
	// With the hub held, nobody leaves until all are ended. So no socket is told
	// that the others have left, when it is only the server that has.
	s.hub.mu.Lock()
	for socket := range s.sockets {
		socket.end(endShutdown)
	}
	node := s.hub.node
	s.hub.mu.Unlock()
	s.mu.Unlock()

	<-s.empty
	if node != nil {
		node.Close()
	}
	return nil
}

func (s *Server) track(socket *socket) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.vacant(); err != nil {
		return err
	}
	if err := s.addresses.open(socket.addr); err != nil {
		return err
	}
	s.sockets[socket] = struct{}{}
	s.open++
	return nil
}

// release gives back a socket's share of the limits. It comes before anyone can
// learn that the socket has gone, so that a client who acts on that finds room.
func (s *Server) release(socket *socket) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.addresses.close(socket.addr)
	s.open--
}

func (s *Server) untrack(socket *socket) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.sockets, socket)
	if s.draining && len(s.sockets) == 0 {
		close(s.empty)
	}
}

func (s *Server) sweep(now time.Time) {
	s.addresses.sweep(now)
	s.hub.update(func(int64) { s.hub.roster.Expire(now.UnixMicro()) })
	for _, l := range s.lobbies.all() {
		s.lobbies.expire(l.Code, s.hub.seating(l.room()).Taken() > 0, now)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		s.janitor.Reset(sweepEvery)
	}
}
