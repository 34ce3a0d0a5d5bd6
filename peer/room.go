package peer

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/mesh"
)

// Member is a player in the room.
type Member struct {
	Domain Domain
	Player PlayerID
	// Subject is who the signal server says that it is, from its token or lobby ticket. It is empty if there was none.
	Subject string
	// Name and Meta are what it says of itself.
	Name string
	Meta map[string]string
	// Scope is the path of the scope that it is in.
	Scope string
}

// Departure is why a member has Left.
type Departure uint8

// The departures.
const (
	// Quit members said goodbye.
	Quit Departure = iota + 1
	// TimedOut members have been unreachable for Config.HideAfter. Their seats are kept until Config.DropAfter.
	TimedOut
	// Kicked members were put out by the host.
	Kicked
	// Renumbered members are still here, under another domain since two rooms merged. Joined follows.
	Renumbered
)

func (d Departure) String() string {
	return nameOf([]string{Quit: "quit", TimedOut: "timeout", Kicked: "kicked", Renumbered: "renumbered"}, int(d))
}

// Domain returns this peer's domain, by which the others know it.
func (p *Peer) Domain() Domain { return p.room.domain }

// Members returns the members that can be reached, this one included, in order
// of domain. The slice is shared, and must not be changed.
func (p *Peer) Members() []Member { return p.room.members }

// Away returns the members that have dropped out, and whose seats are kept for them, in order
// of admission. Only Domain, Player and Subject are set.
func (p *Peer) Away() (away []Member) {
	c := p.room.charter
	if c == nil {
		return nil
	}
	for _, s := range c.Seats {
		d := node.Shown(c, s.ID)
		_, here := p.Member(d)
		_, gone := p.room.seen.Gone[s.ID]
		if !here && !gone && !s.Standing.Gone() {
			away = append(away, Member{Domain: d, Player: PlayerID(s.Player), Subject: s.Subject})
		}
	}
	return away
}

// Member returns one of the [Peer.Members].
func (p *Peer) Member(d Domain) (Member, bool) {
	if i, ok := slices.BinarySearchFunc(p.room.members, d, func(m Member, d Domain) int { return cmp.Compare(m.Domain, d) }); ok {
		return p.room.members[i], true
	}
	return Member{}, false
}

// member returns the id of a member that can be reached.
func (p *Peer) member(d Domain) (mesh.ID, error) {
	if err := p.usable(); err != nil {
		return 0, err
	}
	if d == p.room.domain {
		return p.self, nil
	}
	if _, ok := p.Member(d); ok {
		return p.room.charter.Owner(d).ID, nil
	}
	return 0, fmt.Errorf("domain %d: %w", d, ErrNoMember)
}

// RoundTrip returns the round trip to a member over the route in use, or zero if there is none.
func (p *Peer) RoundTrip(d Domain) time.Duration {
	id, err := p.member(d)
	if err != nil {
		return 0
	}
	p.driver.Lock()
	defer p.driver.Unlock()
	return p.node.RoundTrip(id)
}

// refreshRoom emits what has become of the members and of this peer's place among them.
func (p *Peer) refreshRoom(now time.Duration, changes *node.Changes) {
	r, room := &p.room, changes.Room
	for _, o := range changes.Offences {
		p.emit(Event{Kind: Misbehaved, Domain: p.domainOf(o.Member, Nobody), Reason: string(o.How)})
	}
	if !r.stale(now, room) && (p.state != Alone || p.url == "") {
		return
	}
	old, c := r.charter, room.Charter
	if old != nil && (!c.SameNames(old) || c.NoClientSpawns != old.NoClientSpawns) {
		p.world.renamed = true
	}
	p.world.charter, p.world.retry = c, true
	p.provisional.follow(&p.world, old, c)
	for _, id := range r.call(now, room, p.emit) {
		p.world.review(id)
	}
	if room.Merging || old != nil && old.Room != c.Room {
		if p.state == Rejoined && !r.merging {
			p.emit(Event{Kind: StateChanged}) // The state is the same, and the room is not.
		}
		r.beginMerge()
	}
	if p.url == "" {
		p.setState(Alone)
	} else {
		p.setState(r.standing(room))
	}
	if old == nil {
		p.resume()
	}
}

// domainOf returns the domain by which games know a member.
func (p *Peer) domainOf(id mesh.ID, otherwise Domain) Domain {
	if d, ok := p.room.domains[id]; ok {
		return d
	}
	return shownDomain(p.room.charter, id, otherwise)
}

func shownDomain(c *charter.Charter, id mesh.ID, otherwise Domain) Domain {
	if d := node.Shown(c, id); d != Nobody {
		return d
	}
	return otherwise
}
