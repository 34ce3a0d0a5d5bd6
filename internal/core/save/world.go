// Package save reads and writes saved worlds. docs/saves.md has the format.
package save

import (
	"errors"
	"fmt"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/gossip"
	"github.com/dunlin/dunlin/lww"
)

// A save takes whatever a joiner would: rooms that have merged can hold more than one room accepts.
const (
	maxEntities = 4 * gossip.MaxWorldEntities
	maxBytes    = 4 * gossip.MaxWorld
	maxTickRate = 1000
	// MaxTime leaves a room's clock as long again to run.
	MaxTime = 100 * 365 * 24 * time.Hour
)

// ErrTooLarge reports a world that is over the limits.
var ErrTooLarge = fmt.Errorf("a world has at most %d entities and %d MiB", maxEntities, maxBytes>>20)

// World is all that a save holds.
type World struct {
	// Version is that of the file that it was read from.
	Version int
	Header
	// Entities are in the order of [lww.ID.Compare].
	Entities []Entity
}

// Header is what a save says of the room. A version 1 file has none, so [Read] works out what it can.
type Header struct {
	// ID outlives rooms, and Generation counts the times that the world has been loaded.
	ID         uint64 `cbor:"1,keyasint"`
	Generation uint32 `cbor:"2,keyasint,omitempty"`
	Build      string `cbor:"3,keyasint,omitempty"`

	TickRate int           `cbor:"4,keyasint"`
	Tick     clock.Tick    `cbor:"5,keyasint,omitempty"`
	Time     time.Duration `cbor:"6,keyasint,omitempty"`

	// Domains has each one that the world has used, the most recent players' last.
	Domains []Domain `cbor:"7,keyasint,omitempty"`
	Renames []Rename `cbor:"8,keyasint,omitempty"`
	// Members were in the room when it was saved.
	Members []Member `cbor:"9,keyasint,omitempty"`
	// Keys are those of the keyed spawns that have happened, and Calls the confirmed calls that had ids, in order of player.
	Keys  []Key  `cbor:"10,keyasint,omitempty"`
	Calls []Call `cbor:"11,keyasint,omitempty"`
	// Runs lets a player who is still playing learn which of its calls the save includes.
	Runs []Run `cbor:"12,keyasint,omitempty"`
}

// Key is the key of a keyed spawn, and the entity that it made, which may be dead.
type Key struct {
	_      struct{} `cbor:",toarray"`
	Name   string
	Maker  lww.Player
	Entity lww.Entity
}

// Call is the id under which a player had a transaction confirmed.
type Call struct {
	_      struct{} `cbor:",toarray"`
	Player lww.Player
	ID     string
}

// Run has the answers to one process's latest calls, from call number Before+1 on.
type Run struct {
	_       struct{} `cbor:",toarray"`
	ID      lww.Author
	Before  uint64
	Answers []Answer
}

// Answer is what a call was told.
type Answer uint8

// The answers.
const (
	Unanswered Answer = iota
	Yes
	No
)

// Domain is one that ids have been minted in, up to the counter Minted. It is kept for Player, unless that is zero.
type Domain struct {
	_      struct{} `cbor:",toarray"`
	Player lww.Player
	Domain lww.Domain
	Minted uint32
}

// Rename says that games see what Player minted in Domain under the domain To.
type Rename struct {
	_          struct{} `cbor:",toarray"`
	Player     lww.Player
	Domain, To lww.Domain
}

// Member is a player that was in the room.
type Member struct {
	Player lww.Player `cbor:"1,keyasint"`
	Domain lww.Domain `cbor:"2,keyasint"`
	Name   string     `cbor:"3,keyasint,omitempty"`
}

// Entity is a saved entity. In a version 1 file its maker is zero, and so is that of every reference.
type Entity struct {
	Entity         lww.Entity  `cbor:"1,keyasint"`
	Policy         lww.Policy  `cbor:"2,keyasint,omitempty"`
	Kind           string      `cbor:"3,keyasint,omitempty"`
	DestroyOnLeave bool        `cbor:"4,keyasint,omitempty"`
	Components     []Component `cbor:"5,keyasint,omitempty"`
	Maker          lww.Player  `cbor:"6,keyasint,omitempty"`
}

