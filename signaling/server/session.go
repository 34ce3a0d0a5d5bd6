package server

import (
	"encoding/json"
	"time"

	"github.com/dunlin/dunlin/signaling/internal/roster"
)

// sessionNews is what a [signaling.Session] is told.
type sessionNews struct {
	Subject    string `json:"subject,omitempty"`
	Capacity   int    `json:"capacity,omitempty"`
	SettlingMS int64  `json:"settling_ms,omitempty"`
}

// field is the member of a frame that carries the news.
func (n sessionNews) field() string {
	encoded, _ := json.Marshal(n) // it is all strings and numbers
	return `"Session":` + string(encoded)
}

// welcome is the news in a session's greeting.
func (s *Server) welcome(m roster.Member, limit int) sessionNews {
	news := sessionNews{Subject: m.Player, Capacity: m.Room.Next, SettlingMS: s.settling().Milliseconds()}
	if m.Room.Lobby {
		news.Capacity = limit
	}
	return news
}

// settling is for how much longer those who lost their sockets in a restart may
// still be redialling.
func (s *Server) settling() time.Duration { return max(0, s.config.Settle-time.Since(s.started)) }
