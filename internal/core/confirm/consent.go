package confirm

import (
	"crypto/sha256"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/confirm/ledger"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// AnswerWait is how long a holder's game has to answer a proposal.
	AnswerWait = 30 * time.Second
	// consentLife keeps a caller from saving a consent up for a better moment.
	consentLife = time.Minute

	maxConsents = 32
	maxReason   = 256
)

// terms are what a holder signs: one call of one member's, provided that what the holder saw still holds.
type terms struct {
	_      struct{} `cbor:",toarray"`
	Author mesh.ID
	Tx     [sha256.Size]byte
	Until  time.Duration
	Reads  []ledger.Read
	Scans  []ledger.Sample
}

// consent is a holder's leave for a call to write its entities.
type consent struct {
	_      struct{} `cbor:",toarray"`
	Signer mesh.ID
	// Until is in the room's time.
	Until     time.Duration
	Reads     []ledger.Read
	Scans     []ledger.Sample
	Signature []byte
}

func (c *consent) statement(author mesh.ID, tx [sha256.Size]byte) []byte {
	return encode(wire.Consent, terms{Author: author, Tx: tx, Until: c.Until, Reads: c.Reads, Scans: c.Scans})
}

func (c *consent) valid(author mesh.ID, tx []byte, keys Keys) bool {
	signer, known := keys.Identity(c.Signer)
	return known && keys.Verify(&signer, append(c.statement(author, sha256.Sum256(tx)), c.Signature...))
}

// reply answers a proposal, with a consent or with why not.
type reply struct {
	_       struct{} `cbor:",toarray"`
	Seq     uint64
	Consent *consent
	Refusal ledger.Outcome
	Reason  string
}

// ask sends a call to the holders that have yet to consent.
func (r *Replica) ask(now time.Duration, p *call) {
	p.resendAt = now + (resendInterval+transferTime(len(p.Tx)))<<min(p.resends, maxBackoff)
	p.resends++
	for _, holder := range p.asking {
		r.send(now, holder, wire.Start(wire.Propose).Raw(p.Tx))
	}
}

// tendAsking asks again, or fails a call whose holders do not answer. That is safe, because only this peer can send it.
func (r *Replica) tendAsking(now time.Duration, p *call) {
	if count(p.asking, r.room.Reachable) == len(p.asking) {
		p.reachedAt = now
	}
	switch {
	case now-p.madeAt > AnswerWait+stallWait:
		r.calls.fail(p, ledger.Denied, "the holder did not answer")
	case now-p.reachedAt >= quorumWait:
		r.calls.fail(p, ledger.Denied, "the holder cannot be reached")
	case now >= p.resendAt:
		r.ask(now, p)
	}
}

func (r *Replica) onReply(now time.Duration, from mesh.ID, a reply) error {
	refusals := []ledger.Outcome{ledger.Changed, ledger.Gone, ledger.KeyTaken, ledger.Denied, ledger.TooLarge}
	if len(a.Reason) > maxReason || a.Consent == nil && !slices.Contains(refusals, a.Refusal) {
		return wire.ErrMalformed
	}
	p := r.calls.find(a.Seq)
	switch {
	case p == nil || !slices.Contains(p.asking, from):
	case a.Consent == nil:
		r.calls.fail(p, a.Refusal, a.Reason)
	default:
		p.asking = slices.DeleteFunc(p.asking, func(id mesh.ID) bool { return id == from })
		p.Consents = append(p.Consents, *a.Consent)
		p.madeAt = now
		if len(marshal(p.submission)) > maxOrder {
			r.calls.fail(p, ledger.TooLarge, "")
		}
	}
	return nil
}
