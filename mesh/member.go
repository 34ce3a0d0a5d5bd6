package mesh

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/dunlin/dunlin/lww"
)

const (
	// maxKnown bounds the peers remembered, reachable or not.
	maxKnown = 4 * MaxMembers
	// An unreachable peer is forgotten after this long. It brings its advert with it when it returns.
	forgetMemberAfter = time.Minute
)

// member is what this peer knows of another, whether or not it has a seat.
type member struct {
	id       ID
	player   lww.Player
	identity Identity

	advert advert
	// signed is the advert as it travels, or nil if none has come.
	signed []byte
	// link is the open link to it, if any.
	link *conn

	// index, distance and firstHop are its place in the last routes computed.
	index     int
	reachable bool
	distance  time.Duration
	firstHop  *member
	// lostAt is when it was last reachable, or else first heard of.
	lostAt time.Duration

	dialling backoff
	// wantedSince and wantedAt bound the present spell of wanting a spare link to it.
	wantedSince, wantedAt time.Duration
	// socketLeft is the last socket of its that the server reported closed.
	socketLeft string
	mail       mailbox
}

// member returns the entry for an identity, adding it if there is room.
func (m *Mesh) member(identity Identity) *member {
	id := identity.ID()
	if p := m.members[id]; p != nil || len(m.roster) >= maxKnown {
		return p
	}
	p := &member{id: id, player: identity.Player(), identity: identity, index: -1, lostAt: m.ranAt}
	at, _ := slices.BinarySearchFunc(m.roster, id, func(p *member, id ID) int { return cmp.Compare(p.id, id) })
	m.members[id], m.roster = p, slices.Insert(m.roster, at, p)
	return p
}

func (m *Mesh) forgetMembers(now time.Duration) {
	patience := forgetMemberAfter
	if len(m.roster) >= maxKnown*3/4 {
		patience = time.Second
	}
	m.roster = slices.DeleteFunc(m.roster, func(p *member) bool {
		if p.reachable || p.link != nil || now-p.lostAt < patience {
			return false
		}
		delete(m.members, p.id)
		m.room.Forget(p.id)
		return true
	})
}

// Reachable reports whether there is a route to a peer. This peer reaches itself.
func (m *Mesh) Reachable(id ID) bool {
	p := m.members[id]
	return p != nil && p.reachable
}

// Reached yields every reachable peer in id order, this one too.
func (m *Mesh) Reached() iter.Seq[ID] {
	return func(yield func(ID) bool) {
		for _, p := range m.routes.reached {
			if !yield(p.id) {
				return
			}
		}
	}
}

// Departed reports whether a peer has said goodbye.
func (m *Mesh) Departed(id ID) bool {
	p := m.members[id]
	return p != nil && p.advert.left
}

// Version changes whenever the charter, or who is reachable, does.
func (m *Mesh) Version() uint64 { return m.room.Version() }

// backoff spaces out attempts that keep failing.
type backoff struct {
	failures int
	retryAt  time.Duration
}

func (b *backoff) ready(now time.Duration) bool { return b.failures == 0 || now >= b.retryAt }

// retryLater doubles the wait from first up to most, with jitter so that peers do not retry in step.
func (m *Mesh) retryLater(now time.Duration, b *backoff, first, most time.Duration) {
	wait := min(first<<min(b.failures, 16), most)
	b.failures++
	b.retryAt = now + wait/2 + time.Duration(m.rand.Int64N(int64(wait/2)+1))
}
