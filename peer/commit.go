package peer

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/internal/core/stream"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// Commit sends the frame's writes now, which the next Update would otherwise do.
// It fails if a lease that they need was lost since the last Update, as after a
// stall. Then none of them stand, and Voided events say which they were.
func (p *Peer) Commit() error {
	if err := p.usable(); err != nil {
		return err
	}
	if p.frame.attempts > 0 {
		return fmt.Errorf("commit: %w: it was called inside Atomically or a handler", ErrInvalid)
	}
	now := p.driver.Lock()
	defer p.driver.Unlock()
	return p.commit(now)
}

// draft is a frame in the node's terms. Its memory serves every commit.
type draft struct {
	edits  []node.Edit
	writes []node.Write
}

// commit hands the frame to the node, and brings the world into line with the receipt.
func (p *Peer) commit(now time.Duration) (err error) {
	if p.state == Connecting || p.leaving {
		return nil
	}
	if err := p.node.Err(); err != nil {
		return fmt.Errorf("commit: %w: %w", ErrClosed, err)
	}
	f, d := &p.frame, &p.draft
	edited := f.takeEdited()
	for _, e := range edited {
		d.edits = append(d.edits, p.editOf(e))
	}
	if p.provisional.yielding(p.room.merging) {
		p.voidPost(fmt.Errorf("%w: the loaded world is giving way to the live one", ErrNotHolder))
	}
	receipt := p.node.Commit(now, node.Frame{Tick: p.Tick(), Edits: d.edits, Groups: f.groups, Said: p.post.said})
	p.post.committed = receipt.Seq
	if receipt.Failed {
		err = fmt.Errorf("commit: entity %v: %w", edited[receipt.Lapsed[0]].id, ErrNotHolder)
		p.voidPost(err)
	}
	for i, e := range edited {
		if _, lapsed := slices.BinarySearch(receipt.Lapsed, i); lapsed || receipt.Failed {
			p.void(e)
		} else if !e.paused || e.dead {
			p.committed(e, &d.edits[i], receipt.Provisional)
		}
	}
	for i := 0; i < len(f.groups) && !receipt.Failed; i++ {
		p.provisional.noteGroup(&f.groups[i])
	}
	if me := f.described; me != nil {
		p.cfg.Name, p.cfg.Meta = me.Name, me.Meta
		p.node.Describe(now, me.Name, me.Meta)
	}
	clear(d.edits)
	clear(d.writes)
	d.edits, d.writes = d.edits[:0], d.writes[:0]
	f.restart(p.node.Allowance(now))
	p.sendConfirms(now)
	p.afterCommit(now)
	p.sendPost(now)
	return err
}

// takeEdited drops the touched entities that others will never hear of, and returns the rest.
func (f *frame) takeEdited() []*entity {
	f.touched = slices.DeleteFunc(f.touched, func(e *entity) bool {
		unheard := e.local || e.unborn && (e.dead || e.paused)
		if unheard {
			e.touched = false
		}
		return unheard
	})
	return f.touched
}

// editOf says what the frame did to an entity.
func (p *Peer) editOf(e *entity) node.Edit {
	edit := node.Edit{ID: e.key, Epoch: e.epoch, Shared: e.policy == lww.Shared, Despawn: e.dead}
	if e.dead || e.paused {
		return edit
	}
	edit.To = p.recipient(e)
	if e.unborn {
		edit.Spawn, edit.Provisional = new(e.traits()), p.provisional.on
	}
	if e.unborn || edit.To != 0 {
		edit.State = p.stateOf(e)
		return edit
	}
	d := &p.draft
	first := len(d.writes)
	for i := range e.sorted() {
		if c := &e.cells[i]; c.written {
			write := lww.Component{Name: c.name(), Value: p.toWire(c.value), Tick: c.tick, Streamed: c.streamed}
			style := stream.Style{Detailed: c.detailed, Grid: p.grids.at(c.grid)}
			d.writes = append(d.writes, node.Write{Component: write, Loose: c.streamed && !c.atomic && c.value != nil, Style: style})
		}
	}
	edit.Writes = d.writes[first:]
	return edit
}

// recipient returns the other member that an entity goes to with this commit, or zero.
func (p *Peer) recipient(e *entity) mesh.ID {
	to := e.giveTo
	if e.release {
		to = p.node.Supervisor(p.world.scopeOf(e))
	}
	if to == p.self {
		return 0
	}
	return to
}

// stateOf copies all of an entity that others may know.
func (p *Peer) stateOf(e *entity) []lww.Component {
	return e.state(func(c *cell) []byte { return bytes.Clone(p.toWire(c.value)) })
}

// committed notes that the node has taken an edit of an entity.
func (p *Peer) committed(e *entity, edit *node.Edit, provisional lww.Epoch) {
	if edit.Provisional {
		e.epoch = provisional
		p.provisional.note(e)
	}
	e.unborn = false
	e.clean()
	if to := edit.To; to != 0 {
		e.epoch.Counter++
		p.world.setHeld(e, false)
		p.emitLater(Event{Kind: Lost, Entity: e.id, Epoch: epochOf(e.epoch), Domain: p.domainOf(to, Nobody)})
	}
}

// void gives up an entity's uncommitted writes. The next Update puts back what the store has.
func (p *Peer) void(e *entity) {
	event := Event{Kind: Voided, Entity: e.id, Despawn: e.dead}
	for _, c := range e.cells {
		if c.written && gameSees(c.name()) && c.value != nil {
			event.Components = append(event.Components, c.name())
		} else if c.written && gameSees(c.name()) {
			event.Removed = append(event.Removed, c.name())
		}
	}
	p.post.voidAnswers(e.id)
	e.clean()
	if e.unborn {
		p.world.bury(e)
		p.emitLater(event, Event{Kind: Despawned, Entity: e.id})
		return
	}
	p.world.again = append(p.world.again, e.key)
	if event.Despawn || event.Components != nil || event.Removed != nil {
		p.emitLater(event)
	}
}
