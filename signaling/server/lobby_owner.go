package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"time"

	"github.com/dunlin/dunlin/signaling/lobby"
)

const (
	// maxBody leaves room for an owner's key with both of its lists full.
	maxBody = 128 << 10
	// bodyTimeout bounds the upload of a body.
	bodyTimeout = 10 * time.Second
	// dearRequest is the extra cost, against an address's rate, of creating a
	// lobby or trying a password.
	dearRequest = 9
)

func (s *Server) createLobby(w http.ResponseWriter, r request) error {
	subject, err := s.authenticate(r, "")
	if err != nil {
		return err
	}
	settings, err := readBody[lobby.Settings](w, r)
	switch {
	case err != nil:
		return err
	case settings.MaxPlayers < 0 || settings.MaxPlayers > s.config.MaxRoomSize:
		return badRequest("max_players must be from 1 to %d", s.config.MaxRoomSize)
	case settings.FriendsOnly && s.config.TokenSecret == "":
		return badRequest("friends_only needs a server that takes access tokens")
	case !s.addresses.spend(r.addr, dearRequest, time.Now()):
		return errTooFast
	}

	s.lobbies.editing.Lock()
	l := &lobbyState{
		MaxPlayers:  cmp.Or(settings.MaxPlayers, s.config.MaxRoomSize),
		Unlisted:    settings.Unlisted,
		FriendsOnly: settings.FriendsOnly,
	}
	for l.Code == "" || s.lobbies.get(l.Code) != nil {
		l.Code = newCode()
	}
	l.Owner = s.playerName(subject, l.Code, r)
	if settings.Password != "" {
		l.Password = s.sealer().digest("password", l.Code, settings.Password)
	}
	l, err = l.changed(lobby.Change{Name: &settings.Name, Metadata: settings.Metadata, Allow: settings.Allow}, time.Now())
	if err == nil {
		err = s.publish(l)
	}
	s.lobbies.editing.Unlock()
	if err != nil {
		return err
	}
	reply(w, http.StatusCreated, s.status(l))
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
	reply(w, http.StatusOK, s.status(l))
	return nil
}

// edit applies a change to the later of the owner's copy and this node's. So it
// does not matter which node an owner reaches, or whether that has restarted.
func (s *Server) edit(l *lobbyState, change lobby.Change) (*lobbyState, error) {
	s.lobbies.editing.Lock()
	defer s.lobbies.editing.Unlock()
	if known := s.lobbies.get(l.Code); known != nil && known.Version > l.Version {
		l = known
	}
	// Restoring makes no new version, or an old key could outrank a newer one.
	if !reflect.ValueOf(change).IsZero() {
		var err error
		if l, err = l.changed(change, time.Now()); err != nil {
			return nil, err
		}
	}
	return l, s.publish(l)
}

func (s *Server) publish(l *lobbyState) error {
	if s.lobbies.get(l.Code) == nil && s.lobbies.size() >= s.config.MaxLobbies {
		return errTooManyRooms
	}
	s.lobbies.merge(l)
	s.hub.share(l)
	s.enforce(l.Code)
	return nil
}

// enforce closes this node's sockets that a lobby no longer welcomes.
func (s *Server) enforce(code string) {
	if l := s.lobbies.get(code); l != nil {
		s.hub.expel(l.room(), l.welcomes)
	}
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
