package peer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dunlin/dunlin/internal/core/confirm/ledger"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/ownership"
)

// txDraft records what the function given to Confirm does. The function works on the game's
// own world, inside an attempt that is always undone, so every way of reading works there.
type txDraft struct {
	// steps is where its part of the frame's undo list begins.
	steps int
	// writes has the confirmed values that it has written, in order, and keys its keyed spawns.
	writes []txWrite
	keys   map[*entity]string
	scans  []string
}

type txWrite struct {
	entity *entity
	value  ledger.Value
}

var (
	errRehearsed = errors.New("rehearsed")
	errOrdinary  = fmt.Errorf("%w: inside Confirm, only Confirmed components can be written, and others only on what it spawns", ErrInvalid)
)

// rehearse runs f, undoes it, and returns the transaction that would do the same.
func (p *Peer) rehearse(f func() error) (tx ledger.Tx, err error) {
	c, frame := &p.confirmed, &p.frame
	if c.draft != nil {
		return tx, fmt.Errorf("%w: it was called inside Confirm", ErrInvalid)
	}
	if err := p.usable(); err != nil {
		return tx, err
	}
	outer := frame.reads
	defer func() { c.draft, frame.reads = nil, outer }()
	err = frame.try(&p.world, func() error {
		c.draft = &txDraft{steps: len(frame.undo), keys: map[*entity]string{}}
		frame.reads = &readSet{has: map[cellRef]bool{}}
		if err := f(); err != nil || frame.abandoned != nil {
			return err
		}
		tx, err = p.transaction(c.draft)
		return cmp.Or(err, errRehearsed)
	})
	if errors.Is(err, errRehearsed) {
		return tx, nil
	}
	return tx, err
}

// spawned reports whether the function has spawned an entity.
func (d *txDraft) spawned(f *frame, e *entity) bool {
	if !e.unborn {
		return false
	}
	// The entity that is being spawned is near the end.
	for _, step := range slices.Backward(f.undo[d.steps:]) {
		if step.entity == e && step.was.dead {
			return true
		}
	}
	return false
}

// transaction says what the function has done, from the steps that would undo it.
func (p *Peer) transaction(d *txDraft) (ledger.Tx, error) {
	tx, steps := ledger.Tx{Seen: p.confirmed.index}, p.frame.undo[d.steps:]
	values := map[*entity][]ledger.Value{}
	for _, w := range d.writes {
		others := slices.DeleteFunc(values[w.entity], func(v ledger.Value) bool { return v.Name == w.value.Name })
		values[w.entity] = append(others, w.value)
	}
	born, calls := map[*entity]bool{}, 0
	for i := range steps {
		e, was := steps[i].entity, &steps[i].was
		if steps[i].call != nil {
			calls++
		}
		if _, listed := born[e]; listed || e == nil {
			continue
		}
		if err := checkDrafted(e, was); err != nil {
			return tx, fmt.Errorf("entity %v: %w", e.id, err)
		}
		born[e] = was.dead
		w := ledger.Write{Entity: e.key, Key: d.keys[e], Despawn: e.dead}
		if !e.dead {
			w.Values = values[e]
		}
		if born[e] {
			w.Birth = p.birthOf(e)
		} else {
			p.frame.read(e, "")
		}
		tx.Writes = append(tx.Writes, w)
	}
	// Each confirmed write has one such step. Any other takes back what no transaction can carry.
	if calls > len(d.writes) {
		return tx, fmt.Errorf("%w: inside Confirm, a game cannot send a message, make a call or change its scope", ErrInvalid)
	}
	if err := tx.CheckWrites(); err != nil {
		return tx, fmt.Errorf("%w: %w", ErrTooLarge, err)
	}
	reads := slices.DeleteFunc(p.frame.reads.cells, func(ref cellRef) bool { return born[ref.entity] })
	tx.Reads, tx.Scans = sample(&p.confirmed.view, reads, d.scans)
	return tx, nil
}

// checkDrafted says what has been done to an entity that no confirmed transaction can do, or returns nil.
func checkDrafted(e, was *entity) error {
	switch {
	case e.local || e.giveTo != was.giveTo || e.release != was.release || e.paused != was.paused:
		return fmt.Errorf("%w: inside Confirm, nothing can be local, handed over or paused", ErrInvalid)
	case was.dead && e.traits().DestroyOnLeave && e.policy != lww.Pinned:
		return fmt.Errorf("%w: a scarce entity cannot be DestroyOnLeave", ErrInvalid)
	}
	return nil
}

// sample returns what a view has for some cells, and for some components of every entity.
func sample(view *ledger.View, cells []cellRef, scanned []string) (reads []ledger.Read, scans []ledger.Sample) {
	places := map[*entity]int{}
	for _, ref := range cells {
		account := view.Account(ref.entity.key)
		at, listed := places[ref.entity]
		if !listed {
			at = len(reads)
			places[ref.entity] = at
			reads = append(reads, ledger.Read{Entity: ref.entity.key, Scarce: account.Scarce()})
		}
		if ref.name != "" && !ownership.Reserved(ref.name) && !slices.Contains(scanned, ref.name) {
			reads[at].Values = append(reads[at].Values, account.Sample(ref.name))
		}
	}
	for _, name := range scanned {
		scans = append(scans, view.Scan(name))
	}
	return reads, scans
}

