package peer

import (
	"fmt"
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
	AuthorityDomain = lww.AuthorityDomain
	// PredictedDomain is for spawns that package predict has not had confirmed.
	PredictedDomain = lww.PredictedDomain
	// Nobody holds a shared entity. Local entities are minted in it.
	Nobody = lww.ReservedDomain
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
	Pinned = Policy(lww.Pinned)
	// ByProximity entities go to the nearest player.
	ByProximity = Policy(lww.Proximity)
	// ByRequest entities go to whoever last asked and was granted.
	ByRequest = Policy(lww.Request)
	// Shared entities have no holder. Anyone may write them, and the last writer wins.
	Shared = Policy(lww.Shared)
)

func (p Policy) String() string {
	return nameOf([]string{"pinned", "proximity", "request", "shared"}, int(p))
}

// Info describes an entity.
type Info struct {
	// Kind is the name that it was spawned with, and Scope the path of the scope that it is in.
	Kind, Scope string
	Policy      Policy
	// Holder is Nobody for a shared entity.
	Spawner, Holder Domain
	Epoch           Epoch
	// Held means that this peer authors it. Otherwise it only stores and relays it.
	Held bool
	// Changed is the tick of its newest value.
	Changed Tick

	Locked, Asleep, Focus, DestroyOnLeave, Local bool
}

// Info describes an entity, and reports whether it exists.
func (p *Peer) Info(id Entity) (Info, bool) {
	e := p.world.byID[id]
	if e == nil {
		return Info{}, false
	}
	info := describe(id, e.traits, e.epoch, p.domainOf(e.holder, id.Domain()))
	info.Held, info.Local = e.held, e.local
	for i := range e.cells {
		if c := &e.cells[i]; c.value != nil {
			info.note(c.name, c.value, c.tick)
		}
	}
	return info, true
}

func describe(id Entity, t lww.Traits, epoch lww.Epoch, holder Domain) Info {
	if t.Policy == lww.Shared {
		holder = Nobody
	}
	return Info{Kind: t.Kind, Policy: Policy(t.Policy), Spawner: id.Domain(), Holder: holder, Epoch: epochOf(epoch), DestroyOnLeave: t.DestroyOnLeave}
}

func (i *Info) note(name string, value []byte, tick Tick) {
	i.Changed = max(i.Changed, tick)
	switch name {
	case ownership.InScope:
		i.Scope = scopePath(value)
	case ownership.Locked:
		i.Locked = true
	case ownership.Asleep:
		i.Asleep = true
	case ownership.Focus:
		i.Focus = true
	}
}

// Entities yields every entity in id order, those in scopes that this peer does not see too.
func (p *Peer) Entities() iter.Seq[Entity] { return ids(p.world.all) }

// Held yields the entities that this peer should simulate, in id order: those that it holds and that are not asleep.
func (p *Peer) Held() iter.Seq[Entity] { return ids(p.world.awake) }

func ids(entities iter.Seq[*entity]) iter.Seq[Entity] {
	return func(yield func(Entity) bool) {
		for e := range entities {
			if !yield(e.id) {
				return
			}
		}
	}
}

// Holds reports whether this peer holds an entity's lease.
func (p *Peer) Holds(id Entity) bool {
	e := p.world.byID[id]
	return e != nil && e.held
}

// Components yields an entity's components by name, whether or not this build has types for them. [Position] is not among them.
func (p *Peer) Components(id Entity) iter.Seq2[string, Raw] {
	return func(yield func(string, Raw) bool) {
		if e := p.world.byID[id]; e != nil {
			for _, c := range slices.Clone(e.cells) {
				if c.value != nil && !ownership.Reserved(c.name) && !yield(c.name, slices.Clone(c.value)) {
					return
				}
			}
		}
	}
}

// writable returns an entity that this peer may write.
func (p *Peer) writable(id Entity) (*entity, error) {
	e, err := p.world.byID[id], p.usable()
	switch {
	case err != nil:
		return nil, err
	case e == nil:
		return nil, fmt.Errorf("entity %v: %w", id, ErrNoEntity)
	case !e.held && e.traits.Policy != lww.Shared:
		return nil, fmt.Errorf("entity %v: %w", id, ErrNotHolder)
	}
	return e, nil
}

// Despawn ends an entity that this peer holds, or a shared one.
func (p *Peer) Despawn(id Entity) error {
	e, err := p.writable(id)
	if err == nil {
		err = p.spend(e, 0)
	}
	if err == nil {
		p.touch(e)
		p.world.remove(e)
	}
	return err
}

// Replicate switches off or on the sending of this peer's writes to an entity.
// While it is off, others keep what they had. Switching on sends what has changed.
// If the lease moves meanwhile, those changes are lost, so [Peer.Lock] it first.
func (p *Peer) Replicate(id Entity, on bool) error {
	e, err := p.writable(id)
	if err == nil && e.paused == on {
		p.touch(e)
		e.paused = !on
	}
	return err
}

// SetFocus says whether an entity is where its holder's player is. See [Focus].
func (p *Peer) SetFocus(id Entity, on bool) error { return p.setMark(id, ownership.Focus, on) }

func (p *Peer) setMark(id Entity, name string, on bool) error {
	mark := Component[bool]{spec: spec{name: name}}
	if on {
		return mark.Set(p, id, true)
	}
	return mark.Remove(p, id)
}
