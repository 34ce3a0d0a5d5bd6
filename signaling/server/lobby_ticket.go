package server

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"time"

	"github.com/dunlin/dunlin/signaling/internal/roster"
	"github.com/dunlin/dunlin/signaling/lobby"
)

// ticket is enough to seat its holder, even at a server that has never heard
// of the lobby.
type ticket struct {
	_          struct{} `cbor:",toarray"`
	Player     string
	MaxPlayers int
}

// applicant is someone who wants a ticket.
type applicant struct {
	Subject string `cbor:"1,keyasint,omitempty"`
	// Address is a guest's, or random if that says nothing about the guest.
	Address string `cbor:"2,keyasint,omitempty"`
	Nonce   string `cbor:"3,keyasint,omitempty"`
}

func (s *Server) applicant(subject string, r request) applicant {
	a := applicant{Subject: subject, Address: rand.Text(), Nonce: rand.Text()}
	if s.addresses.identifies(r) {
		a.Address = household(r.addr).String()
	}
	return a
}

// nameIn is the subject, or else a new name for a guest. The digest of its
// address differs from lobby to lobby, so owners cannot track guests by it.
func (a applicant) nameIn(code string, s *sealer) string {
	if a.Subject != "" {
		return a.Subject
	}
	return fmt.Sprintf("%s%.5x.%.10s", guestPrefix, s.digest("address", code, a.Address), a.Nonce)
}

func (s *Server) issueTicket(l *lobbyState, player string) lobby.Ticket {
	sealed := seal(s.sealer(), "ticket", l.Code, ticket{Player: player, MaxPlayers: l.MaxPlayers}, time.Now().Add(s.config.TicketTTL))
	return lobby.Ticket{Room: s.describe(l), Player: player, URL: "/v1/rooms/" + l.Code + "/socket?ticket=" + sealed}
}

// readTicket opens a ticket, and checks that the lobby has not voided it.
func (s *Server) readTicket(code, sealed string) (ticket, error) {
	t, ok := unseal[ticket](s.sealer(), "ticket", code, sealed, time.Now())
	if !ok {
		return t, refusal(http.StatusUnauthorized, "bad_ticket", "the lobby ticket is missing, expired or not for this lobby")
	}
	if l := s.lobbies.get(code); l != nil {
		return t, l.welcomes(t.Player)
	}
	return t, nil
}

// enterLobby serves a lobby's socket. Nothing but a ticket opens one, so a
// lobby that the server has forgotten is closed, not open.
func (s *Server) enterLobby(w http.ResponseWriter, r request) error {
	code := normalCode(r.PathValue("code"))
	t, err := s.readTicket(code, r.URL.Query().Get("ticket"))
	if err != nil {
		return err
	}
	limit := min(t.MaxPlayers, s.config.MaxRoomSize)
	return s.admit(w, r, roster.Request{Room: roster.Room{Name: code, Lobby: true}, Player: t.Player, Limit: limit})
}
