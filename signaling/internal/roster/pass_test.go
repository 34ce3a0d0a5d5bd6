package roster

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"
	"pgregory.net/rapid"
)

// session is a player who redials with its latest pass.
type session struct {
	seat   Seat
	socket uuid.UUID // zero while it is down
	pass   *Pass
	met    map[*session]bool
}

func (*session) NewPeer(uuid.UUID)  {}
func (*session) PeerLeft(uuid.UUID) {}
func (*session) Replaced(bool)      {}
func (*session) Reunites() bool     { return true }

func TestThoseWhoHaveMetMeetAgainAndAFullMatchTakesNoStranger(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		room := Room{Name: "r", Next: rapid.IntRange(2, 4).Draw(t, "next")}
		r, now := New[*session](false, time.Hour), int64(0)
		var players []*session
		full := map[uuid.UUID][]*session{} // the players of each match, as it first filled
		reissue := func() {
			now++
			r.Reissue(now, func(_ Room, pass Pass, sessions []*session) {
				for _, s := range sessions {
					s.pass = &pass
					for _, other := range sessions {
						s.met[other] = true
					}
					if first := full[pass.Group]; first != nil && !slices.Contains(first, s) {
						t.Fatalf("%s is in a match that had filled without it", s.seat)
					}
				}
				if len(sessions) > room.Next {
					t.Fatalf("a match has %d players", len(sessions))
				}
				if len(sessions) == room.Next {
					full[pass.Group] = sessions
				}
			})
			now++
		}
		dial := func(s *session) bool {
			request := Request{ID: uuid.New(), Room: room, Limit: 100, Session: s.seat, Pass: s.pass}
			r.Restore(request, now)
			m, ok := r.Seat(Here, request, now)
			if ok {
				r.Join(m, s)
				r.Drop(Here, s.socket, now)
				s.socket = m.ID
			}
			reissue()
			return ok
		}
		some := func(t *rapid.T) *session {
			if len(players) == 0 {
				t.Skip()
			}
			return players[rapid.IntRange(0, len(players)-1).Draw(t, "who")]
		}
		t.Repeat(map[string]func(*rapid.T){
			"arrive": func(t *rapid.T) {
				s := &session{seat: SessionSeat(fmt.Sprint(len(players))), met: map[*session]bool{}}
				players = append(players, s)
				if !dial(s) {
					t.Fatal("the queue refused a newcomer")
				}
			},
			"drop": func(t *rapid.T) {
				s := some(t)
				r.Drop(Here, s.socket, now)
				s.socket = uuid.Nil
				reissue()
			},
			"redial": func(t *rapid.T) { dial(some(t)) },
			"restart": func(*rapid.T) {
				r = New[*session](false, time.Hour)
				for _, s := range players {
					s.socket = uuid.Nil
				}
			},
		})
		for _, s := range players {
			dial(s)
		}
		for _, s := range players {
			for other := range s.met {
				_, _, routed := r.Route(s.socket, other.socket)
				if s != other && s.socket != uuid.Nil && other.socket != uuid.Nil && !routed {
					t.Fatalf("%s and %s had met, and are now apart", s.seat, other.seat)
				}
			}
		}
	})
}
