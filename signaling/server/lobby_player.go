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
		room := s.describe(l)
		if filter.Open && (room.Locked || room.Players >= room.MaxPlayers) {
			continue
		}
		if len(page.Rooms) == filter.Limit {
			page.Next = page.Rooms[filter.Limit-1].Code
			break
		}
		page.Rooms = append(page.Rooms, room)
	}
	reply(w, http.StatusOK, page)
	return nil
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
		Players:     s.hub.population(l.room()),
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
	player := s.playerName(subject, l.Code, r)
	if err := l.welcomesNew(player); err != nil {
		return err
	}
	if l.Password != nil {
		if !s.addresses.spend(r.addr, dearRequest, time.Now()) {
			return errTooFast
		}
		if !hmac.Equal(l.Password, s.sealer().digest("password", l.Code, body.Password)) {
			return lobby.ErrWrongPassword
		}
	}
	if err := s.hub.check(roster.Request{Room: l.room(), Player: player, Limit: l.MaxPlayers}); err != nil {
		return err
	}
	reply(w, http.StatusOK, s.issueTicket(l, player))
	return nil
}

// playerName is the subject, or else a new name for a guest. The digest of its
// address differs from lobby to lobby, so owners cannot track guests by it.
func (s *Server) playerName(subject, code string, r request) string {
	if subject != "" {
		return subject
	}
	return fmt.Sprintf("%s%.5x.%.10s", guestPrefix, s.sealer().digest("address", code, household(r.addr).String()), rand.Text())
}

func (s *Server) issueTicket(l *lobbyState, player string) lobby.Ticket {
	sealed := seal(s.sealer(), "ticket", l.Code, ticket{Player: player, MaxPlayers: l.MaxPlayers}, time.Now().Add(s.config.TicketTTL))
	return lobby.Ticket{Room: s.describe(l), Player: player, URL: "/v1/rooms/" + l.Code + "/socket?ticket=" + sealed}
}

// enterLobby serves a lobby's socket. Nothing but a ticket opens one, so a
// lobby that the server has forgotten is closed, not open.
func (s *Server) enterLobby(w http.ResponseWriter, r request) error {
	code := normalCode(r.PathValue("code"))
	t, ok := unseal[ticket](s.sealer(), "ticket", code, r.URL.Query().Get("ticket"), time.Now())
	if !ok {
		return refusal(http.StatusUnauthorized, "bad_ticket", "the lobby ticket is missing, expired or not for this lobby")
	}
	if l := s.lobbies.get(code); l != nil {
		if err := l.welcomes(t.Player); err != nil {
			return err
		}
	}
	limit := min(t.MaxPlayers, s.config.MaxRoomSize)
	return s.admit(w, r, roster.Request{Room: roster.Room{Name: code, Lobby: true}, Player: t.Player, Limit: limit})
}
