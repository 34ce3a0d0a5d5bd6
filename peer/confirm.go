package peer

import (
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/dunlin/dunlin/internal/core/confirm"
	"github.com/dunlin/dunlin/internal/core/confirm/ledger"
)

// Why a confirmed transaction fails. After any of them, nothing of it stands.
var (
	// ErrConflict means that what it read has changed or is gone, or that its key or its id has been used.
	ErrConflict = errors.New("conflict")
	// ErrNoQuorum means that too few members could be reached, so it was never sent.
	ErrNoQuorum = errors.New("no quorum")
	// ErrRolledBack takes the place of a call's success, in the Update that has a RolledBack event.
	ErrRolledBack = errors.New("rolled back")
	// ErrNotConfirmed is [Peer.Outcome]'s answer that a call was not confirmed, and never will be.
	ErrNotConfirmed = errors.New("not confirmed")
)

// Confirmed is for what must never be doubled or lost, such as gold. The component
// is written only inside [Peer.Confirm]. No crash and no change of lease undoes that.
var Confirmed ComponentOption = spec{confirmed: true}

// confirmed is the game's side of confirmed state.
type confirmed struct {
	// view is the ledger as of the last Update, when it had index entries of the log.
	view     ledger.View
	index    uint64
	noQuorum bool

	// bodiless has the shared scarce entities whose bodies have yet to come, and embodied those whose bodies just have.
	bodiless map[*entity]bool
	embodied []*entity

	// draft is set inside the function given to Confirm.
	draft *txDraft
	// unsent has the calls that leave when the frame commits.
	unsent []unsentCall
	// sent has the pending calls by number, and the latest that have ended, since a rollback may change their outcomes.
	sent    map[uint64]*Call
	goAlone bool

	// proposals has those that the last Update brought, and open those whose answers have not left.
	proposals, open []*Proposal
}

type unsentCall struct {
	tx   ledger.Tx
	call *Call
}

// Confirm runs f at once, and asks the room to confirm what it did as one transaction.
// That applies on every peer or on none, and only if all that f read is still so.
//
// Inside f, a game may write [Confirmed] components, spawn and despawn. What it spawns is
// scarce: only another Confirm can despawn it. Any other write, and any reliable message, fails with
// ErrInvalid. It may write what this peer holds, what is shared, and with their consent what
// others hold: see [Peer.Proposals].
//
// f sees its own writes. When it returns they are taken back, and they show again in the Update
// in which the call succeeds, with the usual events. If f fails, the call ends at once with its error.
// Otherwise the call has no timeout. It ends when its outcome is known.
func (p *Peer) Confirm(f func() error) *Call { return p.confirm("", f) }

// ConfirmAs is Confirm under an id of 1 to 64 bytes, for [Peer.Outcome] to look up.
// Of a player's calls with one id, only one can be confirmed.
func (p *Peer) ConfirmAs(id string, f func() error) *Call {
	if err := checkText("call id", id, ledger.MaxLabel); err != nil {
		return ended(err)
	}
	return p.confirm(id, f)
}

// Outcome asks what became of the call that this player made with [Peer.ConfirmAs], in this run
// or an earlier one with the same Config.Key. It succeeds if that was confirmed, and otherwise fails
// with ErrNotConfirmed. The room remembers each player's last 256 ids.
func (p *Peer) Outcome(id string) *Call {
	if err := errors.Join(p.usable(), checkText("call id", id, ledger.MaxLabel)); err != nil {
		return ended(err)
	}
	return p.queueConfirm(ledger.Tx{Label: id, Lookup: true})
}

func checkText(what, s string, limit int) error {
	if s == "" || len(s) > limit || !utf8.ValidString(s) {
		return fmt.Errorf("%s %.80q: %w: want 1 to %d bytes of UTF-8", what, s, ErrInvalid, limit)
	}
	return nil
}

func (p *Peer) confirm(label string, f func() error) *Call {
	tx, err := p.rehearse(f)
	if errors.Is(err, ErrNoEntity) {
		// To the loser of a race it is all one whether the winner's despawn has arrived yet.
		err = fmt.Errorf("%w: %w", ErrConflict, err)
	}
	if err != nil {
		return ended(fmt.Errorf("confirm: %w", err))
	}
	tx.Label = label
	return p.queueConfirm(tx)
}

func (p *Peer) queueConfirm(tx ledger.Tx) *Call {
	c, call := &p.confirmed, &Call{}
	c.unsent = append(c.unsent, unsentCall{tx, call})
	p.frame.onUndo(func() {
		c.unsent = slices.DeleteFunc(c.unsent, func(u unsentCall) bool { return u.call == call })
		call.done, call.err = true, fmt.Errorf("withdrawn: %w", p.frame.cause)
	})
	return call
}

