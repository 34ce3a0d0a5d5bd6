package peer

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/dunlin/dunlin/gossip"
	"github.com/dunlin/dunlin/lww"
)

// The limits on what a game writes.
const (
	// MaxValue bounds one component or message: 256 KiB of data, and its CBOR header.
	MaxValue = lww.MaxValue
	// maxEntitySize bounds an entity's components together, since a handoff carries them all.
	maxEntitySize = 2 << 20
	// maxFrameSize leaves room in a transaction for entity ids to grow on the wire.
	maxFrameSize = gossip.MaxTransaction * 7 / 8
	// opSize is allowed for each entity that a frame writes, apart from its components.
	opSize = 112
)

// frame has the writes that have not been committed.
type frame struct {
	touched []*entity
	notes   [][]byte
	// size is roughly that of the transaction so far.
	size int
	// busy means that this peer's quota was used up when the frame began.
	busy bool
	// stored is how many of the world's bytes this peer was charged for then.
	stored int

	// undo has the entities as they were before the attempts in progress wrote them.
	undo     []before
	attempts int
	// atomic counts the calls of Atomically in progress.
	atomic int

	// undone has the events from a commit that failed.
	undone []Event
}

type before struct {
	entity *entity
	was    entity
}

// touch lists an entity in the frame. Call it before changing the entity.
func (p *Peer) touch(e *entity) {
	f := &p.frame
	if last := len(f.undo) - 1; f.attempts > 0 && (last < 0 || f.undo[last].entity != e) {
		was := *e
		was.cells = slices.Clone(e.cells)
		for i := range was.cells {
			was.cells[i].value = bytes.Clone(was.cells[i].value)
		}
		f.undo = append(f.undo, before{e, was})
	}
	if !e.touched {
		e.touched, f.touched = true, append(f.touched, e)
	}
}

// spend accounts for a reliable write, or says why there is no room for it.
func (p *Peer) spend(e *entity, size int) error {
	f := &p.frame
	if e != nil && e.local {
		return nil
	}
	if e != nil && !e.touched {
		size += opSize
	}
	switch {
	case f.busy:
		return fmt.Errorf("%w: this peer is committing faster than a room allows", ErrBusy)
	case f.size+size > maxFrameSize:
		return fmt.Errorf("%w: a frame's writes are at most %d bytes; call Commit and go on", ErrTooLarge, maxFrameSize)
	}
	f.size += size
	return nil
}

// spendWhole accounts for sending all of an entity's state.
func (p *Peer) spendWhole(e *entity) error {
	size := 0
	for _, c := range p.stateOf(e) {
		size += c.Size()
	}
	return p.spend(e, size)
}

// Atomically runs f, and puts all its writes into the frame's transaction, those
// to streamed components too. If f fails they are undone, its reliable messages
// and requests are withdrawn, and its error is returned.
func (p *Peer) Atomically(f func() error) error {
	p.frame.atomic++
	defer func() { p.frame.atomic-- }()
	return p.attempt(f)
}

// attempt runs f, and undoes its writes if it fails.
func (p *Peer) attempt(run func() error) error {
	f := &p.frame
	mark, notes, size, calls := len(f.undo), len(f.notes), f.size, len(p.post.outgoing)
	f.attempts++
	f.undo = append(f.undo, before{}) // So that touch saves even the entity that it saved last.
	defer func() {
		if f.attempts--; f.attempts == 0 {
			clear(f.undo)
			f.undo = f.undo[:0]
		}
	}()
	err := run()
	if err == nil {
		return nil
	}
	for _, b := range slices.Backward(f.undo[mark:]) {
		if e := b.entity; e != nil {
			if !e.dead {
				p.world.remove(e)
			}
			if *e, e.touched = b.was, true; !b.was.dead {
				p.world.add(e)
			}
		}
	}
	f.undo, f.notes, f.size = f.undo[:mark], f.notes[:notes], size
	p.withdrawCalls(calls, err)
	return err
}

// Commit sends the frame's writes now, which the next Update would otherwise do.
// It fails if a lease that they need was lost since the last Update, as after a
// stall. Then none of them stand, and Voided events say which they were.
func (p *Peer) Commit() error {
	if err := p.usable(); err != nil {
		return err
	}
	if p.frame.attempts > 0 {
		return fmt.Errorf("commit: %w: it was called inside Atomically", ErrInvalid)
	}
	now := p.driver.Lock()
	defer p.driver.Unlock()
	return p.commit(now)
}
