package peer

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dunlin/dunlin/internal/core/save"
	"github.com/dunlin/dunlin/internal/core/value"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/ownership"
)

// Migrate replaces each value of one component in a save with a value of another, which
// may have the same name. If a value is not an Old, or convert fails, the save is left as it was.
func Migrate[Old, New any](s *Saved, from Component[Old], to Component[New], convert func(Entity, Old) (New, error)) error {
	if !from.valid || !to.valid || to.local {
		return fmt.Errorf("migrate %s to %s: %w: want two components that are saved", label(from.name), label(to.name), ErrInvalid)
	}
	w := s.world
	keys := make(map[lww.Entity]lww.ID, len(w.Entities))
	for i := range w.Entities {
		keys[w.Shown(w.Entities[i].ID())] = w.Entities[i].ID()
	}
	keyOf := func(id lww.Entity) lww.ID { return cmp.Or(keys[id], lww.ID{Entity: id}) }

	migrated := slices.Clone(w.Entities)
	for i := range migrated {
		e := &migrated[i]
		at, has := findSaved(e.Components, from.name)
		if !has {
			continue
		}
		id, old := Entity(w.Shown(e.ID())), e.Components[at]
		encoded, err := convertValue(value.FromWire(old.Value, w.Shown), from, to, func(v Old) (New, error) { return convert(id, v) })
		if err != nil {
			return fmt.Errorf("migrate %s of entity %v: %w", label(from.name), id, err)
		}
		e.Components = withSaved(withoutSaved(e.Components, from.name), save.Component{
			Name: to.name, Value: value.ToWire(encoded, keyOf), Streamed: to.streamed, Confirmed: to.confirmed, Tick: old.Tick,
		})
	}
	w.Entities = migrated
	return nil
}

func convertValue[Old, New any](encoded []byte, from Component[Old], to Component[New], convert func(Old) (New, error)) ([]byte, error) {
	old, err := parse(encoded, from.name == ownership.Position, from.codec)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrWrongType, err)
	}
	v, err := convert(old)
	if err != nil || to.err != nil {
		return nil, cmp.Or(err, to.err)
	}
	encoded, err = encodeInto(&bytes.Buffer{}, v, to.name == ownership.Position, to.codec)
	if err != nil {
		return nil, err
	}
	if to.grid.Step != 0 {
		encoded = to.grid.Round(nil, encoded)
	}
	return bytes.Clone(encoded), checkReferences(encoded)
}

// Drop removes a component from every entity in the save.
func (s *Saved) Drop(component string) {
	for i := range s.world.Entities {
		e := &s.world.Entities[i]
		if _, has := findSaved(e.Components, component); has {
			e.Components = withoutSaved(e.Components, component)
		}
	}
}

func findSaved(components []save.Component, name string) (int, bool) {
	return slices.BinarySearchFunc(components, name, func(c save.Component, name string) int { return strings.Compare(c.Name, name) })
}

// withSaved returns a copy of some components with c among them, in place of any of its name.
func withSaved(components []save.Component, c save.Component) []save.Component {
	components = withoutSaved(components, c.Name)
	at, _ := findSaved(components, c.Name)
	return slices.Insert(components, at, c)
}

func withoutSaved(components []save.Component, names ...string) []save.Component {
	return slices.DeleteFunc(slices.Clone(components), func(c save.Component) bool { return slices.Contains(names, c.Name) })
}
