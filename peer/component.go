package peer

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/ownership"
)

// Raw is a value as encoded CBOR. A Component[Raw] reads and writes any component.
type Raw []byte

// Component is a typed name for one kind of value on entities. Values are CBOR,
// so T can be anything that github.com/fxamacker/cbor encodes, and peers store
// and relay components for which they have no type.
type Component[T any] struct {
	declaration
	// boxes holds *T, so that encoding and decoding allocate nothing.
	boxes *sync.Pool
}

// declaration is the part of a Component that does not depend on its type.
type declaration struct {
	spec
	step float64
	// valid is false for a bad name, and for the zero Component. Every write then fails.
	valid bool
}

// spec is how a component is replicated.
type spec struct {
	name                      string
	streamed, detailed, local bool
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
	// LocalOnly is never sent. It can be set on any entity, whoever holds it.
	LocalOnly ComponentOption = spec{local: true}
)

func (s spec) configure(d *declaration) {
	d.streamed, d.detailed, d.local = d.streamed || s.streamed, d.detailed || s.detailed, d.local || s.local
}

// Quantized rounds a float32, float64 or Vec to a multiple of step as it is
// written, so smaller changes send nothing. A power of two encodes best.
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
	return Component[T]{d, &sync.Pool{New: func() any { return new(T) }}}
}

// builtIn declares one of the protocol's own components, whose names no game can use.
func builtIn[T any](s spec) Component[T] {
	return Component[T]{declaration: declaration{spec: s, valid: true}}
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
func (c Component[T]) Get(p *Peer, id Entity) (T, bool) { return c.of(p.world.byID[id]) }

func (c Component[T]) of(e *entity) (v T, ok bool) {
	if cell := e.cell(c.name); cell != nil {
		return decode[T](cell.value, c.name == ownership.Position, c.boxes)
	}
	return v, false
}

// Written returns the writer's tick for the value that Get returns.
func (c Component[T]) Written(p *Peer, id Entity) (Tick, bool) {
	if cell := p.world.byID[id].cell(c.name); cell != nil {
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
	step := c.step
	if c.name == ownership.Position {
		step = p.cfg.PositionStep
	}
	value, err := encode(p, quantize(v, step), c.name == ownership.Position, c.boxes)
	if err == nil {
		err = p.write(e, c.spec, value)
	}
	if err != nil {
		return fmt.Errorf("component %s: %w", label(c.name), err)
	}
	return nil
}

// Remove deletes the component from an entity, if it has it.
func (c Component[T]) Remove(p *Peer, id Entity) error {
	e, err := c.target(p, id)
	if err != nil || e.cell(c.name) == nil {
		return err
	}
	return p.write(e, c.spec, nil)
}

func (c Component[T]) target(p *Peer, id Entity) (*entity, error) {
	if !c.valid {
		return nil, checkName(c.name)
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
func (c Component[T]) All(p *Peer) iter.Seq2[Entity, T] { return c.values(p.world.all) }

// Held is All for the entities that this peer should simulate.
func (c Component[T]) Held(p *Peer) iter.Seq2[Entity, T] { return c.values(p.world.awake) }

func (c Component[T]) values(entities iter.Seq[*entity]) iter.Seq2[Entity, T] {
	return func(yield func(Entity, T) bool) {
		for e := range entities {
			if v, ok := c.of(e); ok && !yield(e.id, v) {
				return
			}
		}
	}
}

// Changes yields the values that the last Update brought from others. First
// values are among them, for a late joiner as for anyone else.
func (c Component[T]) Changes(p *Peer) iter.Seq2[Entity, T] {
	return c.values(func(yield func(*entity) bool) {
		for i := range p.events {
			event := &p.events[i]
			if event.Kind != Voided && slices.Contains(event.Components, c.name) && !yield(p.world.byID[event.Entity]) {
				return
			}
		}
	})
}
