package peer

import (
	"errors"
	"fmt"
	"time"

	"github.com/dunlin/dunlin/mesh"
)

// Host returns the host's domain.
func (p *Peer) Host() Domain { return p.room.host }

// PassHost makes another member the host, for as long as it can be reached. Only the host may.
func (p *Peer) PassHost(to Domain) error {
	return p.asHost(to, func(now time.Duration, id mesh.ID) error { return p.node.PassHost(now, id) })
}

// Kick puts a member out of the room. With ban, its key cannot come back. Only the host may.
func (p *Peer) Kick(d Domain, ban bool) error {
	return p.asHost(d, func(now time.Duration, id mesh.ID) error { return p.node.Kick(now, id, ban) })
}

func (p *Peer) asHost(d Domain, decree func(time.Duration, mesh.ID) error) error {
	id, err := p.member(d)
	if err != nil {
		return err
	}
	now := p.driver.Lock()
	defer p.driver.Unlock()
	if err = decree(now, id); errors.Is(err, mesh.ErrNotHost) {
		return fmt.Errorf("%w: %w", ErrDenied, err)
	}
	return err
}
