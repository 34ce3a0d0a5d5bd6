package stdio

import (
	"encoding/json"
	"fmt"
	"maps"
	"time"

	"github.com/dunlin/dunlin/internal/front/cborjson"
	"github.com/dunlin/dunlin/peer"
)

// proposalLife is how long the peer holds a proposal before it refuses it.
const proposalLife = 30 * time.Second

// proposals holds other members' transactions that await the program's consent. Until
// the program asks to consider them, it is shown none, and the peer refuses them all.
type proposals struct {
	considering bool
	lastID      uint64
	held        map[uint64]heldProposal
}

type heldProposal struct {
	*peer.Proposal
	until time.Time
}

// change is one thing that a proposal does. A component with no value is removed.
type change struct {
	Entity    peer.Entity     `json:"entity"`
	Spawn     bool            `json:"spawn,omitzero"`
	Despawn   bool            `json:"despawn,omitzero"`
	Component string          `json:"component,omitzero"`
	Value     json.RawMessage `json:"value,omitzero"`
}

// hold keeps the last Update's proposals open, and returns an event for each.
func (ps *proposals) hold(p *peer.Peer) (events []event) {
	if !ps.considering {
		return nil
	}
	if ps.held == nil {
		ps.held = map[uint64]heldProposal{}
	}
	now := time.Now()
	maps.DeleteFunc(ps.held, func(_ uint64, h heldProposal) bool { return now.After(h.until) })
	for t := range p.Proposals() {
		t.Hold()
		ps.lastID++
		ps.held[ps.lastID] = heldProposal{t, now.Add(proposalLife)}
		events = append(events, event{Event: "proposal", ID: ps.lastID, From: &t.From, Call: t.ID, Changes: changesIn(t)})
	}
	return events
}

func changesIn(t *peer.Proposal) []change {
	list := make([]change, len(t.Changes))
	for i, c := range t.Changes {
		list[i] = change{Entity: c.Entity, Spawn: c.Spawn, Despawn: c.Despawn, Component: c.Component}
		if c.Value != nil {
			list[i].Value = cborjson.ToJSON(c.Value)
		}
	}
	return list
}

// answer is the accept and decline ops.
func (ps *proposals) answer(r request) error {
	t, ok := ps.held[r.ID]
	if !ok || time.Now().After(t.until) {
		return fmt.Errorf("proposal %d awaits no answer; one is due within %v", r.ID, proposalLife)
	}
	delete(ps.held, r.ID)
	if r.Op == "accept" {
		t.Accept()
	} else {
		t.Refuse(r.Reason)
	}
	return nil
}
