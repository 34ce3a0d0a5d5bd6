package peer

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dunlin/dunlin/internal/core/stream"
	"github.com/dunlin/dunlin/internal/core/value"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/ownership"
)

// Raw is a value as encoded CBOR. A Component[Raw] reads and writes any component.
type Raw []byte

// Component is a typed name for one kind of value on entities. Values are CBOR,
// so peers store and relay components for which they have no type.
//
// A value arrives as it was written, or Set refuses it and says why. As with
// encoding/json, unexported fields beside exported ones are left out.
type Component[T any] struct {
	declaration
	codec *value.Codec[T]
}

// declaration is the part of a Component that does not depend on its type.
type declaration struct {
	spec
	step float64
	// err is why the values cannot be rounded to step.
	err error
	// valid is false for a bad name, and for the zero Component. Every write then fails.
	valid bool
}

// spec is how a component is replicated.
type spec struct {
	name                      string
	streamed, detailed, local bool
	confirmed                 bool
	grid                      stream.Grid
}

// ComponentOption says how a component is replicated. With none, every write
// arrives, as part of its frame's transaction.
type ComponentOption interface{ configure(*declaration) }

var (
	// Streamed is for what changes every frame. Only the newest value is sent, at
	// Config.StreamRate, and is not resent; a value that stops changing arrives exactly.
	Streamed ComponentOption = spec{streamed: true}
	// Physics is Streamed, and only to the peers in the entity's own scope. Those in the scopes around it do without.
	Physics ComponentOption = spec{streamed: true, detailed: true}
	// LocalOnly is never sent. It can be set on any entity, whoever holds it. Plain data
	// is copied. Any other value, such as a pointer to a sprite, is kept as it is.
	LocalOnly ComponentOption = spec{local: true}
)

func (s spec) configure(d *declaration) {
	d.streamed, d.detailed, d.local = d.streamed || s.streamed, d.detailed || s.detailed, d.local || s.local
	d.confirmed = d.confirmed || s.confirmed
}

// Quantized rounds every float in a value to a multiple of step as it is written, so smaller
// changes send nothing, and a streamed value travels as small differences. The value may be a float,
// or an array, slice, map or struct with floats in it. For any other type, Set fails.
func Quantized(step float64) ComponentOption { return quantum(step) }

type quantum float64

func (q quantum) configure(d *declaration) { d.step = float64(q) }

// NewComponent declares a component. The name, of 1 to 64 bytes with no control
// characters, is all that identifies it to other peers.
func NewComponent[T any](name string, opts ...ComponentOption) Component[T] {
	d := declaration{spec: spec{name: name}, valid: checkName(name) == nil}
	for _, opt := range opts {
		opt.configure(&d)
	}
	if d.step != 0 {
		d.grid, d.err = gridOf[T](d.step)
	}
	return Component[T]{d, value.For[T]()}
}

// builtIn declares one of the protocol's own components, whose names no game can use.
func builtIn[T any](s spec) Component[T] {
	return Component[T]{declaration: declaration{spec: s, valid: true}, codec: value.For[T]()}
}

func checkName(name string) error {
	if name == "" || len(name) > lww.MaxName || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("name %.80q: %w: want 1 to %d bytes with no control characters", name, ErrInvalid, lww.MaxName)
	}
	return nil
}

// Name returns the component's name, as events list it.
func (c Component[T]) Name() string { return c.name }

// With gives a new entity this component.
func (c Component[T]) With(v T) SpawnOption {
	return spawnOption(func(b *blueprint) {
		b.values = append(b.values, func(p *Peer, e Entity) error { return c.Set(p, e, v) })
	})
}

// Get returns a copy of an entity's value. It reports false if there is none, or if it is not a T.
func (c Component[T]) Get(p *Peer, id Entity) (T, bool) { return c.of(p.look(id, c.name)) }

// Lookup is Get with a reason: ErrNoEntity, ErrAbsent or ErrWrongType.
func (c Component[T]) Lookup(p *Peer, id Entity) (v T, err error) {
	e := p.look(id, c.name)
	if e == nil {
		return v, fmt.Errorf("entity %v: %w", id, ErrNoEntity)
	}
	cell := c.cellOf(e)
	if cell == nil {
		return v, fmt.Errorf("entity %v: %w: %s", id, ErrAbsent, label(c.name))
	}
	v, err = c.read(e, cell)
	if err != nil {
		return v, fmt.Errorf("entity %v: component %s: %w: %w", id, label(c.name), ErrWrongType, err)
	}
	return v, nil
}

