//go:build !js

package realnet

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dunlin/dunlin/signaling/server"
)

// signalServer keeps its port while it is down, so that no other program can
// take it and be dialled.
type signalServer struct {
	url     string
	http    http.Server
	serving sync.WaitGroup
	current atomic.Pointer[server.Server]
}

func newSignalServer() (*signalServer, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the signal server: %w", err)
	}
	s := &signalServer{url: "ws://" + listener.Addr().String() + "/netsim"}
	s.http.Handler, s.http.ReadHeaderTimeout = s, time.Minute
	s.set(true)
	s.serving.Go(func() { _ = s.http.Serve(listener) }) // it ends with close
	return s, nil
}

func (s *signalServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	current := s.current.Load()
	if current == nil {
		panic(http.ErrAbortHandler) // which hangs up without an answer
	}
	current.ServeHTTP(w, r)
}

func (s *signalServer) set(up bool) {
	switch current := s.current.Load(); {
	case up && current == nil:
		s.current.Store(server.New(server.Config{}))
	case !up && current != nil:
		s.current.Store(nil)
		s.serving.Go(func() { _ = current.Close() }) // it is meant to fail its sockets
	}
}

func (s *signalServer) close() {
	s.set(false)
	_ = s.http.Close() // the run is over
	s.serving.Wait()
}
