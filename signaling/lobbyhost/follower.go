// Package lobbyhost keeps a lobby in step with the game that is played in it.
// The lobby passes to whoever hosts the game, a ban in either is a ban in both,
// and the lobby is locked while the room is closed.
//
// Every player runs a [Follower], since any may become host:
//
//	follower := lobbyhost.Follow(lobbies, ticket)
//	defer follower.Close()
//	for range frames {
//		events := p.Update()
//		follower.Update(p)
//	}
package lobbyhost

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/signaling/lobby"
)

const (
	// A call that did not have its way is repeated after firstPause, and then after
	// twice as long each time. lastPause is within the life of a vote.
	firstPause, lastPause = 500 * time.Millisecond, 8 * time.Second
	// ownerPause is how often the owner looks for bans that were made elsewhere.
	ownerPause = 5 * time.Second
	// playerPause is how often the others check that the host still owns the lobby.
	playerPause = time.Minute
)

// Follower is one player's part. Like a [peer.Peer], it belongs to one goroutine.
type Follower struct {
	client lobby.Client
	ticket lobby.Ticket

	life    context.Context
	stop    context.CancelFunc
	calls   sync.WaitGroup
	replies chan reply
	calling bool
	due     time.Time
	pause   time.Duration // the last one, if the last call did not have its way

	host   string       // as last named to the server
	owner  *lobby.Owner // nil unless this player owns the lobby
	status lobby.Status // the owner's latest
	bans   bans
	err    error
}

// reply is the outcome of one call to the server.
type reply struct {
	settled bool // the host owns the lobby
	owner   *lobby.Owner
	status  lobby.Status
	err     error
}

// Follow returns the follower for a player who has this ticket. For the one who
// created the lobby, that is its [lobby.Owner]'s, whose key stops working once
// another player hosts.
func Follow(client lobby.Client, ticket lobby.Ticket) *Follower {
	life, stop := context.WithCancel(context.Background())
	return &Follower{client: client, ticket: ticket, life: life, stop: stop, replies: make(chan reply, 1)}
}

// Update does what is due. Call it each frame. It never waits for the server.
func (f *Follower) Update(p *peer.Peer) {
	f.collect()
	host, known := p.Member(p.Host())
	if !known || host.Subject == "" || f.calling || f.life.Err() != nil {
		return
	}
	if host.Subject != f.host {
		f.host, f.due, f.pause = host.Subject, time.Time{}, 0
	}
	due := !time.Now().Before(f.due)
	if f.owner == nil || p.Host() != p.Domain() {
		if due {
			f.call(f.nameHost(host.Subject))
		}
		return
	}
	change := f.moderate(p)
	urgent := f.pause == 0 && (change.Locked != nil || len(change.Ban)+len(change.Unban) > 0)
	if due || urgent {
		f.call(update(f.owner, change))
	}
}

// Owner returns the means to rename the lobby and the like, or nil unless this
// player owns it. Leave its lock to [peer.Peer.SetClosed].
func (f *Follower) Owner() *lobby.Owner { return f.owner }

// Err returns why the latest call to the server failed, or nil. It will be repeated.
func (f *Follower) Err() error { return f.err }

// Close ends any call that is under way.
func (f *Follower) Close() {
	f.stop()
	f.calls.Wait()
}

// moderate carries the lobby's bans into the game, and returns the change that
// carries the game's into the lobby.
func (f *Follower) moderate(p *peer.Peer) lobby.Change {
	var inGame []string
	banned := p.Banned()
	for _, m := range banned {
		if m.Subject != "" {
			inGame = append(inGame, m.Subject)
		}
	}
	steps := f.bans.reconcile(inGame, f.status.Banned)
	// Kick and Ban fail only if this peer has stopped being host. The next one
	// finds the same differences.
	if len(steps.banInGame) > 0 {
		for _, m := range slices.Concat(p.Members(), p.Away()) {
			if slices.Contains(steps.banInGame, m.Subject) {
				_ = p.Kick(m.Domain, true)
			}
		}
	}
	for _, m := range banned {
		if slices.Contains(steps.unbanInGame, m.Subject) {
			_ = p.Ban(m.Player, false)
		}
	}
	change := lobby.Change{Ban: steps.banInLobby, Unban: steps.unbanInLobby}
	if closed := p.RoomClosed(); closed != f.status.Room.Locked {
		change.Locked = &closed
	}
	return change
}

// nameHost votes for host. If this player owns the lobby, that hands it over.
func (f *Follower) nameHost(host string) func(context.Context) reply {
	client, ticket := f.client, f.ticket
	return func(ctx context.Context) reply {
		ownership, err := client.NameHost(ctx, ticket, host)
		r := reply{settled: ownership.Owner == host, err: err}
		if ownership.Status != nil {
			r.status = *ownership.Status
			r.owner, r.err = client.Reclaim(ctx, ticket.Room.Code, r.status.OwnerKey)
		}
		return r
	}
}

func update(owner *lobby.Owner, change lobby.Change) func(context.Context) reply {
	return func(ctx context.Context) reply {
		status, err := owner.Update(ctx, change)
		return reply{settled: true, owner: owner, status: status, err: err}
	}
}

func (f *Follower) call(request func(context.Context) reply) {
	f.calling = true
	f.calls.Go(func() { f.replies <- request(f.life) })
}

// collect takes any reply, and decides when the next call is due.
func (f *Follower) collect() {
	var r reply
	select {
	case r = <-f.replies:
	default:
		return
	}
	f.calling, f.err = false, r.err
	switch {
	case errors.Is(r.err, lobby.ErrNotOwner):
		f.owner = nil
	case r.err == nil && r.owner != f.owner:
		// What was agreed may have changed under another owner.
		f.owner, f.status, f.bans = r.owner, r.status, bans{}
	case r.err == nil:
		f.status = r.status
	}
	wait := playerPause
	if f.owner != nil {
		wait = ownerPause
	}
	if r.err == nil && r.settled {
		f.pause = 0
	} else {
		f.pause = min(max(firstPause, 2*f.pause), lastPause)
		wait = f.pause
	}
	f.due = time.Now().Add(wait)
}
