package observe

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim/internal/report"
)

// Dispute is one way in which the peers do not agree.
type Dispute struct {
	Peer int
	What string
}

// Disputef returns a dispute about what a peer holds.
func Disputef(peer int, format string, args ...any) *Dispute {
	return &Dispute{peer, fmt.Sprintf(format, args...)}
}

// Dispute returns nil if every live peer is in one room with a host, has every transaction,
// and holds the same entities, components and holders.
func (o *Observer) Dispute() *Dispute {
	o.Drain()
	for _, s := range o.subjects {
		if !s.ready {
			return Disputef(s.number, "has not joined")
		}
	}
	if len(o.members) == 0 {
		return nil
	}
	first := o.members[0]
	for _, s := range o.members {
		if seen := len(s.peer.Members()); seen != len(o.members) {
			return Disputef(s.number, "sees %d members of %d", seen, len(o.members))
		}
		if _, live := s.peer.Member(s.peer.Host()); !live {
			return Disputef(s.number, "has domain %d for its host, which is gone", s.peer.Host())
		}
		if s.healing() {
			return Disputef(s.number, "is still settling a heal")
		}
		if s.term() != first.term() {
			return Disputef(s.number, "stands on term %#x, but peer %d on %#x", s.term(), first.number, first.term())
		}
	}
	if member, author, missing := o.shortLog(); missing > 0 {
		return Disputef(member.number, "lacks %d of peer %d's transactions", missing, author.number)
	}
	if dispute := o.disputeClocks(); dispute != nil {
		return dispute
	}
	want := first.world()
	for _, s := range o.members[1:] {
		got := s.world()
		if differ(got, want) == "" {
			continue
		}
		if what := differ(s.withoutLocal(got), first.withoutLocal(want)); what != "" {
			return Disputef(s.number, "%s, unlike peer %d", what, first.number)
		}
	}
	return o.orphan(first, want)
}

// orphan finds an entity that all agree is held by a peer that is gone, though it should have moved on.
func (o *Observer) orphan(s *Subject, world []entity) *Dispute {
	live := map[peer.Domain]bool{peer.Nobody: true}
	for _, member := range o.members {
		live[member.peer.Domain()] = true
	}
	for _, e := range world {
		if info := e.info; !live[info.Holder] && !info.Asleep && (info.Policy != peer.Pinned || info.DestroyOnLeave) {
			return Disputef(s.number, "entity %d (%v) is held by domain %d, which is gone", e.id, info.Policy, info.Holder)
		}
	}
	return nil
}

// entity is what a game can see of one.
type entity struct {
	id         peer.Entity
	info       peer.Info
	position   peer.Vec
	components map[string]peer.Raw
}

func (s *Subject) world() []entity {
	var world []entity
	for e := range s.peer.Entities() {
		if info, _ := s.peer.Info(e); !info.Local {
			position, _ := peer.Position.Get(s.peer, e)
			world = append(world, entity{e, info, position, maps.Collect(s.peer.Components(e))})
		}
	}
	return world
}

// withoutLocal drops the components that never leave their peer. It is dear, so it waits until two worlds differ.
func (s *Subject) withoutLocal(world []entity) []entity {
	replicated := map[peer.Entity]map[string]peer.Raw{}
	for _, e := range s.peer.Inspect().Entities {
		replicated[e.Entity] = e.Components
	}
	for _, e := range world {
		if shared, known := replicated[e.id]; known {
			maps.DeleteFunc(e.components, func(name string, _ peer.Raw) bool { return shared[name] == nil })
		}
	}
	return world
}

// differ describes the first way in which a world is not the wanted one.
func differ(got, want []entity) string {
	for i := range max(len(got), len(want)) {
		switch {
		case i == len(got) || i < len(want) && want[i].id < got[i].id:
			return fmt.Sprintf("lacks entity %d (%s)", want[i].id, want[i].info.Kind)
		case i == len(want) || got[i].id < want[i].id:
			return fmt.Sprintf("has entity %d (%s)", got[i].id, got[i].info.Kind)
		}
		if what := got[i].differ(&want[i]); what != "" {
			return fmt.Sprintf("has entity %d (%s) %s", got[i].id, got[i].info.Kind, what)
		}
	}
	return ""
}

func (e *entity) differ(want *entity) string {
	switch {
	case e.info.Holder != want.info.Holder || e.info.Epoch != want.info.Epoch:
		return fmt.Sprintf("held by domain %d in epoch %d, not %d in %d", e.info.Holder, e.info.Epoch, want.info.Holder, want.info.Epoch)
	case e.info.Scope != want.info.Scope:
		return fmt.Sprintf("in scope %q, not %q", e.info.Scope, want.info.Scope)
	case e.position != want.position:
		return fmt.Sprintf("at %v, not %v", e.position, want.position)
	case maps.EqualFunc(e.components, want.components, func(a, b peer.Raw) bool { return bytes.Equal(a, b) }):
		return ""
	}
	for _, name := range slices.Sorted(maps.Keys(want.components)) {
		if !bytes.Equal(e.components[name], want.components[name]) {
			return fmt.Sprintf("with %q encoded as %.32x, not %.32x", name, e.components[name], want.components[name])
		}
	}
	return fmt.Sprintf("with the components %q", slices.Sorted(maps.Keys(e.components)))
}

// Conclude records how the wait for agreement ended, and how long it took.
func (o *Observer) Conclude(dispute *Dispute, took time.Duration) {
	r := &o.report
	r.Converged = dispute == nil
	r.ConvergeMS = report.Measure{Value: report.Milliseconds(took), Sampled: r.Converged}
	if dispute == nil {
		o.concludeBans()
		return
	}
	o.Fail("converged", dispute.Peer, "%s", dispute.What)
	if member, author, missing := o.shortLog(); missing > 0 {
		r.Transactions.Lost += int(missing)
		o.Fail("transactions.lost", member.number, "lacks %d of peer %d's %d transactions", missing, author.number, author.log.last)
	}
}
