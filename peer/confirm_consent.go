package peer

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/confirm"
	"github.com/dunlin/dunlin/internal/core/confirm/ledger"
)

// Proposal is another member's confirmed transaction, which writes entities that this peer
// holds and so needs its consent. One that the game leaves alone is refused at the next Update.
type Proposal struct {
	From Domain
	// ID is what the member gave to [Peer.ConfirmAs], if anything.
	ID string
	// Changes has all that the transaction does, to anyone's entities.
	Changes []Change

	peer  *Peer
	asked *confirm.Proposal
	// reads and scans must still hold when the transaction runs, or the consent lapses.
	reads []ledger.Read
	scans []ledger.Sample
	// until is when a proposal that is held is refused.
	until                    time.Duration
	held, answered, accepted bool
	reason                   string
}

// Change is one thing that a [Proposal] does to an entity: it spawns it, despawns it, or writes a component.
type Change struct {
	Entity         Entity
	Spawn, Despawn bool
	Component      string
	// Value is nil if the component is removed.
	Value Raw
}

// Proposals yields those that the last Update brought. Each has read the world as this game now sees it.
func (p *Peer) Proposals() iter.Seq[*Proposal] { return slices.Values(p.confirmed.proposals) }

// Accept gives this peer's consent, when the frame commits. It is for this one
// call, and lapses if a value that the call overwrites changes before it runs.
func (t *Proposal) Accept() { t.answer(true, "") }

// Refuse fails the member's call with ErrDenied and a reason, of which 256 bytes are kept.
func (t *Proposal) Refuse(reason string) { t.answer(false, reason) }

func (t *Proposal) answer(accepted bool, reason string) {
	if !t.answered {
		t.answered, t.accepted, t.reason = true, accepted, reason
		t.peer.frame.onUndo(func() { t.answered = false })
	}
}

// Hold lets the game answer in a later frame, as when it asks its player. After 30 s the proposal is refused.
func (t *Proposal) Hold() { t.held = true }

// Matches reports whether the proposal writes exactly what f does, which it runs and undoes as
// [Peer.Confirm] would. So two players who agree on a trade can share its code, and neither can slip
// anything in. If it matches, the consent also lapses if what f read changes. No spawn ever matches.
func (t *Proposal) Matches(f func() error) bool {
	own, err := t.peer.rehearse(f)
	if err != nil || !sameWrites(own.Writes, t.asked.Tx.Writes) {
		return false
	}
	t.reads, t.scans = append(t.reads, own.Reads...), append(t.scans, own.Scans...)
	return true
}

// Proposed returns the value that an entity would have after a proposal, and reports whether it would have one.
func (c Component[T]) Proposed(t *Proposal, id Entity) (v T, ok bool) {
	for _, change := range slices.Backward(t.Changes) {
		if change.Entity == id && (change.Despawn || change.Component == c.name) {
			if change.Value == nil {
				return v, false
			}
			return decode(change.Value, false, c.codec)
		}
	}
	return c.Get(t.peer, id)
}

func sameWrites(a, b []ledger.Write) bool {
	inOrder := func(writes []ledger.Write) []ledger.Write {
		return slices.SortedFunc(slices.Values(writes), func(a, b ledger.Write) int { return a.Entity.Compare(b.Entity) })
	}
	byName := func(values []ledger.Value) []ledger.Value {
		return slices.SortedFunc(slices.Values(values), func(a, b ledger.Value) int { return cmp.Compare(a.Name, b.Name) })
	}
	return slices.EqualFunc(inOrder(a), inOrder(b), func(a, b ledger.Write) bool {
		return a.Entity == b.Entity && a.Birth == nil && b.Birth == nil && a.Despawn == b.Despawn &&
			slices.EqualFunc(byName(a.Values), byName(b.Values), func(a, b ledger.Value) bool {
				return a.Name == b.Name && bytes.Equal(a.Data, b.Data)
			})
	})
}

func (p *Peer) showProposals(now time.Duration, asked []*confirm.Proposal) {
	c := &p.confirmed
	c.proposals = nil
	for _, a := range asked {
		t := &Proposal{
			From: p.domainOf(a.From, Nobody), ID: a.Tx.Label,
			peer: p, asked: a, reads: c.view.Pin(&a.Tx), until: now + confirm.AnswerWait,
		}
		if !p.describeProposal(t) {
			p.node.Withhold(now, a, "it names an entity that the holder's game cannot see")
			continue
		}
		c.proposals, c.open = append(c.proposals, t), append(c.open, t)
	}
}

// describeProposal fills in its changes. It reports false if the game would take one of its entities for another:
// a member could otherwise show a payment to an entity that merely has the same short id.
func (p *Peer) describeProposal(t *Proposal) bool {
	for _, w := range t.asked.Tx.Writes {
		id := p.entityOf(w.Entity)
		if other := p.world.byID[id]; other != nil && other.key != w.Entity {
			return false
		}
		if w.Birth != nil {
			t.Changes = append(t.Changes, Change{Entity: id, Spawn: true})
		}
		for _, v := range w.Values {
			change := Change{Entity: id, Component: v.Name}
			if len(v.Data) > 0 {
				change.Value = bytes.Clone(p.fromWire(v.Data))
			}
			t.Changes = append(t.Changes, change)
		}
		if w.Despawn {
			t.Changes = append(t.Changes, Change{Entity: id, Despawn: true})
		}
	}
	return true
}

// refuseUnanswered refuses the proposals that the game has had its chance to answer.
func (p *Peer) refuseUnanswered(now time.Duration) {
	for _, t := range p.confirmed.open {
		if !t.held || now >= t.until {
			t.Refuse("")
		}
	}
	p.sendConsents(now)
}

func (p *Peer) sendConsents(now time.Duration) {
	p.confirmed.open = slices.DeleteFunc(p.confirmed.open, func(t *Proposal) bool {
		switch {
		case t.answered && t.accepted:
			p.node.Consent(now, t.asked, t.reads, t.scans)
		case t.answered:
			p.node.Withhold(now, t.asked, t.reason)
		}
		return t.answered
	})
}
