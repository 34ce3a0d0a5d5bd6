package server

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/google/uuid"

	"github.com/dunlin/dunlin/signaling/internal/roster"
)

// The server writes nothing down, so its sessions remember for it. A pass says
// who is in a group, and a record holds a whole lobby. Each session is sent the
// latest of both, and hands them back when it redials.

// sessionNews is what a session is told.
type sessionNews struct {
	Subject    string `json:"subject,omitempty"`
	Capacity   int    `json:"capacity,omitempty"`
	SettlingMS int64  `json:"settling_ms,omitempty"`
	Pass       string `json:"pass,omitempty"`
	Record     string `json:"record,omitempty"`
}

// field is the member of a frame that carries the news.
func (n sessionNews) field() string {
	encoded, _ := json.Marshal(n) // it is all strings and numbers
	return `"Session":` + string(encoded)
}

func (n sessionNews) frame() []byte { return []byte("{" + n.field() + "}") }

// welcome is the news in a session's greeting.
func (s *Server) welcome(seat roster.Request) sessionNews {
	news := sessionNews{Subject: seat.Player, Capacity: min(seat.Room.Next, seat.Limit)}
	if seat.Room.Lobby {
		news.Capacity = seat.Limit
	}
	// A newcomer to a ?next=N room is never put in a match that is being restored.
	if seat.Room.Next == 0 || seat.Pass != nil {
		news.SettlingMS = s.settling(seat.Room).Milliseconds()
	}
	return news
}

// age is how long the cluster has been running without a break.
func (s *Server) age() time.Duration { return uptime() - time.Duration(s.born.Load()) }

// inherit takes on another node's age, if that is greater. It needs the hub's lock.
func (s *Server) inherit(age time.Duration) { s.born.Store(min(s.born.Load(), int64(uptime()-age))) }

// settling is for how much longer a room's members may still be redialling
// after a restart.
func (s *Server) settling(room roster.Room) time.Duration {
	age := s.age()
	if l := s.lobbies.get(room.Name); room.Lobby && l != nil && l.Created > time.Now().Add(-age).UnixNano() {
		return 0
	}
	return max(0, s.config.Settle-age)
}

// tooEarly reports whether a newcomer to a lobby must wait, because the server
// has yet to hear from any of its players which seats are taken.
func (s *Server) tooEarly(seat roster.Request) bool {
	return seat.Room.Lobby && seat.Session != "" && seat.Pass == nil &&
		s.settling(seat.Room) > 0 && s.hub.seating(seat.Room).Taken() == 0
}

// resume adds the session and the pass in a socket's URL to its request. A pass
// that cannot be read counts as none.
func (s *Server) resume(seat roster.Request, query url.Values) roster.Request {
	seat.Session = roster.SessionSeat(query.Get("session"))
	text := query.Get("pass")
	switch {
	case seat.Session == "" || text == "":
	case seat.Room.Lobby:
		if pass, ok := unseal[roster.Pass](s.sealer(), "pass", seat.Room.Name, text, time.Now()); ok {
			seat.Pass = &pass
		}
	case seat.Room.Next > 0:
		seat.Pass = readMatchPass(text)
	}
	return seat
}

// readMatchPass needs no secret, so matches outlive a server that has none. The
// group's id is the key: it is random, and only its members have seen it.
func readMatchPass(text string) *roster.Pass {
	var pass roster.Pass
	raw, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || cbor.Unmarshal(raw, &pass) != nil || pass.Group == uuid.Nil || len(pass.Seats) > roster.MaxPassSeats {
		return nil
	}
	if slices.ContainsFunc(pass.Seats, func(seat roster.Seat) bool { return len(seat) > roster.SeatLength }) {
		return nil
	}
	return &pass
}

// issuePass sends a group's pass to its sessions.
func (s *Server) issuePass(room roster.Room, pass roster.Pass, sockets []*socket) {
	var news sessionNews
	if room.Lobby {
		news.Pass = seal(s.sealer(), "pass", room.Name, pass, time.Now().Add(s.config.TicketTTL))
	} else {
		raw, _ := cbor.Marshal(pass) // its types are all plain
		news.Pass = base64.RawURLEncoding.EncodeToString(raw)
	}
	frame := news.frame()
	for _, socket := range sockets {
		socket.send(frame)
	}
}

// record seals a lobby for its players to keep. They can neither read it nor
// change the lobby with it.
func (s *Server) record(l *lobbyState) string {
	return seal(s.sealer(), "record", l.Code, l, time.Now().Add(s.config.TicketTTL))
}

// restore takes back the record in a session's first frame. MaxLobbies does not
// apply: a lobby with players in it must have its bans.
func (s *Server) restore(code string, frame []byte) {
	var said struct{ Record string }
	_ = json.Unmarshal(frame, &said) // if it is not JSON, there is nothing to unseal
	l, ok := unseal[*lobbyState](s.sealer(), "record", code, said.Record, time.Now())
	if !ok {
		s.metrics.malformed.Inc()
		return
	}
	if known := s.lobbies.get(code); known != nil && known.merged(l) == known {
		return
	}
	s.publish(l)
}