// Component is a saved value, with its references as they are on the wire.
type Component struct {
	Name     string     `cbor:"1,keyasint"`
	Value    []byte     `cbor:"2,keyasint"`
	Streamed bool       `cbor:"3,keyasint,omitempty"`
	Tick     clock.Tick `cbor:"4,keyasint,omitempty"`
	// Confirmed means that it belongs to the ledger, and not to the entity's lease.
	Confirmed bool `cbor:"5,keyasint,omitempty"`
}

// ID returns the entity's full name.
func (e *Entity) ID() lww.ID { return lww.ID{Maker: e.Maker, Entity: e.Entity} }

// Traits returns what was fixed when it was spawned.
func (e *Entity) Traits() lww.Traits {
	return lww.Traits{Policy: e.Policy, Kind: e.Kind, DestroyOnLeave: e.DestroyOnLeave}
}

// Stored returns the component as a store has it.
func (c *Component) Stored() lww.Component {
	return lww.Component{Name: c.Name, Value: c.Value, Tick: c.Tick, Streamed: c.Streamed}
}

// Shown returns the id under which games see an entity.
func (h *Header) Shown(id lww.ID) lww.Entity {
	for _, r := range h.Renames {
		if r.Player == id.Maker && r.Domain == id.Entity.Domain() {
			return lww.MakeEntity(r.To, id.Entity.Counter())
		}
	}
	return id.Entity
}

// Check returns why a world could not be loaded, or nil. [Write] and [Read] both
// ask, so a save that succeeds can be read.
func (w *World) Check() error {
	if err := w.Header.check(); err != nil {
		return fmt.Errorf("header: %w", err)
	}
	size := 0
	for i := range w.Entities {
		e := &w.Entities[i]
		if e.Entity.Counter() == 0 || e.Entity.Domain() >= lww.PredictedDomain || i > 0 && e.ID().Compare(w.Entities[i-1].ID()) <= 0 {
			return fmt.Errorf("entity %v: its id is reserved, repeated or out of order", e.Entity)
		}
		bytes, err := e.check()
		if err != nil {
			return fmt.Errorf("entity %v: %w", e.Entity, err)
		}
		size += bytes
	}
	if len(w.Entities) > maxEntities || size > maxBytes {
		return ErrTooLarge
	}
	return nil
}

func (h *Header) check() error {
	if h.ID == 0 || h.TickRate < 0 || h.TickRate > maxTickRate || h.Tick < 0 || h.Tick > lww.MaxTick/2 || h.Time < 0 || h.Time > MaxTime {
		return errors.New("its world id, tick or time is out of range")
	}
	for _, d := range h.Domains {
		if d.Domain >= lww.PredictedDomain || d.Minted > lww.MaxCounter {
			return fmt.Errorf("domain %d, or its counter, is out of range", d.Domain)
		}
	}
	for _, r := range h.Renames {
		if max(r.Domain, r.To) >= lww.PredictedDomain {
			return fmt.Errorf("domain %d or %d is out of range", r.Domain, r.To)
		}
	}
	return nil
}

// check returns the bytes that an entity takes in a store, or why a store would not have it.
func (e *Entity) check() (size int, err error) {
	op := lww.Op{Kind: lww.Seize, Traits: new(e.Traits())}
	if err := op.Check(); err != nil {
		return 0, err
	}
	op.Components = make([]lww.Component, 1)
	for i := range e.Components {
		c := &e.Components[i]
		op.Components[0] = c.Stored()
		if op.Check() != nil || i > 0 && c.Name <= e.Components[i-1].Name {
			return 0, fmt.Errorf("component %.80q is malformed, too large, repeated or out of order", c.Name)
		}
		size += op.Components[0].Size()
	}
	return size, nil
}
