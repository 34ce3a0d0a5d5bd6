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
	Player     peer.PlayerID              `json:"player,omitzero"`
	Subject    string                     `json:"subject,omitzero"`
	Meta       map[string]string          `json:"meta,omitempty"`
	Entity     peer.Entity                `json:"entity,omitzero"`
	Parent     peer.Entity                `json:"parent,omitzero"`
	Was        peer.Entity                `json:"was,omitzero"`
	Epoch      *peer.Epoch                `json:"epoch,omitzero"`
	Tick       *peer.Tick                 `json:"tick,omitzero"`
	Held       bool                       `json:"held,omitzero"`
	Shared     bool                       `json:"shared,omitzero"`
	Unseen     bool                       `json:"unseen,omitzero"`
	Kind       string                     `json:"kind,omitzero"`
	Scope      *string                    `json:"scope,omitzero"`
	Components map[string]json.RawMessage `json:"components,omitzero"`
	Maps       map[string][]entry         `json:"maps,omitzero"`
	Position   []float64                  `json:"position,omitzero"`
	Set        []string                   `json:"set,omitempty"`
	Removed    []string                   `json:"removed,omitempty"`
	Spawn      bool                       `json:"spawn,omitzero"`
	Despawn    bool                       `json:"despawn,omitzero"`
	State      string                     `json:"state,omitzero"`
	Reason     string                     `json:"reason,omitzero"`
	From       *peer.Domain               `json:"from,omitzero"`
	To         *peer.Domain               `json:"to,omitzero"`
	Channel    string                     `json:"channel,omitzero"`
	ID         uint64                     `json:"id,omitzero"`
	Call       string                     `json:"call,omitzero"`
	Changes    []change                   `json:"changes,omitzero"`
	Data       json.RawMessage            `json:"data,omitzero"`
}

func (s *Session) report(e peer.Event) {
	p, out := s.peer, event{Event: e.Kind.String(), Entity: e.Entity}
	switch e.Kind {
	case peer.Joined, peer.Left, peer.MemberChanged:
		out = memberEvent(e)
	case peer.HostChanged, peer.DomainChanged:
		out.Domain = &e.Domain
	case peer.StateChanged:
		out.State = p.State().String()
	case peer.Misbehaved, peer.Missed:
		out.Domain, out.Reason = &e.Domain, e.Reason

	case peer.Spawned, peer.Appeared:
		out = s.whole(out.Event, e.Entity)
		out.Maps = mapsIn(p, e)
	case peer.Changed:
		s.reportChange(e, false)
		return
	case peer.Rebound:
		out.Was = e.Was
	case peer.Reparented:
		out.Was = e.Was
		out.Parent, _ = p.Parent(e.Entity)
	case peer.Undone:
		out.Set, out.Spawn, out.Despawn = e.Components, e.Spawn, e.Despawn
	case peer.Voided:
		out.Set, out.Removed, out.Despawn = e.Components, e.Removed, e.Despawn

	case peer.Acquired:
		out.Epoch, out.Tick, out.From = &e.Epoch, &e.Tick, &e.Domain
	case peer.Lost:
		out.Epoch, out.To = &e.Epoch, &e.Domain
	case peer.Entered, peer.Opened, peer.Cleared:
		out.Scope = &e.Scope

	case peer.Received:
		out = messageEvent(e.Message)
		out.ID = s.inbox.admit(e.Message)
	default: // The name and the entity are all that it has.
	}
	s.emit(out)
	s.echoOutOfSight(e)
}

func messageEvent(m *peer.Message) event {
	return event{Event: "message", From: &m.From, Entity: m.Entity, Channel: m.Channel, Tick: &m.Tick, Data: cborjson.ToJSON(m.Data)}
}

// whole is an event that carries all of an entity's state.
func (s *Session) whole(name string, e peer.Entity) event {
	info, _ := s.peer.Info(e)
	d := describe(s.peer, e, info)
	out := event{Event: name, Entity: e, Kind: d.Kind, Components: d.Components, Position: d.Position, Tick: &info.Changed, Held: info.Held, Parent: info.Parent}
	if d.Scope != "" {
		out.Scope = &d.Scope
	}
	if s.options.Echo {
		out.Shared, out.Unseen = info.Policy == peer.Shared, !s.peer.Sees(e)
	}
	return out
}
