package peer

import (
	"iter"
	"slices"

	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/ownership"
)

// Domain names a member, and is the high 11 bits of the ids that it mints.
type Domain = lww.Domain

// The domains that no ordinary member has.
const (
	// AuthorityDomain is an authoritative server's.
	AuthorityDomain Domain = lww.AuthorityDomain
	// PredictedDomain is for spawns that package predict has not had confirmed.
	PredictedDomain Domain = lww.PredictedDomain
	// Nobody holds a shared entity. Local entities are minted in it.
	Nobody Domain = lww.ReservedDomain
)

// Entity is an entity's id: an 11-bit domain and a 21-bit counter. The zero Entity
// is none. Inside a component or a message it follows the entity if that is [Rebound].
type Entity uint32

// MakeEntity joins a domain and a counter.
func MakeEntity(d Domain, counter uint32) Entity { return Entity(lww.MakeEntity(d, counter)) }

// Domain returns the domain of the member that spawned e.
func (e Entity) Domain() Domain { return lww.Entity(e).Domain() }

// Counter returns e's number within its domain.
func (e Entity) Counter() uint32 { return lww.Entity(e).Counter() }

func (e Entity) String() string { return lww.Entity(e).String() }

// Epoch names a lease of one entity. It changes with the lease, is the same on every peer, and is below 2^53.
type Epoch uint64

func epochOf(e lww.Epoch) Epoch {
	const counterBits = 26
	return Epoch(e.Term.Number)<<counterBits | Epoch(e.Counter%(1<<counterBits))
}

// Policy says who holds an entity. It is also a [SpawnOption].
type Policy uint8

// The policies.
const (
	// Pinned entities stay with their spawner.
	Pinned Policy = Policy(lww.Pinned)
	// ByProximity entities go to the nearest player.
	ByProximity Policy = Policy(lww.Proximity)
	// ByRequest entities go to whoever last asked and was granted.
	ByRequest Policy = Policy(lww.Request)
	// Shared entities have no holder. Anyone may write them, and the last writer wins.
	Shared Policy = Policy(lww.Shared)
)

func (p Policy) String() string {
	return nameOf([]string{"pinned", "proximity", "request", "shared"}, int(p))
}

// Entities yields every entity in id order, those in scopes that this peer does not see too.
func (p *Peer) Entities() iter.Seq[Entity] { return p.ids(p.world.all) }

// Held yields the entities that this peer should simulate, in id order: those that it holds and that are not asleep.
func (p *Peer) Held() iter.Seq[Entity] { return p.ids(p.world.awake) }

func (p *Peer) ids(entities iter.Seq[*entity]) iter.Seq[Entity] {
	return func(yield func(Entity) bool) {
		for e := range entities {
			p.frame.read(e, "")
			if !yield(e.id) {
				return
			}
		}
	}
}

// look returns an entity, or nil, for the game to read one of its cells.
func (p *Peer) look(id Entity, name string) *entity {
	e := p.world.byID[id]
	p.frame.read(e, name)
	return e
}

// Holds reports whether this peer holds an entity's lease.
func (p *Peer) Holds(id Entity) bool {
	e := p.look(id, "")
	return e != nil && e.held
}

// Components yields an entity's components by name, whether or not this build has types for them. [Position] is not among them.
func (p *Peer) Components(id Entity) iter.Seq2[string, Raw] {
	return func(yield func(string, Raw) bool) {
		if e := p.look(id, ""); e != nil {
			for _, c := range slices.Clone(e.cells) {
				p.frame.read(e, c.name())
				if c.value != nil && !ownership.Reserved(c.name()) && !yield(c.name(), slices.Clone(c.value)) {
					return
				}
			}
		}
	}
}
