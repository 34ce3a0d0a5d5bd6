package node

import (
	"time"

	"github.com/dunlin/dunlin/internal/core/confirm"
	"github.com/dunlin/dunlin/internal/core/confirm/ledger"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// confirmed joins confirmed state to the rest of the node.
type confirmed struct {
	*confirm.Replica
	relay  relay
	bodies bodies
	// arrived is set once the node has had the ledger, or has found that the room has none.
	arrived bool
}

func (n *Node) startConfirmed(now time.Duration, aloneAfter time.Duration) {
	n.confirmed.Replica = confirm.New(now, confirm.Config{
		Self: n.ID(), Room: confirmRoom{n}, World: confirmRoom{n}, Keys: n.Mesh, Network: confirmNetwork{n},
		Valid: n.valid, AloneAfter: aloneAfter,
	})
}

func (n *Node) advanceConfirmed(now time.Duration) {
	if n.Mesh.Charter() != nil {
		n.confirmed.Advance(now)
		n.deliverBodies(now)
		n.tendBodies(now)
	}
}

// hasLedger reports whether a newcomer may be shown the world. Without the
// ledger it would see no scarce entity, and would take every key to be free.
// If its side loses while it waits for that, it waits for the winner's world too.
func (n *Node) hasLedger() bool {
	c := &n.confirmed
	c.arrived = c.arrived || !c.Arriving(n.now) && n.Mesh.Charter().Lineage.Stands(n.Leases.Charter().Term())
	return c.arrived
}

// hintLedger tells a new neighbour that there is a ledger to wait for.
func (n *Node) hintLedger(now time.Duration, peer mesh.ID, up bool) {
	if up && n.confirmed.Begun() {
		n.Mesh.Send(now, peer, wire.Start(wire.LogHint), mesh.Delivery{Lane: mesh.Urgent, Reliable: true})
	}
}

// Confirm sends a confirmed transaction on its way, and returns the number by which its outcome will name it.
func (n *Node) Confirm(now time.Duration, tx ledger.Tx) (seq uint64, err error) {
	seq, err = n.confirmed.Call(now, tx)
	if err == nil {
		n.conceive(now, seq, tx.Writes)
	}
	return seq, err
}

// ConfirmedChanges is what has happened to confirmed state since a game last asked.
type ConfirmedChanges struct {
	// Entities has those whose accounts may have changed.
	Entities []lww.ID
	// Index is how much of the log the game's view now has.
	Index      uint64
	Results    []confirm.Result
	Proposals  []*confirm.Proposal
	RolledBack bool
	HasQuorum  bool
}

// TakeConfirmed brings the game's view of the ledger up to date.
func (n *Node) TakeConfirmed(now time.Duration, view *ledger.View) ConfirmedChanges {
	c := &n.confirmed
	n.deliverBodies(now) // So that the game holds what it has spawned in the frame in which it is told yes.
	return ConfirmedChanges{
		Entities: view.Follow(c.Ledger()), Index: c.Index(), Results: n.TakeOutcomes(),
		Proposals: c.TakeProposals(now), RolledBack: c.TakeRollback(), HasQuorum: c.HasQuorum(),
	}
}

// TakeOutcomes returns the outcomes that the game has yet to hear of.
func (n *Node) TakeOutcomes() []confirm.Result {
	results := n.confirmed.TakeResults()
	for _, r := range results {
		if r.Outcome != ledger.Confirmed {
			n.confirmed.bodies.abandon(r.Seq)
		}
	}
	return results
}

// HasBody reports whether the store has a live entity.
func (n *Node) HasBody(id lww.ID) bool { return confirmRoom{n}.Body(id).Live }

// Consent accepts another member's proposal, provided that some reads still hold when it runs.
func (n *Node) Consent(now time.Duration, p *confirm.Proposal, reads []ledger.Read, scans []ledger.Sample) {
	n.confirmed.Accept(now, p, reads, scans)
}

// Withhold refuses another member's proposal.
func (n *Node) Withhold(now time.Duration, p *confirm.Proposal, reason string) {
	n.confirmed.Refuse(now, p, reason)
}

// GoAlone has this peer's side go on confirming without its quorum, if it has none.
func (n *Node) GoAlone(now time.Duration) { n.confirmed.GoAlone(now) }

// LoadLedger gives an offline world its saved confirmed state.
func (n *Node) LoadLedger(now time.Duration, s ledger.Snapshot) error {
	return n.confirmed.Load(now, s)
}
