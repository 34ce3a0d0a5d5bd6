package peer

import (
	"cmp"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/ownership"
)

// Inspection is a copy of what a peer knows at this instant, which may be ahead of what its game has seen.
type Inspection struct {
	Domain, Host Domain
	Tick         Tick
	Members      []Member
	// Edges are the whole room's backbone links.
	Edges    []Edge
	Entities []EntityState
}

// Edge is a link between two members.
type Edge struct {
	A, B      Domain
	RoundTrip time.Duration
}

// EntityState is one entity in an [Inspection].
type EntityState struct {
	Entity     Entity
	Info       Info
	Position   *Vec
	Components map[string]Raw
}

// Inspect copies the room and the world, for a debugger. Any goroutine may call it.
func (p *Peer) Inspect() Inspection {
	now := p.driver.Lock()
	defer p.driver.Unlock()
	room := p.node.Room()
	if room == nil {
		return Inspection{Domain: Nobody, Host: Nobody, Tick: p.node.Tick(now)}
	}
	c := room.Charter
	domain := func(id mesh.ID) Domain { return node.Shown(c, id) }
	in := Inspection{Domain: domain(p.self), Host: room.Host, Tick: p.node.Tick(now)}
	here := map[mesh.ID]bool{}
	for _, m := range room.Here {
		in.Members, here[m.ID] = append(in.Members, memberOf(m)), true
	}
	slices.SortFunc(in.Members, func(a, b Member) int { return cmp.Compare(a.Domain, b.Domain) })
	for e := range p.node.Edges() {
		if domain(e.A) != Nobody && domain(e.B) != Nobody {
			in.Edges = append(in.Edges, Edge{domain(e.A), domain(e.B), 2 * e.Latency})
		}
	}
	for _, key := range p.node.Entities() {
		e := p.node.Inspect(key, in.Tick)
		if l := e.Lease; l != nil && key.Entity.Domain() < PredictedDomain && (l.Keeper() == 0 || here[l.Keeper()]) {
			in.Entities = append(in.Entities, p.inspect(c, key, e))
		}
	}
	slices.SortFunc(in.Entities, func(a, b EntityState) int { return cmp.Compare(a.Entity, b.Entity) })
	return in
}

func (p *Peer) inspect(c *charter.Charter, key lww.ID, e node.Entity) EntityState {
	name, _ := c.Name(key)
	id, l := Entity(name), e.Lease
	s := EntityState{Entity: id, Info: describe(id, l.Traits, l.Epoch, shownDomain(c, l.Holder, id.Domain())), Components: map[string]Raw{}}
	s.Info.Player, s.Info.Held = PlayerID(key.Maker), l.Holder == p.self
	copied := &entity{}
	for i, component := range e.State {
		e.State[i].Value = fromWire(c, component.Value)
	}
	copied.mirror(e.State, nil)
	for _, cell := range copied.cells {
		s.Info.note(cell.name(), cell.value, cell.tick)
		if !ownership.Reserved(cell.name()) {
			s.Components[cell.name()] = cell.value
		}
	}
	if at, ok := Position.of(copied); ok {
		s.Position = &at
	}
	s.Info.Urgency = urgencyOf(copied)
	if parent, ok := parentCell.of(copied); ok {
		kin, _ := p.node.Kin(key)
		s.Info.Parent, s.Info.Scope = parent, kin.Scope
	}
	return s
}
