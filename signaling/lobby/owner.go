package lobby

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/dunlin/dunlin/signaling"
)

// Owner is the player who created a lobby. It is safe for concurrent use.
type Owner struct {
	// Ticket is the owner's own way in.
	Ticket

	client Client
	mu     sync.Mutex // held for a whole update, so each builds on the last
	key    string
	url    string // the newest ticket's
}

// Key returns what [Client.Reclaim] needs. Each update makes a new one.
func (o *Owner) Key() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.key
}

// Update applies a change, and returns the lobby's state. If the server has
// forgotten the lobby, any update brings it back, the empty one included.
func (o *Owner) Update(ctx context.Context, change Change) (Status, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	request := struct {
		Change
		OwnerKey string `json:"owner_key"`
	}{change, o.key}
	var status Status
	if err := o.client.call(ctx, http.MethodPatch, lobbyPath(o.Room.Code), request, &status); err != nil {
		return Status{}, fmt.Errorf("update a lobby: %w", err)
	}
	o.key, o.url = status.OwnerKey, status.URL
	return status, nil
}

// Lock keeps newcomers out, or lets them in again.
func (o *Owner) Lock(ctx context.Context, locked bool) error {
	_, err := o.Update(ctx, Change{Locked: &locked})
	return err
}

// Ban removes a player, named as in [Member], and keeps it out.
func (o *Owner) Ban(ctx context.Context, player string) error {
	_, err := o.Update(ctx, Change{Ban: []string{player}})
	return err
}

// Dialer returns inner, made to restore the lobby and renew the ticket before
// every dial. With it, an owner gets back into a lobby that the server has
// forgotten, for as long as its newest key lasts.
func (o *Owner) Dialer(inner signaling.Dialer) signaling.Dialer { return restorer{o, inner} }

type restorer struct {
	owner *Owner
	inner signaling.Dialer
}

func (r restorer) Dial(ctx context.Context, url string) (signaling.Conn, error) {
	_, err := r.owner.Update(ctx, Change{})
	refusal, refused := errors.AsType[*Error](err)
	switch {
	case refused && refusal.temporary():
		return nil, &signaling.UnavailableError{Status: refusal.Status, Reason: refusal.Message}
	case err != nil && !refused:
		return nil, err
	}
	// A lobby that cannot be restored still admits its tickets.
	return r.inner.Dial(ctx, r.owner.renewed(url))
}

// renewed puts the newest ticket into a socket's URL, and keeps the rest of it.
func (o *Owner) renewed(url string) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !strings.Contains(url, "/"+o.Room.Code+"/socket?") {
		return url // some other room's
	}
	return strings.Replace(url, "ticket="+credential(url), "ticket="+credential(o.url), 1)
}
