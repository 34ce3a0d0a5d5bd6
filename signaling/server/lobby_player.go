package server

import (
	"cmp"
	"crypto/hmac"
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
			filter.Open, err = strconv.ParseBool(value)
			if err != nil {
				return filter, badRequest("open must be true or false")
			}
		case "limit":
			filter.Limit, err = strconv.Atoi(value)
			if err != nil || filter.Limit < 1 || filter.Limit > maxPage {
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
