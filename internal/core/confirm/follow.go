package confirm

import (
	"maps"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// A gap in the log that lasts this long is not just a packet that was resent, so the entries are fetched.
	gapWait       = 200 * time.Millisecond
	fetchInterval = 700 * time.Millisecond
	// What the host or the leader has published is out of date after this long.
	bulletinLife = 3 * time.Second
	// A newcomer that has been told of a log waits this long for the host to offer it.
	hintLife      = 10 * time.Second
	maxEarlyBytes = 2 << 20
)

// sighting is how far another peer's log had got when it last said.
type sighting struct {
	peer  mesh.ID
	head  hash
	index uint64
	at    time.Duration
}

func (s sighting) fresh(now time.Duration) bool { return s.peer != 0 && now-s.at < bulletinLife }

// leadership is one term of one committee's leader.
type leadership struct {
	head   hash
	leader mesh.ID
	term   uint64
}

// follower is what a peer knows of the log from bulletins.
type follower struct {
	// host is the host's log, and member that of the last member of the committee to publish.
	host, member sighting
	leadership   leadership
	ledAt        time.Duration
	// hintedUntil is set while a neighbour's word that there is a log holds.
	hintedUntil time.Duration

	// early has the entries that came before their turn.
	early      map[uint64]entry
	earlyBytes int
	// fetchAt is when to ask for what follows the index stuck.
	stuck   uint64
	fetchAt time.Duration
}

func (f *follower) ledBy(now time.Duration, l leadership) {
	if l.head != f.leadership.head || l.term >= f.leadership.term || now-f.ledAt > bulletinLife {
		f.leadership, f.ledAt = l, now
	}
}

func (f *follower) stash(e entry) {
	if _, has := f.early[e.Index]; has || f.earlyBytes > maxEarlyBytes {
		return
	}
	if f.early == nil {
		f.early = map[uint64]entry{}
	}
	f.early[e.Index] = e
	f.earlyBytes += e.size()
}

// discard drops the early entries up to an index.
func (f *follower) discard(through uint64) {
	maps.DeleteFunc(f.early, func(index uint64, e entry) bool {
		if index <= through {
			f.earlyBytes -= e.size()
		}
		return index <= through
	})
}

// Heeds reports whether a peer's word on the log counts here, and so whether its bulletins are worth passing on.
// While the host leads, nobody else's does, or one member of the committee could make entries up.
func (r *Replica) Heeds(now time.Duration, id mesh.ID) bool {
	if id == r.room.Host() || r.log.next != nil && r.log.next.has(id) {
		return true
	}
	l, led := r.leader(now)
	hostLeads := led && l.leader == r.room.Host() && now-r.follower.ledAt < leaderSilence && r.log.next == nil
	return r.log.trusts(id) && !hostLeads
}

// Bulletin takes what another replica has published. An error means that it was malformed.
func (r *Replica) Bulletin(now time.Duration, from mesh.ID, msg []byte) error {
	b, err := decode[bulletin](msg)
	if err != nil || !r.Heeds(now, from) {
		return err
	}
	f, seen := &r.follower, sighting{from, b.Head, b.Index, now}
	current := r.Begun() && b.Head == r.log.head() || r.log.next != nil && b.Head == r.log.next.hash
	if from == r.room.Host() {
		f.host = seen
		if b.Head == (hash{}) {
			r.reports.asked = true
			r.report(now)
		}
	} else {
		f.member = seen
	}
	if current {
		if b.Term != 0 {
			f.ledBy(now, leadership{b.Head, from, b.Term})
		}
		for _, e := range b.Entries {
			f.stash(e)
		}
		r.catchUp(now)
	}
	r.settle(now)
	return nil
}

// catchUp applies the early entries whose turn has come.
func (r *Replica) catchUp(now time.Duration) {
	f := &r.follower
	for {
		next := r.log.at.Index + 1
		e, ok := f.early[next]
		if !ok || !r.apply(now, e) {
			f.discard(next)
			return
		}
	}
}

// Hint takes a neighbour's word that the room has a log.
func (r *Replica) Hint(now time.Duration) {
	if !r.Begun() && r.follower.hintedUntil == 0 {
		r.follower.hintedUntil = now + hintLife
	}
}

// Arriving reports whether this peer has no log, and expects to be given one.
func (r *Replica) Arriving(now time.Duration) bool {
	return !r.Begun() && (now < r.follower.hintedUntil || r.download != nil)
}

// source returns the peer to fetch from, or zero if none is known to have more.
func (r *Replica) source(now time.Duration) mesh.ID {
	f := &r.follower
	for _, s := range []sighting{f.member, f.host} {
		if s.fresh(now) && s.head == r.log.head() && s.index > r.log.at.Index && r.room.Reachable(s.peer) {
			return s.peer
		}
	}
	for _, s := range []sighting{f.host, f.member} {
		if s.fresh(now) && s.head != (hash{}) && r.log.chain.find(s.head) < 0 && r.room.Reachable(s.peer) {
			return s.peer
		}
	}
	if r.Arriving(now) && !r.hosts() {
		return r.room.Host()
	}
	return 0
}

func (r *Replica) tendFollower(now time.Duration) {
	f, from := &r.follower, r.source(now)
	if len(f.early) > 0 {
		r.catchUp(now) // Raft may have filled the gap.
	}
	switch {
	case from == 0 && !r.Begun():
	case from == 0 || r.download != nil || f.stuck != r.log.at.Index:
		f.stuck, f.fetchAt = r.log.at.Index, now+gapWait
	case now >= f.fetchAt:
		r.fetch(now, from)
	}
}

// fetch asks a peer for what it has beyond this one's log.
func (r *Replica) fetch(now time.Duration, from mesh.ID) {
	r.follower.stuck, r.follower.fetchAt = r.log.at.Index, now+fetchInterval
	r.send(now, from, encode(wire.LogFetch, fetch{Head: r.log.head(), Index: r.log.at.Index, ChainOnly: !r.Heeds(now, from)}))
}

func (r *Replica) onFetch(now time.Duration, from mesh.ID, f fetch) error {
	if !r.upload.allows(now, from) || !r.Begun() && r.Arriving(now) {
		return nil
	}
	if !r.Begun() {
		r.upload.charge(now, from, 0)
		r.send(now, from, encode(wire.LogEntries, bulletin{}))
		return nil
	}
	msg := encode(wire.LogChain, offer{Chain: r.log.chain, Index: r.log.at.Index})
	if entries, ok := r.log.after(f.Head, f.Index); ok && !f.ChainOnly {
		msg = encode(wire.LogEntries, bulletin{Head: f.Head, Index: r.log.at.Index, Entries: firstRun(entries)})
	}
	r.upload.charge(now, from, len(msg))
	r.send(now, from, msg)
	return nil
}

func (r *Replica) onEntries(now time.Duration, from mesh.ID, b bulletin) error {
	if from == r.room.Host() && b.Head == (hash{}) {
		r.follower.hintedUntil = min(r.follower.hintedUntil, now) // The host knows of no log, so the neighbour was wrong.
	}
	if !r.Heeds(now, from) || !r.Begun() || b.Head != r.log.head() {
		return nil
	}
	before := r.log.at.Index
	for _, e := range b.Entries {
		r.apply(now, e)
	}
	r.catchUp(now)
	if before < r.log.at.Index && r.log.at.Index < b.Index {
		r.fetch(now, from)
	}
	return nil
}
