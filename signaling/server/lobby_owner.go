package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"time"

	"github.com/dunlin/dunlin/signaling/internal/roster"
	"github.com/dunlin/dunlin/signaling/lobby"
)

const (
	// maxBody leaves room for an owner's key with both of its lists full.
	maxBody = 128 << 10
	// bodyTimeout bounds the upload of a body.
	bodyTimeout = 10 * time.Second
	// dearRequest is the extra cost, against an address's rate, of creating a
	// lobby.
	dearRequest = 9
)

func (s *Server) createLobby(w http.ResponseWriter, r request) error {
	subject, err := s.authenticate(r, "")
	if err != nil {
		return err
	}
	settings, err := readBody[lobby.Settings](w, r)
	if err != nil {
		return err
	}
	if err := s.checkMaxPlayers(settings.MaxPlayers); err != nil {
		return err
	}
	switch {
	case settings.FriendsOnly && s.config.TokenSecret == "":
		return badRequest("friends_only needs a server that takes access tokens")
	case !s.addresses.spend(r.addr, dearRequest, time.Now()):
		return errTooFast
	}

	l := &lobbyState{
		Code:        s.lobbies.freeCode(),
		Created:     time.Now().UnixNano(),
		MaxPlayers:  cmp.Or(settings.MaxPlayers, s.config.MaxRoomSize),
		Unlisted:    settings.Unlisted,
		FriendsOnly: settings.FriendsOnly,
	}
	l.Owner = s.applicant(subject, r).nameIn(l.Code, s.sealer())
	if settings.Password != "" {
		l.Password = s.sealer().digest("password", l.Code, settings.Password)
	}
	l, err = l.changed(lobby.Change{Name: &settings.Name, Metadata: settings.Metadata, Allow: settings.Allow}, roster.Seating{}, time.Now())
	if err != nil {
		return err
	}
	if s.lobbies.size() >= s.config.MaxLobbies {
		return errTooManyRooms
	}
	s.publish(l)
	s.hub.flush()
	reply(w, http.StatusCreated, s.status(l))
	return nil
}

func (s *Server) checkMaxPlayers(n int) error {
	if n < 0 || n > s.config.MaxRoomSize {
		return badRequest("max_players must be from 1 to %d", s.config.MaxRoomSize)
	}
	return nil
}

// updateLobby needs no token: the owner's key is the credential.
func (s *Server) updateLobby(w http.ResponseWriter, r request) error {
	body, err := readBody[struct {
		lobby.Change
		OwnerKey string `json:"owner_key"`
	}](w, r)
	if err != nil {
		return err
	}
	held, ok := unseal[*lobbyState](s.sealer(), "owner", normalCode(r.PathValue("code")), body.OwnerKey, time.Now())
	if !ok {
		return refusal(http.StatusForbidden, "bad_owner_key", "owner_key is not this lobby's, or has expired")
	}
	l, err := s.edit(held, body.Change)
	if err != nil {
		return err
	}
	s.hub.flush()
	reply(w, http.StatusOK, s.status(l))
	return nil
}

// edit applies a change to the merger of the owner's copy and this node's. So it
// does not matter which node an owner reaches, or whether that has restarted.
func (s *Server) edit(held *lobbyState, change lobby.Change) (*lobbyState, error) {
	s.lobbies.editing.Lock()
	defer s.lobbies.editing.Unlock()
	l := held
	if known := s.lobbies.get(held.Code); known != nil {
		l = known.merged(held)
	} else if s.lobbies.size() >= s.config.MaxLobbies {
		return nil, errTooManyRooms
	}
	if l.Owner != held.Owner {
		return nil, lobby.ErrNotOwner
	}
	if !reflect.ValueOf(change).IsZero() {
		var err error
		l, err = l.changed(change, s.hub.seating(l.room()), time.Now())
		if err != nil {
			return nil, err
		}
	}
	s.publish(l)
	return l, nil
}

// publish merges a copy of a lobby into every node's. Each node forgets an empty
// lobby by itself, so the others hear even of what is no news to this one.
func (s *Server) publish(l *lobbyState) {
	news := s.lobbies.merge(l)
	s.hub.share(note{Lobby: l})
	s.hub.enforce(l.Code, news)
}

func (s *Server) status(l *lobbyState) lobby.Status {
	status := lobby.Status{
		Ticket:   s.issueTicket(l, l.Owner),
		OwnerKey: seal(s.sealer(), "owner", l.Code, l, time.Now().Add(s.config.TicketTTL)),
		Members:  []lobby.Member{},
		Allowed:  l.Allowed,
		Banned:   l.Banned,
	}
	for _, m := range s.hub.members(l.room()) {
		if l.welcomes(m.Player) == nil { // the others are on their way out
			status.Members = append(status.Members, lobby.Member{Peer: m.ID.String(), Player: m.Player})
		}
	}
	return status
}

// readBody refuses unknown fields, lest a misspelt "password" leave a lobby
// open. No body at all is the zero value.
func readBody[T any](w http.ResponseWriter, r request) (T, error) {
	var body T
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyTimeout)) // where it can be
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return body, refusal(http.StatusRequestEntityTooLarge, "too_large", "the body is larger than 128 KiB")
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return body, badRequest("%s cannot be a JSON %s", cmp.Or(wrong.Field, "the body"), wrong.Value)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return body, badRequest("the body cannot be read: %.200v", err)
	}
	if decoder.More() {
		return body, badRequest("the body has more than one JSON value")
	}
	return body, nil
}
