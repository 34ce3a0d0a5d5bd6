package stdio

import (
	"fmt"

	"github.com/dunlin/dunlin/peer"
)

// member is a member as players shows it. One that is banned has no domain, and one that is away no name.
type member struct {
	Domain  *peer.Domain      `json:"domain,omitzero"`
	Player  peer.PlayerID     `json:"player"`
	Subject string            `json:"subject,omitzero"`
	Name    *string           `json:"name,omitzero"`
	Meta    map[string]string `json:"meta,omitempty"`
	Scope   string            `json:"scope,omitzero"`
}

func players(p *peer.Peer, _ request) (list fields, _ error) {
	list.Players = []member{}
	for _, m := range p.Members() {
		list.Players = append(list.Players, member{&m.Domain, m.Player, m.Subject, &m.Name, m.Meta, m.Scope})
	}
	for _, m := range p.Away() {
		list.Away = append(list.Away, member{Domain: &m.Domain, Player: m.Player, Subject: m.Subject})
	}
	for _, m := range p.Banned() {
		list.Banned = append(list.Banned, member{Player: m.Player, Subject: m.Subject})
	}
	return list, nil
}

// memberEvent is joined, left or member.
func memberEvent(e peer.Event) event {
	m := e.Member
	out := event{Event: e.Kind.String(), Domain: &e.Domain, Player: m.Player, Subject: m.Subject, Name: m.Name, Meta: m.Meta}
	if e.Kind == peer.Left {
		out.Reason = e.Departure.String()
	}
	return out
}

// describeSelf is the describe op. What it leaves out stays as the last frame showed it.
func describeSelf(p *peer.Peer, r request) error {
	me, _ := p.Member(p.Domain())
	if r.Name != nil {
		me.Name = *r.Name
	}
	if r.Meta != nil {
		me.Meta = r.Meta
	}
	return p.Describe(me.Name, me.Meta)
}

// govern serves the ops that are the host's.
func govern(p *peer.Peer, r request) error {
	switch {
	case r.Op == "close_room":
		return p.SetClosed(r.on())
	case r.Op == "ban" && r.Player == 0:
		return r.missing("player")
	case r.Op == "ban":
		return p.Ban(r.Player, r.on())
	case r.Peer == nil:
		return r.missing("peer")
	case r.Op == "kick":
		return p.Kick(*r.Peer, r.Ban)
	default:
		return p.PassHost(*r.Peer)
	}
}

// roomEntity is the room op. The host's first spawns the entity.
func roomEntity(p *peer.Peer) (fields, error) {
	e, ok := p.Room()
	if !ok {
		return fields{}, fmt.Errorf("the host has not made the room's entity yet: %w", peer.ErrNoEntity)
	}
	return fields{Entity: e}, nil
}
