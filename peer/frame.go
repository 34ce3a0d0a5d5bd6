package peer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/dunlin/dunlin/gossip"
	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/ownership"
)

// The limits on what a game writes.
const (
	// MaxValue bounds one component or message: 256 KiB of data, and its CBOR header.
	MaxValue = lww.MaxValue
	// maxEntitySize bounds an entity's components together, since a handoff carries them all.
	maxEntitySize = 2 << 20
	// maxComponents leaves some of an operation's for the protocol's own.
	maxComponents = lww.MaxComponents - 8
	// maxFrameSize leaves room in a transaction for entity ids to grow on the wire.
	maxFrameSize = gossip.MaxTransaction * 7 / 8
	// opSize is allowed for each entity that a frame writes, apart from its components.
	opSize = 112
)

// frame has what the game has done since its last commit, and can take back what an attempt did.
type frame struct {
	progress
	allowance node.Allowance

	// undo has the steps that take back the attempts in progress, of which there are attempts.
	undo     []undoStep
	attempts int
	// outermost is where the first of them began.
	outermost savepoint
	// cause is why an attempt is being undone, for those who asked to be called then.
	cause error
	// abandoned is why the attempts in progress were undone before they ended, or nil.
	abandoned error
	// atomic counts the calls of Atomically in progress.
	atomic int
	// reads is nil unless a group is in progress.
	reads *readSet
}

// progress is the part of a frame that only grows, so a copy of it is a point to go back to.
type progress struct {
	// touched has the entities to commit.
	touched []*entity
	// groups has those that have ended, and writes has the cells that the one in progress has written.
	groups []ownership.Group
	writes []cellRef
	// described is what this member is to say of itself, or nil.
	described *description
	// size is roughly that of the transaction so far, and added is what it adds to the world.
	size  int
	added lww.Usage
}

type savepoint struct {
	progress
	steps int
}

// undoStep puts an entity back as it was, or calls a function. The zero step marks the start of an attempt.
type undoStep struct {
	entity *entity
	was    entity
	call   func()
}

// touch lists an entity for the commit. Call it before changing the entity.
func (f *frame) touch(e *entity) {
	f.remember(e)
	if !e.touched {
		e.touched, f.touched = true, append(f.touched, e)
	}
}

// remember lets the attempt in progress, if there is one, put an entity back as it is now.
// The copy shares its values' bytes, so those must not be overwritten during an attempt.
func (f *frame) remember(e *entity) {
	if f.attempts > 0 && (len(f.undo) == 0 || f.undo[len(f.undo)-1].entity != e) {
		was := *e
		was.cells, was.kept = slices.Clone(e.cells), maps.Clone(e.kept)
		f.undo = append(f.undo, undoStep{entity: e, was: was})
	}
}

// onUndo has undo called if the attempt in progress fails. Outside one it does nothing.
func (f *frame) onUndo(undo func()) {
	if f.attempts > 0 {
		f.undo = append(f.undo, undoStep{call: undo})
	}
}

var errPanicked = fmt.Errorf("%w: the function panicked", ErrInvalid)

// try calls run, and undoes what it did to the frame and to w if it fails or panics.
func (f *frame) try(w *world, run func() error) (err error) {
	start := savepoint{f.progress, len(f.undo)}
	if f.attempts == 0 {
		f.outermost = start
	}
	f.attempts++
	f.undo = append(f.undo, undoStep{}) // So that remember copies even the entity that it copied last.
	defer func() {
		if f.abandoned != nil {
			err = cmp.Or(err, f.abandoned)
		} else if err != nil {
			f.rollBack(w, start, err)
		}
		f.attempts--
		if f.attempts == 0 {
			clear(f.undo)
			f.undo, f.abandoned, f.outermost = f.undo[:0], nil, savepoint{}
		}
	}()
	err = errPanicked // Unless run returns.
	return run()
}

// abandon undoes the attempts in progress, so that the rest of the frame can be committed from inside one.
func (f *frame) abandon(w *world, why error) {
	if f.attempts > 0 && f.abandoned == nil {
		f.rollBack(w, f.outermost, why)
		f.abandoned = why
	}
}

func (f *frame) rollBack(w *world, to savepoint, why error) {
	f.cause = why
	for _, step := range slices.Backward(f.undo[to.steps:]) {
		if step.call != nil {
			step.call()
		} else if step.entity != nil {
			w.restore(step.entity, &step.was)
		}
	}
	f.undo, f.progress, f.cause = slices.Delete(f.undo, to.steps, len(f.undo)), to.progress, nil
}

// spend accounts for a reliable write to an entity, or for a message if e is nil, or says why there is no room for it.
func (f *frame) spend(e *entity, size int) error {
	if e != nil && e.local {
		return nil
	}
	if e != nil && !e.touched {
		size += opSize
	}
	switch {
	case f.allowance.Busy:
		return fmt.Errorf("%w: this peer is committing faster than a room allows", ErrBusy)
	case f.size+size > maxFrameSize:
		return fmt.Errorf("%w: a frame's writes are at most %d bytes; call Commit and go on", ErrTooLarge, maxFrameSize)
	}
	f.size += size
	return nil
}

// grow accounts for what a write adds to the world, or says why there is no room for it.
func (f *frame) grow(entities, bytes int) error {
	added, spare := lww.Usage{Entities: f.added.Entities + entities, Bytes: f.added.Bytes + bytes}, f.allowance.Spare
	switch {
	case entities > 0 && added.Entities > spare.Entities:
		return fmt.Errorf("%w: a player may have %d entities and a room %d, counting those despawned in the last 30 s",
			ErrBusy, gossip.MaxEntities, gossip.MaxWorldEntities)
	case bytes > 0 && added.Bytes > spare.Bytes:
		return fmt.Errorf("%w: a player may add %d MiB to the world, and a room %d MiB; despawn or remove something",
			ErrBusy, gossip.MaxStored>>20, gossip.MaxWorld>>20)
	}
	f.added = added
	return nil
}

// restart begins the next frame.
func (f *frame) restart(allowance node.Allowance) {
	for _, e := range f.touched {
		e.touched = false
	}
	clear(f.touched)
	f.progress, f.allowance = progress{touched: f.touched[:0]}, allowance
}
