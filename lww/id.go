// Package lww is the replicated world: entity ids, transactions, and a store in
// which the result never depends on the order of arrival.
//
// A store applies each author's transactions in order, each after the ones that
// it names in [Tx.After]. Any two stores that have applied or merged the same
// transactions, and stand on the same [Lineage], show the same world.
package lww

import (
	"cmp"
	"fmt"
)

// Domain is the high 11 bits of an entity id: the member that minted it.
type Domain uint16

// The domains that no ordinary member gets.
const (
	AuthorityDomain Domain = 0
	PredictedDomain Domain = 2046
	ReservedDomain  Domain = 2047
)

const counterBits = 21

// MaxCounter is the last counter in a domain.
const MaxCounter = 1<<counterBits - 1

// Entity is an entity id as games see it: an 11-bit domain and a 21-bit
// counter. Counters start at 1, so the zero Entity is no entity.
type Entity uint32

// MakeEntity joins a domain and a counter.
func MakeEntity(d Domain, counter uint32) Entity {
	return Entity(d)<<counterBits | Entity(counter&MaxCounter)
}

// Domain returns the domain in which e was minted.
func (e Entity) Domain() Domain { return Domain(e >> counterBits) }

// Counter returns e's number within its domain.
func (e Entity) Counter() uint32 { return uint32(e) & MaxCounter }

func (e Entity) String() string { return fmt.Sprintf("%d:%d", e.Domain(), e.Counter()) }

// Player is a hash of a public key. It survives a restart with the same key.
type Player uint64

// Author is one run of a player, and the name of its log. A restarted player is
// a new author, so it never has to recall which sequence numbers it has used.
type Author uint64

// ID is an entity's full name. Rooms founded apart can hand out the same domain
// but not the same player, so a clash changes only what games are shown, and
// never a log or a store.
type ID struct {
	_      struct{} `cbor:",toarray"`
	Maker  Player
	Entity Entity
}

// Compare orders ids by entity, then by maker.
func (a ID) Compare(b ID) int {
	return cmp.Or(cmp.Compare(a.Entity, b.Entity), cmp.Compare(a.Maker, b.Maker))
}

// Stamp names one transaction.
type Stamp struct {
	_      struct{} `cbor:",toarray"`
	Author Author
	Seq    uint64
}

func (a Stamp) compare(b Stamp) int {
	return cmp.Or(cmp.Compare(a.Author, b.Author), cmp.Compare(a.Seq, b.Seq))
}
