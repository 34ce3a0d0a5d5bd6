package stdio

import (
	"encoding/json"

	"github.com/dunlin/dunlin/internal/front/cborjson"
	"github.com/dunlin/dunlin/peer"
)

// event is the fields of every event. Those for which zero is a value are pointers.
type event struct {
	Event      string                     `json:"event"`
	Own        bool                       `json:"own,omitzero"`
	Domain     *peer.Domain               `json:"domain,omitzero"`
	Name       string                     `json:"name,omitzero"`
	Entity     peer.Entity                `json:"entity,omitzero"`
	Was        peer.Entity                `json:"was,omitzero"`
	Epoch      *peer.Epoch                `json:"epoch,omitzero"`
	Tick       *peer.Tick                 `json:"tick,omitzero"`
	Kind       string                     `json:"kind,omitzero"`
	Scope      *string                    `json:"scope,omitzero"`
	Components map[string]json.RawMessage `json:"components,omitzero"`
	Position   []float64                  `json:"position,omitzero"`
	Set        []string                   `json:"set,omitempty"`
	Removed    []string                   `json:"removed,omitempty"`
	Despawn    bool                       `json:"despawn,omitzero"`
	State      string                     `json:"state,omitzero"`
	Reason     string                     `json:"reason,omitzero"`
	From       *peer.Domain               `json:"from,omitzero"`
	To         *peer.Domain               `json:"to,omitzero"`
	Channel    string                     `json:"channel,omitzero"`
	ID         uint64                     `json:"id,omitzero"`
	Data       json.RawMessage            `json:"data,omitzero"`
}

func (s *Session) report(e peer.Event) {
	p, out := s.peer, event{Entity: e.Entity}
	switch e.Kind {
	case peer.Joined:
		member, _ := p.Member(e.Domain)
		out.Event, out.Domain, out.Name = "joined", &e.Domain, member.Name
	case peer.Left:
		out.Event, out.Domain = "left", &e.Domain
	case peer.HostChanged:
		out.Event, out.Domain = "host", &e.Domain
	case peer.DomainChanged:
		out.Event, out.Domain = "domain", &e.Domain
	case peer.StateChanged:
		out.Event, out.State = "state", p.State().String()
	case peer.Misbehaved:
		out.Event, out.Domain, out.Reason = "misbehaved", &e.Domain, e.Reason

	case peer.Spawned:
		out = whole(p, "spawned", e.Entity)
	case peer.Appeared:
		out = whole(p, "appeared", e.Entity)
	case peer.Changed:
		out = changes(p, e)
	case peer.Despawned:
		out.Event = "despawned"
	case peer.Vanished:
		out.Event = "vanished"
	case peer.Rebound:
		out.Event, out.Was = "rebound", e.Was
	case peer.Voided:
		out.Event, out.Set, out.Removed, out.Despawn = "voided", e.Components, e.Removed, e.Despawn

	case peer.Acquired:
		out.Event, out.Epoch, out.Tick, out.From = "acquired", &e.Epoch, &e.Tick, &e.Domain
	case peer.Lost:
		out.Event, out.Epoch, out.To = "lost", &e.Epoch, &e.Domain
	case peer.Entered:
		out.Event, out.Scope = "entered", &e.Scope
	case peer.Opened:
		out.Event, out.Scope = "opened", &e.Scope

	case peer.Received:
		out = messageEvent(e.Message)
		out.ID = s.inbox.admit(e.Message)
	default:
		return
	}
	s.emit(out)
}

func messageEvent(m *peer.Message) event {
	return event{Event: "message", From: &m.From, Entity: m.Entity, Channel: m.Channel, Tick: &m.Tick, Data: cborjson.ToJSON(m.Data)}
}

// whole is an event that carries all of an entity's state.
func whole(p *peer.Peer, name string, e peer.Entity) event {
	info, _ := p.Info(e)
	d := describe(p, e, info)
	out := event{Event: name, Entity: e, Kind: d.Kind, Components: d.Components, Position: d.Position, Tick: &info.Changed}
	if d.Scope != "" {
		out.Scope = &d.Scope
	}
	return out
}

func changes(p *peer.Peer, e peer.Event) event {
	out := event{Event: "changed", Entity: e.Entity, Components: map[string]json.RawMessage{}, Removed: e.Removed}
	for _, name := range e.Components {
		if name == peer.Position.Name() {
			out.Position = position(p, e.Entity)
		} else if raw, ok := peer.NewComponent[peer.Raw](name).Get(p, e.Entity); ok {
			out.Components[name] = cborjson.ToJSON(raw)
		}
	}
	out.Tick = new(written(p, e))
	return out
}

// written returns the writer's tick for a change. One Update may bring several of the writer's
// frames. Then the position's tick counts, as that is what an engine interpolates, or else the newest.
func written(p *peer.Peer, e peer.Event) (newest peer.Tick) {
	if len(e.Components) == 0 {
		return p.Tick() // A removal leaves no tick behind.
	}
	for _, name := range e.Components {
		tick, _ := peer.NewComponent[peer.Raw](name).Written(p, e.Entity)
		if name == peer.Position.Name() {
			return tick
		}
		newest = max(newest, tick)
	}
	return newest
}
