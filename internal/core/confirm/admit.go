package confirm

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/confirm/ledger"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// maxOrder bounds a call with its consents, and leaves room in a letter for raft's header.
const maxOrder = mesh.MaxMail - 16<<10

// onSubmit queues a call, if this peer leads.
func (r *Replica) onSubmit(now time.Duration, from mesh.ID, s submission) error {
	tx, err := decodeTx(s.Tx)
	if err != nil || len(s.Consents) > maxConsents {
		return wire.ErrMalformed
	}
	identity, known := r.cfg.Keys.Identity(from)
	id := callID{from, tx.Seq}
	if r.desk == nil || !known || !r.room.Seated(from) || r.decided(id) || r.desk.stages[id] != unseen {
		return nil
	}
	q := request{after: s.After, since: now}
	for _, c := range s.Consents {
		if c.Until >= r.room.Time(now) && c.valid(from, s.Tx, r.cfg.Keys) {
			q.consenters = append(q.consenters, c.Signer)
			tx.Reads = append(tx.Reads, c.Reads...)
			tx.Scans = append(tx.Scans, c.Scans...)
		}
	}
	q.order = ledger.Order{Author: from, Player: identity.Player(), Tx: tx}
	q.size = len(marshal(q.order))
	if q.size > maxOrder {
		q.order = refuse(q.order, ledger.TooLarge)
	}
	r.desk.add(q)
	return nil
}

func (r *Replica) decided(id callID) bool {
	return r.log.ledger.Outcome(id.author, id.seq) != ledger.Undecided || r.log.ledger.Forgotten(id.author, id.seq)
}

// judge returns Confirmed if a call should go in the log, where the ledger has the last word.
// A refusal that is not final may be lifted by a transaction that has yet to reach this peer.
func (r *Replica) judge(q *request) (outcome ledger.Outcome, final bool) {
	tx, books := &q.order.Tx, r.log.ledger
	// A refusal is a few bytes, where a call that is bound to fail would be sent whole to every peer.
	if outcome := books.Judge(tx); outcome != ledger.Confirmed && tx.Seen <= r.log.at.Index {
		return outcome, true
	}
	for _, read := range tx.Reads {
		if a := books.Account(read.Entity); a.Despawned() || read.Scarce && !a.Scarce() {
			return ledger.Gone, a.Despawned() // A new leader may have yet to apply its birth.
		}
	}
	for _, read := range tx.Reads {
		if !read.Scarce && !r.cfg.World.Body(read.Entity).Live {
			return ledger.Gone, false
		}
	}
	for i := range tx.Writes {
		holder, outcome := r.holder(q.order.Author, &tx.Writes[i])
		if outcome != ledger.Confirmed {
			return outcome, false
		}
		if holder != 0 && holder != q.order.Author && !slices.Contains(q.consenters, holder) {
			return ledger.Denied, false
		}
	}
	return ledger.Confirmed, true
}

// holder returns whose consent a write needs, which is zero for nobody's, or why it cannot be made.
func (r *Replica) holder(author mesh.ID, w *ledger.Write) (mesh.ID, ledger.Outcome) {
	account, body := r.log.ledger.Account(w.Entity), r.cfg.World.Body(w.Entity)
	switch {
	case w.Birth != nil && (!r.cfg.World.MaySpawn(author) || body.Live && !body.Scarce):
		return 0, ledger.Denied
	case w.Birth != nil, account.Scarce() && account.Birth.Traits.Policy == lww.Shared:
		return 0, ledger.Confirmed
	case account.Scarce() && !body.Live:
		return 0, ledger.Denied // Nobody holds it until the host has made its body again.
	case !account.Scarce() && (!body.Live || body.Scarce):
		return 0, ledger.Gone
	}
	return body.Holder, ledger.Confirmed
}
