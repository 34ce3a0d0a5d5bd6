package peer

import (
	"bytes"

	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/ownership"
)

// Info describes an entity.
type Info struct {
	// Kind is the name that it was spawned with, and Scope the path of the scope that it is in.
	Kind, Scope string
	Policy      Policy
	// Holder is Nobody for a shared entity.
	Spawner, Holder Domain
	// Player is the spawner, who may be long gone. A pinned entity belongs to it.
	Player PlayerID
	Epoch  Epoch
	// Held means that this peer authors it. Otherwise it only stores and relays it.
	Held bool
	// Changed is the tick of its newest value.
	Changed Tick
	// Parent is what it is attached to, or zero.
	Parent Entity
	// Urgency is its priority, or zero if that is the default. See [Peer.SetUrgency].
	Urgency int

	// Scarce means that it was spawned inside [Peer.Confirm], so only Confirm can despawn it.
	Scarce bool

	Locked, Asleep, Focus, DestroyOnLeave, Local bool
}

// Info describes an entity, and reports whether it exists.
func (p *Peer) Info(id Entity) (Info, bool) { return p.infoOf(p.look(id, "")) }

// LastInfo is Info for an entity that the last Update reported as Despawned.
func (p *Peer) LastInfo(id Entity) (Info, bool) { return p.infoOf(p.world.buried[id]) }

func (p *Peer) infoOf(e *entity) (Info, bool) {
	if e == nil {
		return Info{}, false
	}
	info := describe(e.id, e.traits(), e.epoch, p.domainOf(e.holder, e.id.Domain()))
	info.Player, info.Held, info.Local = PlayerID(e.key.Maker), e.held, e.local
	if e.local {
		info.Player = p.player
	}
	for i := range e.cells {
		if c := &e.cells[i]; c.value != nil && !c.local {
			info.note(c.name(), c.value, c.tick)
		}
	}
	p.world.describePlace(e, &info)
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
	case ownership.Scarce:
		i.Scarce = true
	case ownership.Locked:
		i.Locked = true
	case ownership.Asleep:
		i.Asleep = true
	case ownership.Focus:
		i.Focus = !bytes.Equal(value, focusInTrust)
	}
}
