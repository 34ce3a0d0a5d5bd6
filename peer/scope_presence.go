package peer

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/ownership"
)

// presence has where the game has asked to be, and what it wants to hear of.
type presence struct {
	ownership.Presence
	// untold means that the room has not been told, and entering that the game has not had Entered.
	untold, entering bool
	// toldScope and toldSubscribed are what the world's details were last worked out for.
	toldScope      string
	toldSubscribed []string
}

// editPresence returns the presence for a change, which the attempt in progress can undo.
// Its lists are replaced and never changed, so a shallow copy is enough for that.
func (p *Peer) editPresence() *presence {
	was := p.presence
	p.frame.onUndo(func() { p.presence = was })
	p.presence.untold = true
	return &p.presence
}

// afterCommit sends what a frame has said of scopes.
func (p *Peer) afterCommit(now time.Duration) {
	p.tellPresence(now)
	p.giveOrders(now)
}

// tellPresence tells the room of a change, and has the world looked at again if the scopes in sight may differ.
func (p *Peer) tellPresence(now time.Duration) {
	s, w := &p.presence, &p.world
	if !s.untold {
		return
	}
	s.untold = false
	p.node.Steer(now, &s.Presence)
	if s.Scope == s.toldScope && slices.Equal(s.Subscribed, s.toldSubscribed) {
		return
	}
	s.toldScope, s.toldSubscribed = s.Scope, s.Subscribed
	for e := range w.all {
		if !e.local && (e.cell(ownership.InScope) != nil || e.cell(ownership.Parent) != nil) {
			w.again = append(w.again, e.key)
		}
	}
}

// followVehicle takes this peer along when another has moved the family that its
// Focus rides in. It goes before the world is refreshed, so the vehicle never vanishes.
func (p *Peer) followVehicle(now time.Duration) {
	for _, e := range p.world.foci {
		if e.local || p.world.parentOf(e) == 0 || p.world.scopeOf(e) != p.presence.Scope {
			continue
		}
		kin, alive := p.node.Kin(e.key)
		if alive && kin.Kinship == ownership.Rooted && kin.Scope != p.presence.Scope && p.Enter(kin.Scope) == nil {
			p.tellPresence(now)
			return
		}
	}
}

// beforeRefresh and afterRefresh lie either side of the world's refresh in Update.
func (p *Peer) beforeRefresh(now time.Duration) {
	p.world.reviewDoomed()
	p.followVehicle(now)
}

func (p *Peer) afterRefresh(now time.Duration) {
	if p.cfg.SleepEmptyScopes {
		p.world.scopes.watch(p.room.seen)
	}
	p.announceCleared()
	p.endOrders(now)
	p.refreshScopes()
	p.refreshRange(now)
}
