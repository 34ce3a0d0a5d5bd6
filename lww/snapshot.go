package lww

import (
	"errors"
	"fmt"
	"io"

	"github.com/fxamacker/cbor/v2"

	"github.com/dunlin/dunlin/clock"
)

const (
	// A lease or a cell takes many times more memory than the fewest bytes that can encode it.
	leaseCost, cellCost = 320, 76
	// maxLeases bounds one entity's leases in a snapshot, as merging them is quadratic.
	maxLeases = 1024
)

// Snapshot is a copy of a store, or of some of its entities. Encoded, it is a
// CBOR sequence: the last id of each domain, and then one item for each lease.
type Snapshot struct {
	minted []Entity
	order  []ID
	leases map[ID][]*Lease

	// Cost is roughly the memory that it takes.
	Cost int
	// Invalid counts the values that were left out because the game does not allow them.
	Invalid int
	// Latest is the highest tick that a write to a shared entity would have to outbid.
	Latest clock.Tick
}

// lease returns an entity's lease of one term, or nil.
func (s *Snapshot) lease(id ID, t Term) *Lease {
	for _, l := range s.leases[id] {
		if l.Epoch.Term == t {
			return l
		}
	}
	return nil
}

type snapshotItem struct {
	_     struct{} `cbor:",toarray"`
	ID    ID
	Lease *Lease
}

var snapshotDecoding, _ = cbor.DecOptions{MaxArrayElements: MaxSharedCells, IndefLength: cbor.IndefLengthForbidden}.DecMode()

// Decoder reads a snapshot that arrives in pieces, which may be cut anywhere.
// Items are checked one at a time, so a bad one cannot cost much memory.
type Decoder struct {
	limit int
	valid func(name string, value []byte) bool

	snapshot Snapshot
	started  bool
	// partial is the start of an item that has not all come.
	partial []byte
}

// NewDecoder returns a Decoder that refuses a snapshot whose Cost is over limit, and leaves out the values that are not valid.
func NewDecoder(limit int, valid func(name string, value []byte) bool) *Decoder {
	return &Decoder{limit: limit, valid: valid, snapshot: Snapshot{leases: map[ID][]*Lease{}}}
}

// Feed takes the next piece.
func (d *Decoder) Feed(piece []byte) error {
	d.partial = append(d.partial, piece...)
	for len(d.partial) > 0 {
		rest, err := d.item(d.partial)
		if errors.Is(err, io.ErrUnexpectedEOF) {
			break
		}
		if err != nil {
			return fmt.Errorf("snapshot: %w", err)
		}
		d.partial = rest
	}
	if d.snapshot.Cost+len(d.partial) > d.limit {
		return fmt.Errorf("snapshot: over %d bytes decoded", d.limit)
	}
	return nil
}

// Finish returns the snapshot once all of it has been fed.
func (d *Decoder) Finish() (*Snapshot, error) {
	if !d.started || len(d.partial) > 0 {
		return nil, errors.New("snapshot: cut short")
	}
	return &d.snapshot, nil
}

func (d *Decoder) item(b []byte) (rest []byte, err error) {
	s := &d.snapshot
	if !d.started {
		rest, err = snapshotDecoding.UnmarshalFirst(b, &s.minted)
		d.started = err == nil
		return rest, err
	}
	var item snapshotItem
	rest, err = snapshotDecoding.UnmarshalFirst(b, &item)
	switch {
	case err != nil:
		return nil, err
	case !item.Lease.wellFormed():
		return nil, errors.New("bad lease")
	case len(s.leases[item.ID]) == maxLeases || s.Cost > d.limit:
		return nil, errors.New("too many leases or components")
	}
	l := item.Lease
	s.Cost += leaseCost + cellCost*len(l.Cells)
	l.keepCells(func(c *Cell) bool {
		if c.Component.Value != nil && !d.valid(c.Component.Name, c.Component.Value) {
			s.Invalid++
			return false
		}
		c.Component.shareName()
		if l.Traits.Policy == Shared && c.By != l.Grant {
			s.Latest = max(s.Latest, c.Component.Tick)
		}
		return true
	})
	s.Cost += l.size()
	if s.leases[item.ID] == nil {
		s.order = append(s.order, item.ID)
	}
	s.leases[item.ID] = append(s.leases[item.ID], l)
	return rest, nil
}

// DecodeSnapshot reads all of what [Store.Encode] made, as a [Decoder] would.
func DecodeSnapshot(b []byte, limit int, valid func(name string, value []byte) bool) (*Snapshot, error) {
	d := NewDecoder(limit, valid)
	if err := d.Feed(b); err != nil {
		return nil, err
	}
	return d.Finish()
}

// wellFormed reports whether some transactions could have made a lease.
func (l *Lease) wellFormed() bool {
	if l == nil || !l.Traits.valid() || !validTick(l.Since) || len(l.Cells) > l.capacity() || !l.portable() {
		return false
	}
	for i := range l.Cells {
		c := &l.Cells[i].Component
		if !c.valid() || c.Value != nil && len(c.Value) == 0 || i > 0 && l.Cells[i-1].Component.Name >= c.Name {
			return false
		}
	}
	return (l.Holder == 0) == (l.Traits.Policy == Shared)
}