func (p *Peer) birthOf(e *entity) *ledger.Birth {
	const cborTrue = 0xf5
	birth := &ledger.Birth{Traits: e.traits(), Components: append(p.stateOf(e), lww.Component{Name: ownership.Scarce, Value: []byte{cborTrue}})}
	birth.Traits.DestroyOnLeave = false
	slices.SortFunc(birth.Components, func(a, b lww.Component) int { return strings.Compare(a.Name, b.Name) })
	return birth
}

// confirmable returns an entity that a confirmed transaction may write. Whose consent that needs is found out later.
func (p *Peer) confirmable(id Entity) (*entity, error) {
	e := p.world.byID[id]
	switch {
	case p.confirmed.draft == nil:
		return nil, fmt.Errorf("entity %v: %w: a Confirmed component is written only inside Confirm", id, ErrInvalid)
	case e == nil:
		return nil, fmt.Errorf("entity %v: %w", id, ErrNoEntity)
	case e.local:
		return nil, fmt.Errorf("entity %v: %w: it is local", id, ErrInvalid)
	}
	return e, nil
}

// writeConfirmed changes a confirmed cell, inside Confirm. A nil value removes it.
func (p *Peer) writeConfirmed(e *entity, s spec, value []byte) error {
	if s.streamed || s.local {
		return fmt.Errorf("%w: a Confirmed component cannot be Streamed or LocalOnly", ErrInvalid)
	}
	if err := checkReferences(value); err != nil {
		return err
	}
	wired := bytes.Clone(p.toWire(value))
	if len(wired) > MaxValue {
		return fmt.Errorf("%w: %d bytes, and a value is at most 256 KiB", ErrTooLarge, len(wired))
	}
	if err := p.validate(s.name, wired); err != nil {
		return fmt.Errorf("%w: %w", ErrDenied, err)
	}
	d, written := p.confirmed.draft, len(p.confirmed.draft.writes)
	p.frame.remember(e)
	p.frame.onUndo(func() { d.writes = d.writes[:written] })
	d.writes = append(d.writes, txWrite{e, ledger.Value{Name: s.name, Data: wired}})
	e.derive(s.name, fromLedger, value, p.Tick())
	return nil
}

// checkOrdinary says why an ordinary write cannot be made because of confirmed state or a counter, or returns nil.
func (p *Peer) checkOrdinary(e *entity, s spec) error {
	if d := p.confirmed.draft; d != nil && (s.local || !d.spawned(&p.frame, e)) {
		return errOrdinary
	}
	if c := e.cell(s.name); c != nil && c.source != fromLease {
		return fmt.Errorf("%w: on this entity it is Confirmed, or a counter", ErrInvalid)
	}
	return nil
}

// despawnScarce is Despawn inside Confirm, or of an entity that only Confirm can despawn.
func (p *Peer) despawnScarce(id Entity) error {
	if p.confirmed.draft == nil {
		return fmt.Errorf("entity %v: %w: it is scarce, so it is despawned only inside Confirm", id, ErrDenied)
	}
	e, err := p.confirmable(id)
	if err == nil {
		p.frame.remember(e)
		p.world.remove(e)
	}
	return err
}

// endsByConfirm reports whether a despawn is confirmed state's to deal with.
func (p *Peer) endsByConfirm(id Entity) bool {
	e := p.world.byID[id]
	return p.confirmed.draft != nil || e != nil && !e.local && p.confirmed.view.Account(e.key).Scarce()
}

// scanning notes that the game is going through a component of every entity.
func (p *Peer) scanning(name string) {
	if d := p.confirmed.draft; d != nil && !slices.Contains(d.scans, name) {
		d.scans = append(d.scans, name)
	}
}

// Keyed makes a spawn happen once, whoever tries and however often. The key, of 1 to 256 bytes,
// stays taken after the entity has gone. It is for [Peer.Confirm], which fails with ErrConflict if the key is taken.
func Keyed(key string) SpawnOption {
	return spawnOption(func(b *blueprint) {
		b.values = append(b.values, func(p *Peer, id Entity) error { return p.claimKey(p.world.byID[id], key) })
	})
}

func (p *Peer) claimKey(e *entity, key string) error {
	d := p.confirmed.draft
	if err := checkText("key", key, ledger.MaxKey); err != nil {
		return err
	}
	if d == nil || d.keys[e] != "" {
		return fmt.Errorf("key %q: %w: a keyed spawn has one key, and is made inside Confirm", key, ErrInvalid)
	}
	if _, taken := p.confirmed.view.Keyed(key); taken {
		return fmt.Errorf("%w: key %q has been spawned", ErrConflict, key)
	}
	d.keys[e] = key
	return nil
}

// Keyed returns the entity that was spawned with a key, and reports whether one was. It may since have been despawned.
func (p *Peer) Keyed(key string) (Entity, bool) {
	id, ok := p.confirmed.view.Keyed(key)
	if !ok {
		return 0, false
	}
	return p.entityOf(id), true
}

// entityOf returns the id by which the game knows an entity, or would.
func (p *Peer) entityOf(key lww.ID) Entity {
	if e := p.world.byKey(key); e != nil {
		return e.id
	}
	name, _ := p.room.charter.Name(key)
	return Entity(name)
}
