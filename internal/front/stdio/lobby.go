//go:build !js

package stdio

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/dunlin/dunlin/internal/front/cborjson"
	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/signaling"
	"github.com/dunlin/dunlin/signaling/lobby"
)

// Lobbies serves the lobby ops. It is also the peer's dialer, so that a redial
// brings back a lobby that the program owns, if the server has forgotten it.
type Lobbies struct {
	// Dialer opens the sockets.
	Dialer signaling.Dialer
	// Token returns the player's access token. It may be nil.
	Token func(context.Context) (string, error)

	owners sync.Map // of *lobby.Owner, by code in upper case
}

// Dial opens a socket, after it has restored the lobby at url if the program owns that.
func (l *Lobbies) Dial(ctx context.Context, url string) (signaling.Conn, error) {
	_, path, _ := strings.Cut(url, "/v1/rooms/")
	code, _, _ := strings.Cut(path, "/")
	if owner := l.owner(code); owner != nil {
		return owner.Dialer(l.Dialer).Dial(ctx, url)
	}
	return l.Dialer.Dial(ctx, url)
}

func (l *Lobbies) owner(code string) *lobby.Owner {
	stored, _ := l.owners.Load(strings.ToUpper(code))
	owner, _ := stored.(*lobby.Owner)
	return owner
}

func (l *Lobbies) keep(owner *lobby.Owner) { l.owners.Store(strings.ToUpper(owner.Room.Code), owner) }

// start calls the server on a goroutine of its own, so that the frames go on.
func (l *Lobbies) start(_ *peer.Peer, r request) (wait, error) {
	if !strings.HasPrefix(r.Server, "http") && !strings.HasPrefix(r.Server, "ws") {
		return wait{}, fmt.Errorf(`%.40s needs "server", such as http://localhost:3536`, r.Op)
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan *outcome, 1)
	go func() {
		defer cancel()
		data, err := l.call(ctx, lobby.Client{URL: r.Server, Token: l.Token}, r)
		done <- &outcome{fields{Data: data}, err}
	}()
	return wait{abandon: cancel, poll: func() *outcome {
		select {
		case o := <-done:
			return o
		default:
			return nil
		}
	}}, nil
}

func (l *Lobbies) call(ctx context.Context, client lobby.Client, r request) (json.RawMessage, error) {
	settings, errSettings := decodeField[lobby.Settings]("settings", r.Settings)
	filter, errFilter := decodeField[lobby.Filter]("filter", r.Filter)
	change, errChange := decodeField[lobby.Change]("change", r.Change)
	if err := cmp.Or(errSettings, errFilter, errChange); err != nil {
		return nil, err
	}
	switch r.Op {
	case "lobby_list":
		return answer(client.List(ctx, filter))
	case "lobby_get":
		return answer(client.Get(ctx, r.Code))
	case "lobby_join":
		return answer(client.Join(ctx, r.Code, r.Password))
	case "lobby_match":
		wish, err := decodeField[lobby.Wish]("settings", r.Settings)
		if err != nil {
			return nil, err
		}
		return answer(client.Match(ctx, wish))
	case "lobby_create":
		return answer(l.create(ctx, client, settings))
	case "lobby_update":
		if r.OwnerKey == "" && l.owner(r.Code) == nil {
			return nil, r.missing("owner_key")
		}
		return answer(l.update(ctx, client, r, change))
	}
	return nil, fmt.Errorf("unknown op %.40q", r.Op)
}

func (l *Lobbies) create(ctx context.Context, client lobby.Client, settings lobby.Settings) (lobby.Status, error) {
	owner, err := client.Create(ctx, settings)
	if err != nil {
		return lobby.Status{}, err
	}
	l.keep(owner)
	return lobby.Status{Ticket: owner.Ticket, OwnerKey: owner.Key(), Members: []lobby.Member{}}, nil
}

func (l *Lobbies) update(ctx context.Context, client lobby.Client, r request, change lobby.Change) (lobby.Status, error) {
	if owner := l.owner(r.Code); owner != nil {
		return owner.Update(ctx, change)
	}
	owner, err := client.Reclaim(ctx, r.Code, r.OwnerKey)
	if err != nil {
		return lobby.Status{}, err
	}
	l.keep(owner)
	return owner.Update(ctx, change)
}

// answer renders what the server said. A refusal keeps the server's own code.
func answer[T any](value T, err error) (json.RawMessage, error) {
	if err == nil {
		return cborjson.Marshal(value)
	}
	if refusal, ok := errors.AsType[*lobby.Error](err); ok && refusal.Code != "" {
		return nil, codedError{refusal.Code, err}
	}
	return nil, fmt.Errorf("%w: %w", peer.ErrServerUnreachable, err)
}

// decodeField refuses an unknown key, so that a misspelt password cannot leave a lobby open.
func decodeField[T any](name string, text json.RawMessage) (value T, err error) {
	if isAbsent(text) {
		return value, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&value); err != nil {
		return value, fmt.Errorf("%s: %w", name, Explain(err))
	}
	return value, nil
}
