package lww

import (
	"errors"
	"fmt"
	"unicode/utf8"
	"unique"

	"github.com/fxamacker/cbor/v2"

	"github.com/dunlin/dunlin/clock"
)

// The limits on what a transaction may hold.
const (
	// MaxValue is 256 KiB of data, and room for its CBOR header.
	MaxValue = 256<<10 + 16
	// MaxName bounds a component's name and an entity's kind, in bytes.
	MaxName = 64
	// MaxComponents bounds the components in one operation.
	MaxComponents = 256
	// MaxTick is over 500 years at 1,000 ticks a second, and far from overflow.
	MaxTick = 1 << 44
)

// Policy says who holds an entity's lease.
type Policy uint8

// The policies.
const (
	Pinned Policy = iota
	Proximity
	Request
	Shared
)

// Movable reports whether leases under p can change hands.
func (p Policy) Movable() bool { return p == Proximity || p == Request }

// Traits are fixed when an entity is spawned.
type Traits struct {
	_              struct{} `cbor:",toarray"`
	Policy         Policy
	DestroyOnLeave bool
	Kind           string
	// Born is the spawner's term at the time, which tells on which side of a
	// partition the entity was made.
	Born Term
}

// Component is a named CBOR value, as written at a tick.
type Component struct {
	_     struct{} `cbor:",toarray"`
	Name  string
	Value []byte
	Tick  clock.Tick
	// Streamed marks a component whose newer values travel outside transactions.
	Streamed bool
}

// OpKind says what an operation does.
type OpKind uint8

// The operations.
const (
	// Spawn makes an entity. Its maker may spawn a pinned entity again under a
	// higher counter, which is how a player who returns restates it.
	Spawn OpKind = iota + 1
	// Despawn ends an entity, and beats every write under the same lease.
	Despawn
	// Set writes components.
	Set
	// Remove deletes the components that it names.
	Remove
	// Grant closes the author's lease, and opens the next with the whole state.
	Grant
	// Seize opens a lease under a term of the author's, with the whole state.
	Seize
)

// Op is one operation on one entity.
type Op struct {
	_    struct{} `cbor:",toarray"`
	Kind OpKind
	ID   ID
	// Epoch is the lease under which the author acts; for Spawn and Seize, the one that it opens.
	Epoch      Epoch
	Components []Component
	// To is the next holder, for Grant and Seize.
	To Author
	// Traits is set for Spawn and Seize.
	Traits *Traits
}

// Tx is a transaction: operations that every peer applies together.
type Tx struct {
	// Stamp and Player come from the signed envelope, not from the body.
	Stamp  Stamp
	Player Player

	Tick clock.Tick
	// After names other authors' transactions that must be applied first, such
	// as the grant of a lease that this one uses.
	After []Stamp
	Ops   []Op
	// Notes are messages to the whole room. They share the log's order and
	// repair, and leave no state.
	Notes [][]byte
}

type txBody struct {
	_     struct{} `cbor:",toarray"`
	Tick  clock.Tick
	After []Stamp
	Ops   []Op
	Notes [][]byte
}

// MaxOps bounds the operations in a transaction.
const MaxOps = 1 << 16

var decoding, _ = cbor.DecOptions{MaxArrayElements: MaxOps, IndefLength: cbor.IndefLengthForbidden}.DecMode()

// EncodeBody returns the CBOR for all of tx but its stamp and player.
func (tx *Tx) EncodeBody() []byte {
	return encode(txBody{Tick: tx.Tick, After: tx.After, Ops: tx.Ops, Notes: tx.Notes})
}

func encode[T txBody | snapshotItem | []Entity](v T) []byte {
	b, err := cbor.Marshal(v)
	if err != nil {
		panic(err) // These types hold only numbers, strings and slices.
	}
	return b
}

// DecodeBody fills tx from CBOR, and checks it against the limits.
func (tx *Tx) DecodeBody(b []byte) error {
	var body txBody
	if err := decoding.Unmarshal(b, &body); err != nil {
		return fmt.Errorf("transaction: %w", err)
	}
	if !validTick(body.Tick) {
		return errors.New("transaction: tick out of range")
	}
	for i := range body.Ops {
		if err := body.Ops[i].Check(); err != nil {
			return fmt.Errorf("transaction: operation %d: %w", i, err)
		}
		for j := range body.Ops[i].Components {
			body.Ops[i].Components[j].shareName()
		}
	}
	tx.Tick, tx.After, tx.Ops, tx.Notes = body.Tick, body.After, body.Ops, body.Notes
	return nil
}

// shareName has all entities use one copy of a name. It takes less memory, and
// comparing two names then seldom has to read them.
func (c *Component) shareName() { c.Name = unique.Make(c.Name).Value() }

// Check returns why other peers would refuse op, or nil.
func (op *Op) Check() error {
	switch {
	case op.Kind < Spawn || op.Kind > Seize:
		return errors.New("unknown kind")
	case len(op.Components) > MaxComponents:
		return errors.New("too many components")
	case (op.Kind == Spawn || op.Kind == Seize) && !op.Traits.valid():
		return errors.New("bad traits")
	}
	for i := range op.Components {
		if c := &op.Components[i]; !c.valid() || len(c.Value) == 0 && op.Kind != Remove {
			return errors.New("bad component")
		}
	}
	return nil
}

func (t *Traits) valid() bool { return t != nil && t.Policy <= Shared && validName(t.Kind) }

// validName asks for UTF-8 because CBOR's decoder does, though its encoder does not.
func validName(name string) bool { return len(name) <= MaxName && utf8.ValidString(name) }

func (c *Component) valid() bool {
	return c.Name != "" && validName(c.Name) && len(c.Value) <= MaxValue && validTick(c.Tick)
}

func validTick(t clock.Tick) bool { return -MaxTick <= t && t <= MaxTick }

// opSize is the most that an operation takes apart from its components.
const opSize = 64 + MaxName

// Size returns a little more than the bytes that op takes when encoded.
func (op *Op) Size() int {
	size := opSize
	for i := range op.Components {
		size += op.Components[i].Size()
	}
	return size
}

// Size returns a little more than the bytes that c takes when encoded.
func (c *Component) Size() int { return 20 + len(c.Name) + len(c.Value) }
