package confirm

import (
	"crypto/sha256"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dunlin/dunlin/internal/core/confirm/ledger"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// A holder waits this long to catch up with what a proposal has read, and then judges it as things stand.
	catchUpWait = 2 * time.Second
	// A proposal that a stalled game has not looked at for this long is refused.
	stallWait = 5 * time.Second
	// maxProposalBytes bounds one member's proposals that wait for the game, and the answers that are kept for it.
	maxProposalBytes = 2 * maxPendingBytes
)

// Proposal is another member's call, which writes entities that this peer holds.
type Proposal struct {
	From mesh.ID
	Tx   ledger.Tx

	digest [sha256.Size]byte
	at     time.Duration
	record *record
}

// record is what is remembered of a proposal, so that the game sees it once however often it is sent.
type record struct {
	seq uint64
	at  time.Duration
	// size is that of the proposal until it has an answer.
	size   int
	answer []byte
}

// proposals has those that other members have made to this one.
type proposals struct {
	// unshown has those that the game has yet to take.
	unshown []*Proposal
	records map[mesh.ID][]*record
}

// admit returns the record of a proposal, and whether it is new. It returns nil if there is no room for one.
func (all *proposals) admit(now time.Duration, from mesh.ID, seq uint64, size int) (_ *record, fresh bool) {
	kept, bytes := all.records[from], size
	for _, r := range kept {
		if r.seq == seq {
			return r, false
		}
		bytes += r.size
	}
	for len(kept) >= MaxPending || bytes > maxProposalBytes {
		i := slices.IndexFunc(kept, func(r *record) bool { return r.answer != nil })
		if i < 0 {
			return nil, false
		}
		bytes -= kept[i].size
		kept = slices.Delete(kept, i, i+1)
		all.records[from] = kept
	}
	if all.records == nil {
		all.records = map[mesh.ID][]*record{}
	}
	r := &record{seq: seq, at: now, size: size}
	all.records[from] = append(kept, r)
	return r, true
}

// expire drops the records of proposals whose authors have given up.
func (all *proposals) expire(now time.Duration) {
	maps.DeleteFunc(all.records, func(_ mesh.ID, kept []*record) bool { return now-kept[len(kept)-1].at > consentLife })
}

func (r *Replica) onPropose(now time.Duration, from mesh.ID, msg []byte) error {
	tx, err := decodeTx(msg)
	if err != nil {
		return err
	}
	record, fresh := r.proposals.admit(now, from, tx.Seq, len(msg))
	if fresh {
		r.proposals.unshown = append(r.proposals.unshown, &Proposal{From: from, Tx: tx, digest: sha256.Sum256(msg), at: now, record: record})
	} else if record != nil && record.answer != nil {
		r.send(now, from, record.answer)
	}
	return nil
}

func (r *Replica) tendProposals(now time.Duration) {
	r.proposals.expire(now)
	r.proposals.unshown = slices.DeleteFunc(r.proposals.unshown, func(p *Proposal) bool {
		if now-p.at > stallWait {
			r.Refuse(now, p, "the holder's game has stalled")
		}
		return now-p.at > stallWait
	})
}

// TakeProposals returns the proposals that the game should answer. What each has read holds in the ledger as it stands.
func (r *Replica) TakeProposals(now time.Duration) (taken []*Proposal) {
	r.proposals.unshown = slices.DeleteFunc(r.proposals.unshown, func(p *Proposal) bool {
		unheardOf := slices.ContainsFunc(p.Tx.Reads, func(read ledger.Read) bool { return !read.Scarce && !r.cfg.World.Body(read.Entity).Live })
		if (p.Tx.Seen > r.log.at.Index || unheardOf) && now-p.at < catchUpWait {
			return false
		}
		if outcome := r.log.ledger.Judge(&p.Tx); outcome != ledger.Confirmed {
			r.answer(now, p, reply{Refusal: outcome})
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
	r.answer(now, p, reply{Consent: c})
}

// Refuse withholds this peer's consent.
func (r *Replica) Refuse(now time.Duration, p *Proposal, reason string) {
	r.answer(now, p, reply{Refusal: ledger.Denied, Reason: strings.ToValidUTF8(reason[:min(len(reason), maxReason)], "")})
}

func (r *Replica) answer(now time.Duration, p *Proposal, a reply) {
	a.Seq = p.Tx.Seq
	msg := encode(wire.ProposeReply, a)
	if len(msg) > maxOrder {
		msg = encode(wire.ProposeReply, reply{Seq: a.Seq, Refusal: ledger.TooLarge})
	}
	p.record.answer, p.record.size = msg, len(msg)
	r.send(now, p.From, msg)
}
