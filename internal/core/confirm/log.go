package confirm

import (
	"bytes"
	"cmp"
	"compress/flate"
	"fmt"
	"io"

	"github.com/dunlin/dunlin/internal/core/confirm/ledger"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// A log keeps this much of its past for peers that have missed some. One further behind gets the whole ledger.
	keptEntries = 2048
	keptBytes   = 4 << 20
	// maxRun is the size at which a run of entries is cut, to go in another message.
	maxRun = 128 << 10
	// maxIndex is far beyond any real index, and far from overflow.
	maxIndex = 1 << 60
	// firstTerm is the raft term in which every committee begins.
	firstTerm = 1
)

// entry is one step of the log: a batch that a committee has committed, or the next committee taking over.
type entry struct {
	_           struct{} `cbor:",toarray"`
	Term, Index uint64
	// Batch is empty in the entry with which a leader opens its term.
	Batch     []byte
	Committee *committee
}

func (e *entry) size() int {
	const header, committeeSize = 32, 640
	if e.Committee != nil {
		return committeeSize
	}
	return header + len(e.Batch)
}

// batch is what a leader proposes.
type batch struct {
	_      struct{} `cbor:",toarray"`
	Orders []ledger.Order
	Forget []lww.ID
	// Successors, if set, are the next committee. Whatever this one commits afterwards is void.
	Successors []mesh.Identity
}

// log is the committed history: the ledger that it has led to, the committees that kept it, and its last entries.
type log struct {
	ledger *ledger.Ledger
	chain  chain
	// at is the last entry applied.
	at position
	// next is set from when the committee has named its successor until a majority has signed for it.
	next *committee

	// recent ends with the last entry applied, and never reaches back past a fork.
	recent      []entry
	recentBytes int
}

// head names the committee that keeps the log.
func (l *log) head() hash {
	if len(l.chain) == 0 {
		return hash{}
	}
	return l.chain.head().hash
}

// trusts reports whether a peer is on the committee.
func (l *log) trusts(id mesh.ID) bool { return len(l.chain) > 0 && l.chain.head().has(id) }

// apply takes an entry if it is the next one, and reports whether it did.
func (l *log) apply(e entry, keys Keys) bool {
	if e.Index != l.at.Index+1 || (e.Committee != nil) != (l.next != nil) {
		return false
	}
	if c := e.Committee; c != nil {
		if !c.seal() || c.hash != l.next.hash || !l.chain.head().handedTo(c, keys) {
			return false
		}
		l.begin(c)
	} else {
		l.at = position{Term: e.Term, Index: e.Index}
		l.next = l.run(e)
	}
	l.remember(e)
	return true
}

// run applies a batch to the ledger, and returns the successor that it names, if any.
func (l *log) run(e entry) *committee {
	b, err := decode[batch](e.Batch)
	if err != nil {
		return nil // It is empty, or every peer finds it malformed.
	}
	for i := range b.Orders {
		l.ledger.Apply(e.Index, &b.Orders[i])
	}
	l.ledger.Forget(b.Forget)
	if b.Successors == nil {
		return nil
	}
	next := &committee{Previous: l.head(), Index: e.Index + 1, Members: b.Successors}
	if !next.seal() {
		return nil
	}
	return next
}

func (l *log) begin(c *committee) {
	l.chain = l.chain.extend(c)
	l.at = position{Term: firstTerm, Index: c.Index}
	l.next = nil
}

// found hands the log to a committee that has nobody's leave: the room's first, or with f a fork.
// A fork takes the tail, which the founder has and does not know to be committed, since the
// leader may have committed it and told its callers before it was lost.
func (l *log) found(room uint64, members []mesh.Identity, f *fork, tail []entry) {
	index := l.at.Index
	for _, e := range tail {
		if l.next == nil {
			l.next = l.run(e)
			index = e.Index
		}
	}
	c := &committee{Previous: l.head(), Room: room, Index: index + 1, Members: members, Fork: f}
	c.seal()
	l.begin(c)
	l.recent, l.recentBytes = nil, 0
}

func (l *log) remember(e entry) {
	l.recent = append(l.recent, e)
	l.recentBytes += e.size()
	for len(l.recent) > keptEntries || l.recentBytes > keptBytes {
		l.recentBytes -= l.recent[0].size()
		l.recent[0] = entry{}
		l.recent = l.recent[1:]
	}
}

// after returns the entries that a peer lacks, whose log ends at an index under
// some committee. It reports false if they are not kept, or if that log is not a part of this one.
func (l *log) after(head hash, index uint64) ([]entry, bool) {
	i := l.chain.find(head)
	if i < 0 || l.chain[i+1:].forked() || index > l.at.Index || l.at.Index-index > uint64(len(l.recent)) {
		return nil, false
	}
	return l.recent[uint64(len(l.recent))-(l.at.Index-index):], true
}

// firstRun returns as many of the entries as go in one message.
func firstRun(entries []entry) []entry {
	size := 0
	for i := range entries {
		size += entries[i].size()
		if i > 0 && size > maxRun {
			return entries[:i]
		}
	}
	return entries
}

// loses reports whether taking another log in place of this one undoes anything that was confirmed.
func (l *log) loses(to *log) bool {
	shared, mine, theirs := l.chain.part(to.chain)
	switch {
	case shared == nil:
		return l.ledger.Confirmed() > 0
	case len(mine) > 0:
		return mine[0].Fork == nil || l.ledger.Confirmed() > mine[0].Fork.Confirmed
	case len(theirs) > 0 && theirs[0].Fork != nil:
		return l.at.compare(theirs[0].Fork.Base) > 0 && l.ledger.Confirmed() > theirs[0].Fork.Confirmed
	}
	return false
}

// image is a log with its past compacted into the ledger.
type image struct {
	_      struct{} `cbor:",toarray"`
	Chain  chain
	At     position
	Next   *committee
	Ledger ledger.Snapshot
}

// encode deflates the image, since accounts repeat each other and the host sends it to every newcomer.
func (l *log) encode() []byte {
	var packed bytes.Buffer
	w, err := flate.NewWriter(&packed, flate.BestSpeed)
	must(err)
	_, err = w.Write(marshal(image{Chain: l.chain, At: l.at, Next: l.next, Ledger: l.ledger.Snapshot()}))
	must(cmp.Or(err, w.Close()))
	return packed.Bytes()
}

func decodeLog(packed []byte, valid ledger.Validator) (*log, error) {
	b, err := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(packed)), maxImage))
	if err != nil {
		return nil, wire.ErrMalformed
	}
	im, err := decode[image](b)
	if err != nil || !im.Chain.seal() || im.At.Index < im.Chain.head().Index || im.At.Index >= maxIndex {
		return nil, wire.ErrMalformed
	}
	if c := im.Next; c != nil && (!c.seal() || c.Previous != im.Chain.head().hash || c.Index != im.At.Index+1) {
		return nil, wire.ErrMalformed
	}
	restored, err := ledger.Restore(im.Ledger, valid)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", wire.ErrMalformed, err)
	}
	return &log{ledger: restored, chain: im.Chain, at: im.At, next: im.Next}, nil
}