// Last is Get for an entity that the last Update reported as Despawned. It
// returns the value that the game could last read, a LocalOnly one too.
func (c Component[T]) Last(p *Peer, id Entity) (T, bool) { return c.of(p.world.buried[id]) }

func (c Component[T]) of(e *entity) (v T, ok bool) {
	if cell := c.cellOf(e); cell != nil {
		v, err := c.read(e, cell)
		return v, err == nil
	}
	return v, false
}

func (c Component[T]) read(e *entity, cell *cell) (T, error) {
	if cell.local {
		if kept, isKept := e.kept[c.name]; isKept {
			v, ok := kept.(T)
			if !ok && kept != nil {
				return v, fmt.Errorf("it is a %T", kept)
			}
			return v, nil
		}
	}
	return parse(cell.value, c.name == ownership.Position, c.codec)
}

// Written returns the writer's tick for the value that Get returns.
func (c Component[T]) Written(p *Peer, id Entity) (Tick, bool) {
	if cell := p.look(id, c.name).cell(c.name); cell != nil {
		return cell.tick, true
	}
	return 0, false
}

// Set writes a value. It shows at once on this peer. It fails, and changes
// nothing, unless this peer holds the entity or the entity is shared.
func (c Component[T]) Set(p *Peer, id Entity, v T) error {
	e, err := c.target(p, id)
	if err != nil {
		return err
	}
	if err := c.set(p, e, v); err != nil {
		return fmt.Errorf("component %s: %w", label(c.name), err)
	}
	return nil
}

func (c Component[T]) set(p *Peer, e *entity, v T) error {
	s, position := c.spec, c.name == ownership.Position
	switch {
	case c.err != nil:
		return c.err
	case c.local && c.step == 0 && !c.codec.Data():
		return p.keep(e, s, v)
	case position:
		s.grid.Step = p.cfg.PositionStep
	}
	encoded, err := encode(p, v, position, c.codec)
	if err != nil {
		return err
	}
	if s.grid.Step != 0 {
		p.rounded = s.grid.Round(p.rounded[:0], encoded)
		encoded = p.rounded
	}
	return p.write(e, s, encoded)
}

// Remove deletes the component from an entity, if it has it.
func (c Component[T]) Remove(p *Peer, id Entity) error {
	e, err := c.target(p, id)
	p.frame.read(e, c.name) // Whether there is anything to remove depends on it.
	if err != nil || e.cell(c.name) == nil {
		return err
	}
	return p.write(e, c.spec, nil)
}

func (c Component[T]) target(p *Peer, id Entity) (*entity, error) {
	if !c.valid {
		return nil, checkName(c.name)
	}
	if c.confirmed {
		return p.confirmable(id)
	}
	if e := p.world.byID[id]; c.local && e != nil {
		return e, nil
	}
	return p.writable(id)
}

func label(name string) string {
	if name == ownership.Position {
		return "position"
	}
	return fmt.Sprintf("%q", name)
}

// All yields the entities that have the component, in id order, whatever their
// scope. The game may write, spawn and despawn meanwhile.
func (c Component[T]) All(p *Peer) iter.Seq2[Entity, T] { return c.values(p, p.world.all) }

// Held is All for the entities that this peer should simulate.
func (c Component[T]) Held(p *Peer) iter.Seq2[Entity, T] { return c.values(p, p.world.awake) }

func (c Component[T]) values(p *Peer, entities iter.Seq[*entity]) iter.Seq2[Entity, T] {
	return func(yield func(Entity, T) bool) {
		p.scanning(c.name)
		for e := range entities {
			v, ok := c.of(e)
			if !ok {
				continue
			}
			p.frame.read(e, c.name)
			if !yield(e.id, v) {
				return
			}
		}
	}
}

// Changes yields the values that the last Update brought from others, on the entities that
// still exist. First values are among them, for a late joiner as for anyone else. Of a component
// that is not streamed it yields every write, in order, unless the Update had a Skipped event.
func (c Component[T]) Changes(p *Peer) iter.Seq2[Entity, T] {
	return func(yield func(Entity, T) bool) {
		for _, w := range p.history.writes {
			if w.name != c.name || w.value == nil || c.confirmed {
				continue
			}
			e := p.world.byKey(w.entity)
			v, ok := decode(w.value, c.name == ownership.Position, c.codec)
			if ok && e != nil && e.detail != ownership.Unseen && !yield(e.id, v) {
				return
			}
		}
		for i := range p.events {
			event := &p.events[i]
			if !event.bringsValues() || !slices.Contains(event.Components, c.name) {
				continue
			}
			e := p.world.byID[event.Entity]
			if v, ok := c.of(e); ok && !p.history.covers(e, c.name) && !yield(e.id, v) {
				return
			}
		}
	}
}
