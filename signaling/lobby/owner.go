package lobby

import (
	"context"
	"errors"
	"fmt"
	"net/http"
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
	if err := o.client.call(ctx, http.MethodPatch, segment(o.Room.Code), request, &status); err != nil {
		return Status{}, fmt.Errorf("update a lobby: %w", err)
	}
	o.key = status.OwnerKey
	status.URL = o.client.address("ws") + status.URL
	return status, nil
}

// Lock stops or resumes the issue of tickets.
func (o *Owner) Lock(ctx context.Context, locked bool) error {
	_, err := o.Update(ctx, Change{Locked: &locked})
	return err
}

// Ban removes a player, named as in [Member], and keeps it out.
func (o *Owner) Ban(ctx context.Context, player string) error {
	_, err := o.Update(ctx, Change{Ban: []string{player}})
	return err
}

// Dialer returns inner, made to restore the lobby before every dial. With it,
// the redial that follows a server's restart also brings back the lobby's
// listing, lock and bans.
func (o *Owner) Dialer(inner signaling.Dialer) signaling.Dialer { return restorer{o, inner} }

type restorer struct {
	owner *Owner
	inner signaling.Dialer
}

func (r restorer) Dial(ctx context.Context, url string) (signaling.Conn, error) {
	_, err := r.owner.Update(ctx, Change{})
	if err != nil && !final(err) {
		return nil, err
	}
	// A lobby that cannot be restored still admits its tickets.
	return r.inner.Dial(ctx, url)
}

func final(err error) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Status/100 == 4 && refusal.Status != http.StatusTooManyRequests
}
