package confirm

import (
	"crypto/sha256"
	"slices"
	"strings"
	"time"

	"github.com/dunlin/dunlin/internal/core/confirm/ledger"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// AnswerWait is how long a holder's game has to answer a proposal.
	AnswerWait = 30 * time.Second
	// A holder waits this long to catch up with what a proposal has read, and then judges it as things stand.
	catchUpWait = 2 * time.Second
	// A proposal that a stalled game has not looked at for this long is refused.
	stallWait = 5 * time.Second
	// consentLife keeps a caller from saving a consent up for a better moment.
	consentLife = time.Minute

	maxConsents = 32
	// These bound the proposals that wait for the game, from any one member.
	maxProposals     = 64
	maxProposalBytes = 1 << 20
	maxReason        = 256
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

// Proposal is another member's call, which writes entities that this peer holds.
type Proposal struct {
	From mesh.ID
	Tx   ledger.Tx

	digest [sha256.Size]byte
	size   int
	at     time.Duration
}

// proposals has those that the game has not been shown.
type proposals []*Proposal

func (all proposals) admits(from mesh.ID) bool {
	n, bytes := 0, 0
	for _, p := range all {
		if p.From == from {
			n++
			bytes += p.size
		}
	}
	return n < maxProposals && bytes < maxProposalBytes
}

func (r *Replica) ask(now time.Duration, p *call) {
	p.resendAt = now + quorumWait
	for _, holder := range p.asking {
		r.cfg.Network.Post(now, holder, wire.Start(wire.Propose).Raw(p.Tx))
	}
}

// tendAsking fails a call whose holders do not answer. That is safe, because only this peer can send it.
func (r *Replica) tendAsking(now time.Duration, p *call) {
	switch {
	case now-p.madeAt > AnswerWait+stallWait:
		r.calls.fail(p, ledger.Denied, "the holder did not answer")
	case count(p.asking, r.room.Reachable) == len(p.asking):
		p.resendAt = now + quorumWait
	case now >= p.resendAt:
		r.calls.fail(p, ledger.Denied, "the holder cannot be reached")
	}
}

func (r *Replica) onPropose(now time.Duration, from mesh.ID, msg []byte) error {
	tx, err := decodeTx(msg)
	if err != nil {
		return err
	}
	p := &Proposal{From: from, Tx: tx, digest: sha256.Sum256(msg), size: len(msg), at: now}
	if r.proposals.admits(from) {
		r.proposals = append(r.proposals, p)
	} else {
		r.Refuse(now, p, "too many proposals are waiting")
	}
	return nil
}

func (r *Replica) tendProposals(now time.Duration) {
	r.proposals = slices.DeleteFunc(r.proposals, func(p *Proposal) bool {
		if now-p.at > stallWait {
			r.Refuse(now, p, "the holder's game has stalled")
		}
		return now-p.at > stallWait
	})
}

// TakeProposals returns the proposals that the game should answer. What each has read holds in the ledger as it stands.
func (r *Replica) TakeProposals(now time.Duration) (taken []*Proposal) {
	r.proposals = slices.DeleteFunc(r.proposals, func(p *Proposal) bool {
		unheardOf := slices.ContainsFunc(p.Tx.Reads, func(read ledger.Read) bool { return !read.Scarce && !r.cfg.World.Body(read.Entity).Live })
		if (p.Tx.Seen > r.log.at.Index || unheardOf) && now-p.at < catchUpWait {
			return false
		}
		if outcome := r.log.ledger.Judge(&p.Tx); outcome != ledger.Confirmed {
			r.cfg.Network.Post(now, p.From, encode(wire.ProposeReply, reply{Seq: p.Tx.Seq, Refusal: outcome}))
		} else {
			taken = append(taken, p)
		}
		return true
	})
	return taken
}

// Accept consents to a proposal, provided that some reads still hold when it runs.
func (r *Replica) Accept(now time.Duration, p *Proposal, reads []ledger.Read, scans []ledger.Sample) {
	c := &consent{Signer: r.self, Until: r.room.Time(now) + consentLife, Reads: reads, Scans: scans}
	c.Signature = signature(r.cfg.Keys, c.statement(p.From, p.digest))
	msg := encode(wire.ProposeReply, reply{Seq: p.Tx.Seq, Consent: c})
	if len(msg) > maxOrder {
		msg = encode(wire.ProposeReply, reply{Seq: p.Tx.Seq, Refusal: ledger.TooLarge})
	}
	r.cfg.Network.Post(now, p.From, msg)
}

// Refuse withholds this peer's consent.
func (r *Replica) Refuse(now time.Duration, p *Proposal, reason string) {
	reason = strings.ToValidUTF8(reason[:min(len(reason), maxReason)], "")
	r.cfg.Network.Post(now, p.From, encode(wire.ProposeReply, reply{Seq: p.Tx.Seq, Refusal: ledger.Denied, Reason: reason}))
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
