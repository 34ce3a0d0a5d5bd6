package peer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// Member is a player in the room.
type Member struct {
	Domain Domain
	// Name and Meta are from its Config.
	Name string
	Meta map[string]string
	// Scope is the path of the scope that it is in.
	Scope string
}

// room is the game's picture of who is here, as of the last Update.
type room struct {
	charter *charter.Charter
	version uint64
	// recheckAt is when the next unreachable member is due to be reported as Left.
	recheckAt time.Duration

	domain, host Domain
	members      []Member
	// domains has the members that the game knows of: those that have Joined and not Left.
	domains map[mesh.ID]Domain
	// missedAt has those of them that are unreachable, and since when.
	missedAt map[mesh.ID]time.Duration
	// cutOff is set from when this peer loses the room until it is back.
	cutOff bool
	// merging is set from when it takes another room's clock until it has a seat there.
	merging bool
}

// Domain returns this peer's domain, by which the others know it.
func (p *Peer) Domain() Domain { return p.room.domain }

// Members returns the members that can be reached, this one included, in order
// of domain. The slice is shared, and must not be changed.
func (p *Peer) Members() []Member { return p.room.members }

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

func (p *Peer) refreshRoom(now time.Duration) {
	r, leases := &p.room, p.node.Leases
	for _, o := range p.node.TakeOffences() {
		p.emit(Event{Kind: Misbehaved, Domain: p.domainOf(o.Member, Nobody), Reason: string(o.How)})
	}
	if r.version == leases.Version() && (len(r.missedAt) == 0 || now < r.recheckAt) && (p.state != Alone || p.url == "") {
		return
	}
	old, c := r.charter, leases.Charter()
	r.charter, r.version = c, leases.Version()
	if old != nil && (!c.SameNames(old) || c.NoClientSpawns != old.NoClientSpawns) {
		p.world.renamed = true
	}
	p.world.retry = true

	here := map[mesh.ID]Domain{}
	r.members = make([]Member, 0, len(leases.Players()))
	for _, player := range leases.Players() {
		d := r.domain
		if s := c.Seat(player.ID); s != nil {
			d = c.Shown(s.Player, s.Domain)
		}
		here[player.ID] = d
		r.members = append(r.members, Member{Domain: d, Name: player.Name, Meta: player.Meta, Scope: player.Scope})
	}
	slices.SortFunc(r.members, func(a, b Member) int { return cmp.Compare(a.Domain, b.Domain) })

	first := p.state == Connecting
	if d, ok := here[p.self]; ok && d != r.domain {
		if r.domain = d; !first {
			p.emit(Event{Kind: DomainChanged, Domain: d})
		}
	}
	p.reportMembers(now, here)
	if s := c.Seat(c.Host); s != nil && (first || c.Shown(s.Player, s.Domain) != r.host) {
		if r.host = c.Shown(s.Player, s.Domain); !first {
			p.emit(Event{Kind: HostChanged, Domain: r.host})
		}
	}
	if p.node.Charter().Room != c.Room || old != nil && old.Room != c.Room {
		if p.state == Rejoined && !r.merging {
			p.emit(Event{Kind: StateChanged}) // The state is the same, and the room is not.
		}
		r.cutOff, r.merging = true, true
	}
	p.setState(p.standing())
}

// reportMembers emits Left and Joined. A member that is only missing for a moment gets neither.
func (p *Peer) reportMembers(now time.Duration, here map[mesh.ID]Domain) {
	r := &p.room
	if r.domains == nil {
		r.domains, r.missedAt = map[mesh.ID]Domain{}, map[mesh.ID]time.Duration{}
	}
	r.recheckAt = now + p.cfg.HideAfter
	for _, id := range slices.Sorted(maps.Keys(r.domains)) {
		was := r.domains[id]
		if d, ok := here[id]; id == p.self || ok && d == was {
			delete(r.missedAt, id)
			continue
		}
		if _, ok := r.missedAt[id]; !ok {
			r.missedAt[id] = now
		}
		_, moved := here[id]
		seat, due := r.charter.Seat(id), r.missedAt[id]+p.cfg.HideAfter
		gone := p.node.Departed(id) || seat != nil && (seat.Standing == charter.Left || seat.Standing == charter.Kicked)
		if !moved && !gone && now < due {
			r.recheckAt = min(r.recheckAt, due)
			continue
		}
		delete(r.domains, id)
		delete(r.missedAt, id)
		// A player who has restarted, and was never reported as gone, has not left.
		if owner := r.charter.Owner(was); owner == nil || owner.ID == id || r.domains[owner.ID] != was {
			p.emit(Event{Kind: Left, Domain: was})
		}
		p.world.review(id)
	}
	for _, player := range p.node.Leases.Players() {
		if _, known := r.domains[player.ID]; !known && player.ID != p.self {
			if !slices.Contains(slices.Collect(maps.Values(r.domains)), here[player.ID]) {
				p.emit(Event{Kind: Joined, Domain: here[player.ID]})
			}
		}
		r.domains[player.ID] = here[player.ID]
	}
}

// domainOf returns the domain by which games know a member.
func (p *Peer) domainOf(id mesh.ID, otherwise Domain) Domain {
	if d, ok := p.room.domains[id]; ok {
		return d
	}
	return shownDomain(p.room.charter, id, otherwise)
}

func shownDomain(c *charter.Charter, id lww.Author, otherwise Domain) Domain {
	if c != nil && c.Seat(id) != nil {
		return c.Shown(c.Seat(id).Player, c.Seat(id).Domain)
	}
	return otherwise
}
