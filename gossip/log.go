package gossip

import (
	"cmp"
	"time"

	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// head is where a log ends. It is all that a snapshot says of the log.
type head struct {
	identity mesh.Identity
	// position counts the transactions applied, chain hashes them, and notes counts their notes.
	position, chain, notes uint64
	// proof is that of the last of them.
	proof proof
}

func (h *head) stamp() lww.Stamp { return lww.Stamp{Author: h.identity.ID(), Seq: h.position} }

// log is what this peer has of one author's transactions.
type log struct {
	head
	author mesh.ID
	player lww.Player

	// recent has the last transactions applied, ending at position.
	recent []*entry
	// pending has those that wait for an earlier one, for another author's, or for their tick.
	pending      map[uint64]*entry
	pendingBytes int
	// promised is how far a snapshot that is on its way will take the log.
	promised uint64

	// change is the count of all logs' moves when this one last moved.
	change   uint64
	activeAt time.Duration
	// askedAt is when a gap was last asked for, and reportedAt when the host was last told of the log.
	askedAt, reportedAt time.Duration
	// askedTo is the last transaction that has been asked for, and askedOf the peer that was asked.
	askedTo uint64
	askedOf mesh.ID
	quota   quota
	// begunIn is the term that this peer followed when it first had any of the log.
	begunIn lww.Term
	// exposed is set once the author has been caught signing two versions.
	exposed bool
}

// entry is a transaction, and the bytes that prove it.
type entry struct {
	tx     lww.Tx
	signed []byte
	// size is what signed would be if it were not compressed. Quotas and limits go by it.
	size  int
	proof proof
	chain uint64
	at    time.Duration
	// fetched means that it had been asked for, and has come only once.
	fetched bool
}

// find returns a transaction that is kept, applied or not.
func (l *log) find(seq uint64) *entry {
	if seq > l.position {
		return l.pending[seq]
	}
	if back := l.position - seq; back < uint64(len(l.recent)) {
		return l.recent[len(l.recent)-1-int(back)]
	}
	return nil
}

// oldest returns the first transaction that can still be served.
func (l *log) oldest() uint64 { return l.position + 1 - uint64(len(l.recent)) }

// missing returns the first run of transactions, up to limit, that is neither here nor promised. first is past last if there is none.
func (l *log) missing(limit uint64) (first, last uint64) {
	first = max(l.position, l.promised) + 1
	for l.pending[first] != nil {
		first++
	}
	last = min(first, limit)
	for last < min(limit, first+maxAsked-1) && l.pending[last+1] == nil {
		last++
	}
	return first, last
}

// hash folds bytes into h by FNV-1a, which every machine computes alike.
func hash(h uint64, b []byte) uint64 {
	h = cmp.Or(h, 14695981039346656037)
	for _, c := range b {
		h = (h ^ uint64(c)) * 1099511628211
	}
	return h
}
