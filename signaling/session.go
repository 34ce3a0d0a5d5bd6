package signaling

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/url"
	"sync"
	"time"
)

// Session is one player's stay in a room, which outlasts any one socket. With
// it, Dunlin's server keeps the player's seat while its socket is down, and
// puts a redial back in its own match. A peer makes one for itself.
//
// It works through any [Dialer] that passes its context on to [WebSocket]. With
// another, or with a stock server, it only dials.
type Session struct {
	dialer Dialer
	id     string

	mu       sync.Mutex
	dials    int
	entered  bool    // some dial has succeeded
	socket   *socket // the latest
	greeting Greeting
	pass     string
	record   string
}

// Greeting is what Dunlin's server tells a session as its socket opens.
type Greeting struct {
	// Subject is this player, as others see it in [Event.Subject].
	Subject string
	// Capacity is the size of the lobby or of the ?next=N match, and otherwise zero.
	Capacity int
	// Settling is zero unless the server has only just started. It is for how
	// much longer the members of a running room may still be redialling, so a
	// newcomer that finds nobody should wait that long before it founds one.
	Settling time.Duration
}

// sessionFrame is the server's news for a session. All but Pass and Record come
// only in the greeting.
type sessionFrame struct {
	Subject    string `json:"subject"`
	Capacity   int    `json:"capacity"`
	SettlingMS uint16 `json:"settling_ms"`
	// Pass goes in the URL of the next dial, and Record in its first frame. Both
	// are opaque: they tell a server that has restarted what it has forgotten.
	Pass   string `json:"pass"`
	Record string `json:"record"`
}

type sessionKey struct{}

// NewSession returns a session that opens its sockets with dialer.
func NewSession(dialer Dialer) *Session { return &Session{dialer: dialer, id: rand.Text()} }

// Dial opens the session's next socket. Give it the same URL each time.
//
// Once a dial has succeeded, the URL is known to be right. From then on only the
// signal server's own verdict on this player is a [*RefusedError]. A proxy's 404
// or a full room will pass, and is an [*UnavailableError].
func (s *Session) Dial(ctx context.Context, url string) (Conn, error) {
	conn, err := s.dialer.Dial(context.WithValue(ctx, sessionKey{}, s), url)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dials++
	if refused, ok := errors.AsType[*RefusedError](err); ok && s.mayPass(refused) {
		return nil, &UnavailableError{Status: refused.Status, Reason: refused.Reason}
	}
	s.entered = s.entered || err == nil
	return conn, err
}

// notFoundDials is how many of a session's first dials may meet a proxy's 404, as
// they do while a container restarts, before the URL is taken to be wrong.
const notFoundDials = 4

func (s *Session) mayPass(refused *RefusedError) bool {
	const notFound = 404
	if s.entered {
		return refused.mayPass
	}
	return refused.foreign && refused.Status == notFound && s.dials <= notFoundDials
}

// Greeting returns what the server said to the latest socket.
func (s *Session) Greeting() Greeting {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.greeting
}

// Leave gives up the seat. Call it before the last socket's Close, which alone
// tells the server no more than a lost connection would. It does not block.
func (s *Session) Leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.socket != nil {
		_ = s.socket.enqueue([]byte(`"Leave"`)) // failing that, the seat times out
	}
}

// query returns the parameters by which a server knows the session.
func (s *Session) query() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	query := url.Values{"session": {s.id}}
	if s.pass != "" {
		query.Set("pass", s.pass)
	}
	return query.Encode()
}

// opened takes a new socket and its greeting, which a stock server leaves nil.
func (s *Session) opened(socket *socket, greeting *sessionFrame) {
	s.mu.Lock()
	s.socket, s.greeting = nil, Greeting{}
	if greeting != nil {
		s.socket = socket
		s.greeting = Greeting{greeting.Subject, greeting.Capacity, time.Duration(greeting.SettlingMS) * time.Millisecond}
	}
	record := s.record
	s.mu.Unlock()
	if greeting == nil {
		return
	}
	// The record goes ahead of every signal, so the server knows the lobby's
	// bans again before this player can answer anyone.
	if record != "" {
		frame, _ := json.Marshal(struct{ Record string }{record}) // a string always encodes
		_ = socket.enqueue(frame)                                 // the queue is empty
	}
	s.heard(socket, greeting)
}

// heard keeps the news that the latest socket brings.
func (s *Session) heard(socket *socket, news *sessionFrame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if socket != s.socket {
		return
	}
	if news.Pass != "" {
		s.pass = news.Pass
	}
	if news.Record != "" {
		s.record = news.Record
	}
}
