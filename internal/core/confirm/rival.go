package confirm

import (
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/mesh"
)

// The room follows its host's log, and the host takes a member's if that has the better proof.

const (
	// A committee that another side has forked from has this long to prove its quorum.
	challengeWait = 5 * time.Second
	// The host takes a log from outside its committee only if no member of that offers it for this long.
	outsiderWait = 3 * time.Second
	maxRivals    = 64
)

// rivals has the logs that are on offer, by their heads.
type rivals map[hash]span

type span struct{ first, last time.Duration }

// see notes that a log is on offer, and returns since when it has been.
func (all *rivals) see(now time.Duration, head hash) time.Duration {
	if *all == nil || len(*all) >= maxRivals {
		*all = rivals{}
	}
	s, known := (*all)[head]
	if !known || now-s.last > challengeWait {
		s.first = now
	}
	s.last = now
	(*all)[head] = s
	return s.first
}

// pressing reports whether a log has come on offer so lately that it is still being weighed.
func (all rivals) pressing(now time.Duration) bool {
	for _, s := range all {
		if now-s.last < bulletinLife && now-s.first < 2*challengeWait {
			return true
		}
	}
	return false
}

func (r *Replica) onOffer(now time.Duration, from mesh.ID, o offer) error {
	if !o.Chain.seal() {
		return wire.ErrMalformed
	}
	if r.download == nil && r.reports.answered(from, r.Heeds(now, from)) && r.yields(now, from, o) {
		r.download = &download{from: from, head: o.Chain.head().hash, at: r.log.at}
		r.askForPart(now)
	}
	return nil
}

// yields reports whether this peer should take another's log in place of its own.
func (r *Replica) yields(now time.Duration, from mesh.ID, o offer) bool {
	fromHost := from == r.room.Host()
	verdict := r.log.chain.judge(o.Chain, r.room.ID(), r.cfg.Keys)
	switch {
	case verdict == level:
		return r.Heeds(now, from) && o.Index > r.log.at.Index
	case verdict == ties:
		return fromHost
	case verdict == loses || !fromHost && !r.hosts():
		return false
	}
	since := r.rivals.see(now, o.Chain.head().hash)
	if verdict == forks && !r.concedes(now, from, o.Chain, since) {
		return false
	}
	// A chain proves who keeps a log, and not what is in it.
	return fromHost || o.Chain.head().has(from) || now-since >= outsiderWait
}

// concedes reports whether this peer gives up its committee for a fork from it. A committee that
// still has its quorum proves so by handing the log on, and then its log beats the fork everywhere.
func (r *Replica) concedes(now time.Duration, from mesh.ID, c chain, since time.Duration) bool {
	sitting, _, theirs := r.log.chain.part(c)
	f := theirs[0].Fork
	loyal := func(id mesh.ID) bool { return id != from && id != f.Founder && r.room.Reachable(id) }
	if majority(sitting.ids, loyal) && now-max(since, r.quorum.heldAt) < challengeWait {
		r.challenge(now)
		return false
	}
	if sitting.missed(f, r.self, r.claim()) {
		r.fork(now, r.claim())
		return false
	}
	return true
}

// claim returns how much of the log callers may have been told yes for, on the strength of this peer's having it.
// A leader knows which of its entries it has committed, and a follower does not.
func (r *Replica) claim() position {
	if r.voter != nil && r.voter.leads() {
		return r.log.at
	}
	return r.reach()
}

// reach returns the end of this peer's log, committed or not.
func (r *Replica) reach() position {
	if r.voter != nil && r.log.next == nil && r.voter.last().compare(r.log.at) > 0 {
		return r.voter.last()
	}
	return r.log.at
}

// stillYields reports whether a log that has been downloaded is the one that was offered, and still the better.
func (r *Replica) stillYields(d *download, l *log) bool {
	if l.chain.find(d.head) < 0 {
		return false
	}
	switch r.log.chain.judge(l.chain, r.room.ID(), r.cfg.Keys) {
	case level:
		return l.at.Index > r.log.at.Index
	case ties:
		return d.from == r.room.Host()
	case forks:
		sitting, _, theirs := r.log.chain.part(l.chain)
		return d.at == r.log.at && !sitting.missed(theirs[0].Fork, r.self, r.claim())
	case loses:
		return false
	default:
		return true
	}
}

// adopt takes another peer's log in place of this one's.
func (r *Replica) adopt(now time.Duration, l *log) {
	old := r.log
	r.log = l
	r.rolledBack = r.rolledBack || old.loses(l)
	r.calls.revise(l.ledger, r.self)
	if old.head() == l.head() {
		r.catchUp(now)
	} else {
		r.changeLog(now)
	}
}

// changeLog follows a committee that did not come as the next entry of the log.
func (r *Replica) changeLog(now time.Duration) {
	r.follower.discard(maxIndex)
	r.takeSeat(now)
	if r.hosts() {
		r.publish(now, r.log.head(), nil)
	}
}
