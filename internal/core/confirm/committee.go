package confirm

import (
	"cmp"
	"crypto/sha256"
	"slices"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/mesh"
)

// maxMembers is the size of the committee in a room of five or more. It outlasts any two crashes.
const maxMembers = 5

// hash names a committee, and through it all those before. The zero hash is that of a peer with no log.
type hash [16]byte

// position is a place in one committee's raft log.
type position struct {
	_           struct{} `cbor:",toarray"`
	Term, Index uint64
}

// compare orders logs as raft does in an election: the later has all that the earlier knows to be committed.
func (a position) compare(b position) int {
	return cmp.Or(cmp.Compare(a.Term, b.Term), cmp.Compare(a.Index, b.Index))
}

// committee is one raft group. Its members never change: it hands the log on to another committee instead.
type committee struct {
	_        struct{} `cbor:",toarray"`
	Previous hash
	Room     uint64
	// Index is its own place in the log. Its entries follow.
	Index uint64
	// Members are in the order in which they stand for election.
	Members []mesh.Identity
	// Fork is set if it took the log without the last committee's leave.
	Fork *fork
	// Endorsements are otherwise the proof of that leave. They are no part of the hash.
	Endorsements []endorsement

	hash hash
	ids  []mesh.ID
}

// fork records where a side that had no quorum went on alone.
type fork struct {
	_       struct{} `cbor:",toarray"`
	Founder mesh.ID
	// Base is how much of the last committee's log the founder took, committed or not.
	Base position
	// Sure is how much of that must not be lost, because callers may have been told yes.
	Sure position
	// Confirmed counts the transactions that the founder knew a quorum to have confirmed.
	Confirmed uint64
}

// endorsement is a member's signature of its committee's successor.
type endorsement struct {
	_         struct{} `cbor:",toarray"`
	Member    mesh.ID
	Signature []byte
}

// seal works out the fields that do not travel, and reports whether the committee is well formed.
func (c *committee) seal() bool {
	if c == nil {
		return false
	}
	bare := *c
	bare.Endorsements = nil
	sum := sha256.Sum256(encode(wire.Handover, bare))
	c.hash = hash(sum[:])
	c.ids = nil
	for i := range c.Members {
		id := c.Members[i].ID()
		if c.has(id) {
			return false
		}
		c.ids = append(c.ids, id)
	}
	return len(c.ids) > 0 && len(c.ids) <= maxMembers && len(c.Endorsements) <= maxMembers && c.Index > 0 && c.Index < maxIndex
}

func (c *committee) has(id mesh.ID) bool { return slices.Contains(c.ids, id) }

// majority reports whether more than half of ids are such that is holds.
func majority(ids []mesh.ID, is func(mesh.ID) bool) bool { return 2*count(ids, is) > len(ids) }

func count(ids []mesh.ID, is func(mesh.ID) bool) (n int) {
	for _, id := range ids {
		if is(id) {
			n++
		}
	}
	return n
}

// statement is what the last committee's members sign.
func (c *committee) statement() []byte { return wire.Start(wire.Handover).Raw(c.hash[:]) }

// endorses reports whether e is the signature of next by one of c's members.
func (c *committee) endorses(next *committee, e endorsement, keys Keys) bool {
	i := slices.Index(c.ids, e.Member)
	return i >= 0 && keys.Verify(&c.Members[i], append(next.statement(), e.Signature...))
}

// handedTo reports whether a majority of c has signed next as its successor.
func (c *committee) handedTo(next *committee, keys Keys) bool {
	return next.Previous == c.hash && majority(c.ids, func(id mesh.ID) bool {
		i := slices.IndexFunc(next.Endorsements, func(e endorsement) bool { return e.Member == id })
		return i >= 0 && c.endorses(next, next.Endorsements[i], keys)
	})
}

// missed reports whether f, a fork from c, may lack a confirmed entry that one of c's members has.
// Nobody else's word counts, or anyone could overthrow a fork by claiming to have more.
func (c *committee) missed(f *fork, member mesh.ID, has position) bool {
	// Each member of a pair has all that it confirmed.
	whole := len(c.ids) <= 2 && c.has(f.Founder)
	return !whole && c.has(member) && has.compare(f.Base) > 0
}

// choose returns the committee that a room should have: its host, then the sitting
// members, then the nearest others. It has five, three, two or one, since a fourth
// member would outlast no more crashes than three do. fit says who can serve.
func choose(room Room, sitting []mesh.ID, fit func(mesh.ID) bool) (chosen []mesh.ID) {
	add := func(ids ...mesh.ID) {
		for _, id := range ids {
			if len(chosen) < maxMembers && !slices.Contains(chosen, id) && fit(id) {
				chosen = append(chosen, id)
			}
		}
	}
	if room.Reachable(room.Host()) {
		add(room.Host())
	}
	add(sitting...)
	if len(chosen) < maxMembers {
		add(slices.SortedFunc(slices.Values(room.Members()), func(a, b mesh.ID) int {
			return cmp.Or(cmp.Compare(room.Distance(a), room.Distance(b)), cmp.Compare(a, b))
		})...)
	}
	if len(chosen) == 4 {
		return chosen[:3]
	}
	return chosen
}

// identities returns the identities of those of ids that have one.
func identities(keys Keys, ids []mesh.ID) (members []mesh.Identity) {
	for _, id := range ids {
		if identity, ok := keys.Identity(id); ok {
			members = append(members, identity)
		}
	}
	return members
}