// HasQuorum reports whether, as of the last Update, enough members could be reached to confirm.
func (p *Peer) HasQuorum() bool { return !p.confirmed.noQuorum }

// GoAlone has this peer's side go on confirming without its quorum, and not wait for Config.AloneAfter.
// If the side later meets one that outweighs it, all that it has confirmed since is rolled back.
// It does nothing if the side has a quorum, and keeps it for the next ten seconds.
func (p *Peer) GoAlone() { p.confirmed.goAlone = true }

// sendConfirms goes after the frame's commit, since a call may name what the frame has spawned.
func (p *Peer) sendConfirms(now time.Duration) {
	c := &p.confirmed
	p.releaseWrites(now)
	if c.goAlone {
		c.goAlone = false
		p.node.GoAlone(now)
	}
	for _, u := range c.unsent {
		seq, err := p.node.Confirm(now, u.tx)
		if err != nil {
			u.call.done, u.call.err = true, refusedCall(err)
			continue
		}
		if c.sent == nil {
			c.sent = map[uint64]*Call{}
		}
		c.sent[seq] = u.call
		delete(c.sent, seq-ledger.Window)
	}
	c.unsent = nil
	p.sendConsents(now)
}

func refusedCall(err error) error {
	if limit, ok := errors.AsType[confirm.LimitError](err); ok && limit.Passing {
		return fmt.Errorf("confirm: %w: %w", ErrBusy, err)
	}
	return fmt.Errorf("confirm: %w: %w", ErrTooLarge, err)
}

// refreshConfirmed goes before the world is refreshed, so that a transaction's writes and its outcome show in one Update.
func (p *Peer) refreshConfirmed(now time.Duration) {
	c := &p.confirmed
	p.refuseUnanswered(now)
	changes := p.node.TakeConfirmed(now, &c.view)
	c.index, c.noQuorum = changes.Index, !changes.HasQuorum
	p.world.again = append(p.world.again, changes.Entities...)
	p.entries = p.entries[:0]
	if changes.RolledBack {
		p.emit(Event{Kind: RolledBack})
	}
	for _, result := range changes.Results {
		if call := c.sent[result.Seq]; call != nil {
			call.done, call.err = true, outcomeError(result)
		}
	}
	p.showProposals(now, changes.Proposals)
}

func outcomeError(r confirm.Result) error {
	var kind error
	var why string
	switch r.Outcome {
	case ledger.Confirmed:
		return nil
	case ledger.Changed:
		kind, why = ErrConflict, "a value that it read has changed"
	case ledger.Gone:
		kind, why = fmt.Errorf("%w: %w", ErrConflict, ErrNoEntity), "one that it read or wrote is gone"
	case ledger.KeyTaken:
		kind, why = ErrConflict, "its key has been spawned"
	case ledger.LabelTaken:
		kind, why = ErrConflict, "its id has been used"
	case ledger.Invalid:
		kind, why = ErrDenied, "Config.Validate rejects one of its values"
	case ledger.TooLarge:
		kind, why = ErrTooLarge, fmt.Sprintf("with its consents it is at most %d KiB, and an entity has at most %d confirmed components and %d MiB",
			ledger.MaxTx>>10, ledger.MaxValues, ledger.MaxAccountSize>>20)
	case ledger.Full:
		kind, why = ErrBusy, fmt.Sprintf("a player may have %d MiB of confirmed state, and a room %d MiB; despawn or remove something",
			ledger.MaxShare>>20, ledger.MaxSize>>20)
	case ledger.NotFound:
		kind, why = ErrNotConfirmed, "no call with that id was"
	case ledger.NoQuorum:
		kind, why = ErrNoQuorum, "too few members can be reached, so it was not sent"
	case ledger.RolledBack:
		kind, why = ErrRolledBack, "its side had gone on without a quorum, and has met one that outweighs it"
	default:
		kind, why = ErrDenied, "it writes an entity without its holder's consent"
	}
	if r.Reason != "" {
		why = fmt.Sprintf("%s: %q", why, r.Reason)
	}
	return fmt.Errorf("confirm: %w: %s", kind, why)
}

// failConfirms ends the calls of a peer that has closed. A later run can ask after those that have ids.
func (p *Peer) failConfirms() {
	c := &p.confirmed
	for _, u := range c.unsent {
		u.call.done, u.call.err = true, fmt.Errorf("confirm: %w", ErrClosed)
	}
	for _, result := range p.node.TakeOutcomes() {
		if call := c.sent[result.Seq]; call != nil {
			call.done, call.err = true, outcomeError(result)
		}
	}
	for _, call := range c.sent {
		if !call.done {
			call.done, call.err = true, fmt.Errorf("confirm: %w: %w", ErrUnknownOutcome, ErrClosed)
		}
	}
	c.unsent, c.sent, c.proposals, c.open = nil, nil, nil, nil
}
