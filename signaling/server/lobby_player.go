package server

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dunlin/dunlin/signaling/internal/roster"
	"github.com/dunlin/dunlin/signaling/lobby"
)

const defaultPage, maxPage = 50, 200

// ticket is enough to seat its holder, even at a server that has never heard
// of the lobby.
type ticket struct {
	_          struct{} `cbor:",toarray"`
	Player     string
	MaxPlayers int
}

func (s *Server) listLobbies(w http.ResponseWriter, r request) error {
	subject, err := s.authenticate(r, "")
	if err != nil {
		return err
	}
	filter, err := parseFilter(r.URL.Query())
	if err != nil {
		return err
	}
	found := slices.DeleteFunc(s.lobbies.all(), func(l *lobbyState) bool {
		return l.Code <= filter.After || l.Unlisted || !l.invites(subject) || !l.matches(filter)
	})
	slices.SortFunc(found, func(a, b *lobbyState) int { return cmp.Compare(a.Code, b.Code) })

	page := lobby.Page{Rooms: []lobby.Room{}}
	for _, l := range found {
		if filter.Open && !s.isOpen(l, s.hub.seating(l.room())) {
			continue
		}
		if len(page.Rooms) == filter.Limit {
			page.Next = page.Rooms[filter.Limit-1].Code
			break
		}
		page.Rooms = append(page.Rooms, s.describe(l))
	}
	reply(w, http.StatusOK, page)
	return nil
}

// isOpen reports whether a lobby is worth offering to a stranger: it has a free
// seat, and somebody to play with or an owner who has yet to arrive.
func (s *Server) isOpen(l *lobbyState, seating roster.Seating) bool {
	alive := len(seating.Present)+len(seating.Arriving) > 0 || s.awaitsOwner(l)
	return alive && !l.Locked && seating.Taken() < l.MaxPlayers
}

// awaitsOwner reports whether a lobby has been created, and nobody has dialled it yet.
func (s *Server) awaitsOwner(l *lobbyState) bool {
	return !l.FollowsHost && !s.lobbies.entered(l.Code)
}

func parseFilter(query url.Values) (lobby.Filter, error) {
	filter := lobby.Filter{Limit: defaultPage, Metadata: map[string]string{}}
	for key := range query {
		var err error
		switch value := query.Get(key); key {
		case "token":
		case "name":
			filter.Name = value
		case "after":
			filter.After = value
		case "open":
			if filter.Open, err = strconv.ParseBool(value); err != nil {
				return filter, badRequest("open must be true or false")
			}
		case "limit":
			if filter.Limit, err = strconv.Atoi(value); err != nil || filter.Limit < 1 || filter.Limit > maxPage {
				return filter, badRequest("limit must be from 1 to %d", maxPage)
			}
		default:
			name, ok := strings.CutPrefix(key, "meta.")
			if !ok {
				return filter, badRequest("unknown parameter %.64q; use name, meta.KEY, open, limit or after", key)
			}
			filter.Metadata[name] = value
		}
	}
	return filter, nil
}

func (s *Server) describe(l *lobbyState) lobby.Room {
	return lobby.Room{
		Code:        l.Code,
		Name:        l.Name,
		Metadata:    l.Metadata,
		Players:     len(s.hub.seating(l.room()).Present),
		MaxPlayers:  l.MaxPlayers,
		Unlisted:    l.Unlisted,
		HasPassword: l.Password != nil,
		FriendsOnly: l.FriendsOnly,
		Locked:      l.Locked,
	}
}

// findLobby returns the lobby in the path, and who is asking.
func (s *Server) findLobby(r request) (*lobbyState, string, error) {
	code := normalCode(r.PathValue("code"))
	subject, err := s.authenticate(r, code)
	if err != nil {
		return nil, "", err
	}
	l := s.lobbies.get(code)
	switch {
	case l == nil:
		return nil, "", lobby.ErrNotFound
	case !l.invites(subject):
		return nil, "", lobby.ErrNotInvited
	}
	return l, subject, nil
}

func (s *Server) getLobby(w http.ResponseWriter, r request) error {
	l, _, err := s.findLobby(r)
	if err != nil {
		return err
	}
	reply(w, http.StatusOK, s.describe(l))
	return nil
}

func (s *Server) joinLobby(w http.ResponseWriter, r request) error {
	body, err := readBody[struct {
		Password string `json:"password"`
	}](w, r)
	if err != nil {
		return err
	}
	l, subject, err := s.findLobby(r)
	if err != nil {
		return err
	}
	player := s.applicant(subject, r).nameIn(l.Code, s.sealer())
	if err := l.welcomesNew(player, s.hub.seating(l.room()), s.hub.members(l.room())); err != nil {
		return err
	}
	if l.Password != nil {
		right := hmac.Equal(l.Password, s.sealer().digest("password", l.Code, body.Password))
		if !s.addresses.mayGuess(r.addr, l.Code, right, time.Now()) {
			return errGuessing
		}
		if !right {
			return lobby.ErrWrongPassword
		}
	}
	if err := s.hub.check(roster.Request{Room: l.room(), Player: player, Limit: l.MaxPlayers}); err != nil {
		return err
	}
	reply(w, http.StatusOK, s.issueTicket(l, player))
	return nil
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
