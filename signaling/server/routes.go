package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"path"
	"time"

	"github.com/dunlin/dunlin/signaling/internal/roster"
	"github.com/dunlin/dunlin/signaling/lobby"
)

// The refusals that need no detail. A 4xx, other than 429, tells a client not
// to try again.
var (
	errDraining     = refusal(http.StatusServiceUnavailable, "draining", "this server is shutting down")
	errAtCapacity   = refusal(http.StatusServiceUnavailable, "at_capacity", "this server has no room for another socket")
	errTooManyRooms = refusal(http.StatusServiceUnavailable, "too_many_rooms", "this server has no space for another room")
	errCatchingUp   = refusal(http.StatusServiceUnavailable, "cluster_changing", "the cluster's nodes are changing")
	errSettling     = refusal(http.StatusServiceUnavailable, "settling", "the server has just started, and the lobby's players come first")
	errGuessing     = refusal(http.StatusTooManyRequests, "too_many_guesses", "this address has given too many wrong passwords")
	errTooMany      = refusal(http.StatusTooManyRequests, "too_many_connections", "this address has too many sockets")
	errTooFast      = refusal(http.StatusTooManyRequests, "rate_limited", "this address is making too many requests")
	errOrigin       = refusal(http.StatusForbidden, "origin_not_allowed", "pages from this origin may not connect")
	errNoRoute      = refusal(http.StatusNotFound, "no_route", "no such path or method; a room's name is one path segment")
	errNotUpgrade   = refusal(http.StatusUpgradeRequired, "upgrade_required", "this is a room: open it as a WebSocket")
)

func refusal(status int, code, message string) *lobby.Error {
	return &lobby.Error{Status: status, Code: code, Message: message}
}

func badRequest(format string, args ...any) error {
	return refusal(http.StatusBadRequest, "bad_request", fmt.Sprintf(format, args...))
}

func roomFull(request roster.Request) error {
	limit := min(request.Limit, cmp.Or(request.Room.Next, request.Limit))
	return refusal(lobby.ErrFull.Status, lobby.ErrFull.Code, fmt.Sprintf("room is full (%d of %[1]d)", limit))
}

// request is an HTTP request that has passed the origin check and the rate limit.
type request struct {
	*http.Request
	addr netip.Addr
}

// handler writes an answer, or returns a refusal.
type handler func(http.ResponseWriter, request) error

func (s *Server) routes() *http.ServeMux {
	mux := http.NewServeMux()
	for pattern, handle := range map[string]handler{
		"GET /v1/ice":                 s.serveICE,
		"GET /v1/rooms":               s.listLobbies,
		"POST /v1/rooms":              s.createLobby,
		"GET /v1/rooms/{code}":        s.getLobby,
		"PATCH /v1/rooms/{code}":      s.updateLobby,
		"POST /v1/rooms/{code}/join":  s.joinLobby,
		"GET /v1/rooms/{code}/socket": s.enterLobby,
		"POST /v1/rooms/{code}/host":  s.nameHost,
		"POST /v1/match":              s.quickMatch,
		"/":                           noRoute,
	} {
		mux.Handle(pattern, s.guarded(handle))
	}
	mux.HandleFunc("GET /v1/ready", func(w http.ResponseWriter, _ *http.Request) {
		if err := s.Ready(); err != nil {
			reply(w, http.StatusServiceUnavailable, err)
		}
	})
	return mux
}

// serveAPI refuses a path such as //v1/rooms. The router would redirect it, in
// HTML and out of the prefix that the server is mounted under.
func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	if asked := r.URL.EscapedPath(); asked != path.Clean("/"+asked) {
		s.guarded(noRoute)(w, r)
		return
	}
	s.api.ServeHTTP(w, r)
}

func noRoute(http.ResponseWriter, request) error { return errNoRoute }

// guarded puts the checks that every client faces before handle.
func (s *Server) guarded(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		addr := clientAddr(r, s.config.TrustedProxies)
		var err error
		switch {
		case !s.addresses.spend(addr, 1, time.Now()):
			err = errTooFast
		case !originAllowed(r.Header.Get("Origin"), s.config.Origins):
			err = errOrigin
		default:
			err = handle(w, request{r, addr})
		}
		if err != nil {
			s.refuse(w, addr, err)
		}
	}
}

func (s *Server) refuse(w http.ResponseWriter, addr netip.Addr, err error) {
	refused, ok := errors.AsType[*lobby.Error](err)
	if !ok {
		s.log.Error("request failed", "addr", addr, "err", err)
		refused = refusal(http.StatusInternalServerError, "internal", "the server failed; its log says why")
	}
	switch refused.Status {
	case http.StatusServiceUnavailable, http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusUpgradeRequired:
		w.Header().Set("Upgrade", "websocket")
		w.Header().Set("Sec-WebSocket-Version", "13")
	}
	s.metrics.refusals.WithLabelValues(refused.Code).Inc()
	s.log.Debug("refused", "addr", addr, "status", refused.Status, "reason", refused.Code)
	reply(w, refused.Status, refused)
}

func reply[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // it fails only if the client has gone
}
