package peer

import (
	"errors"
	"fmt"
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/lww"
)

// Host returns the host's domain.
func (p *Peer) Host() Domain { return p.room.host }

// PassHost makes another member the host, for as long as it can be reached. Only the host may.
func (p *Peer) PassHost(to Domain) error {
	id, err := p.member(to)
	if err != nil {
		return err
	}
	return p.asHost(func(now time.Duration, host node.Decrees) error { return host.PassHost(now, id) })
}

// Kick puts a member out of the room, or takes away the seat that is kept for one who
// has dropped out. With ban, neither its key nor its subject can come back. Only the host may.
func (p *Peer) Kick(d Domain, ban bool) error {
	return p.asHost(func(now time.Duration, host node.Decrees) error {
		seat := p.room.charter.Owner(d)
		if seat == nil {
			return fmt.Errorf("domain %d: %w", d, ErrNoMember)
		}
		return host.Kick(now, seat.ID, ban)
	})
}

// Ban keeps a player out of the room, whether or not it is here now, or lets it in again.
// The room remembers its last 256 bans, and a save has none. Only the host may.
func (p *Peer) Ban(player PlayerID, banned bool) error {
	if player == 0 || player == p.player {
		return fmt.Errorf("ban %v: %w: want another player", player, ErrInvalid)
	}
	return p.asHost(func(now time.Duration, host node.Decrees) error { return host.Ban(now, lww.Player(player), banned) })
}

// Banned returns the players that are banned, oldest first. Only Player and Subject are set.
func (p *Peer) Banned() (banned []Member) {
	if c := p.room.charter; c != nil {
		for _, ban := range c.Banned() {
			banned = append(banned, Member{Domain: Nobody, Player: PlayerID(ban.Player), Subject: ban.Subject})
		}
	}
	return banned
}

func (p *Peer) asHost(decree func(time.Duration, node.Decrees) error) error {
	if err := p.usable(); err != nil {
		return err
	}
	now := p.driver.Lock()
	defer p.driver.Unlock()
	err := p.node.Decree(now, func(host node.Decrees) error { return decree(now, host) })
	if errors.Is(err, charter.ErrNotHost) {
		return fmt.Errorf("%w: %w", ErrDenied, err)
	}
	return err
}
