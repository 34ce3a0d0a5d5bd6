package peer

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/internal/core/save"
	"github.com/dunlin/dunlin/internal/core/value"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/ownership"
)

// Migrate replaces each value of one component in a save with a value of another, which
// may have the same name. If a value is not an Old, or convert fails, the save is left as it was.
// Maps have [MigrateMap], and counters [MigrateCounter].
func Migrate[Old, New any](s *Saved, from Component[Old], to Component[New], convert func(Entity, Old) (New, error)) error {
	if !from.valid || !to.valid || to.local {
		return fmt.Errorf("migrate %s to %s: %w: want two components that are saved", label(from.name), label(to.name), ErrInvalid)
	}
	shown, keyOf := s.world.Shown, s.keys()
	return s.migrate(label(from.name), func(id Entity, components []save.Component) ([]save.Component, error) {
		at, has := findSaved(components, from.name)
		if !has {
			return components, nil
		}
		old := components[at]
		encoded, err := convertValue(value.FromWire(old.Value, shown), from, to, func(v Old) (New, error) { return convert(id, v) })
		if err != nil {
			return nil, err
		}
		return withSaved(withoutSaved(components, from.name), save.Component{
			Name: to.name, Value: value.ToWire(encoded, keyOf), Streamed: to.streamed, Confirmed: to.confirmed, Tick: old.Tick,
		}), nil
	})
}

// MigrateMap is [Migrate] for each entry of a map, whose keys may change too. It fails if two keys become one.
func MigrateMap[OldKey, NewKey MapKey, Old, New any](s *Saved, from Map[OldKey, Old], to Map[NewKey, New], convert func(Entity, OldKey, Old) (NewKey, New, error)) error {
	if err := cmp.Or(checkMergedName(from.name, maxMapName), checkMergedName(to.name, maxMapName)); err != nil {
		return fmt.Errorf("migrate map %.80q to %.80q: %w", from.name, to.name, err)
	}
	shown, keyOf := s.world.Shown, s.keys()
	return s.migrateParts("map "+label(from.name), from.prefix(), to.prefix(), func(id Entity, entries []save.Component) error {
		taken := make(map[NewKey]bool, len(entries))
		for i := range entries {
			entry := &entries[i]
			oldKey, ok := from.key(entry.Name)
			if !ok {
				return fmt.Errorf("%w: a key is no %T", ErrWrongType, oldKey)
			}
			var key NewKey
			encoded, err := convertValue(value.FromWire(entry.Value, shown), Component[Old]{codec: from.codec}, Component[New]{codec: to.codec},
				func(old Old) (v New, err error) {
					key, v, err = convert(id, oldKey, old)
					return v, cmp.Or(err, to.checkKey(key))
				})
			if err == nil && taken[key] {
				err = fmt.Errorf("%w: another key has become %v too", ErrInvalid, key)
			}
			if err != nil {
				return fmt.Errorf("key %v: %w", oldKey, err)
			}
			taken[key], entry.Name, entry.Value = true, to.cellName(key), value.ToWire(encoded, keyOf)
		}
		return nil
	})
}

// MigrateCounter is [Migrate] for each total of a counter.
func MigrateCounter(s *Saved, from, to Counter, convert func(Entity, int64) (int64, error)) error {
	if err := cmp.Or(checkMergedName(from.name, maxCounterName), checkMergedName(to.name, maxCounterName)); err != nil {
		return fmt.Errorf("migrate counter %.80q to %.80q: %w", from.name, to.name, err)
	}
	return s.migrateParts("counter "+label(from.name), from.prefix(), to.prefix(), func(id Entity, shares []save.Component) error {
		var old int64
		for _, share := range shares {
			old += amountIn(share.Value)
		}
		total, err := convert(id, old)
		// It is spread evenly, since Config.Validate may bound a share.
		for i := range shares {
			share, amount := &shares[i], total/int64(len(shares)-i)
			total -= amount
			share.Name = to.prefix() + strings.TrimPrefix(share.Name, from.prefix())
			share.Value, _ = encodeInto(&bytes.Buffer{}, amount, false, nil) // Every int64 has an encoding.
		}
		return err
	})
}

// migrate gives each entity the components that change returns, unless it fails for any. change must not write to those that it is given.
func (s *Saved) migrate(what string, change func(Entity, []save.Component) ([]save.Component, error)) (err error) {
	migrated := slices.Clone(s.world.Entities)
	for i := range migrated {
		e := &migrated[i]
		id := Entity(s.world.Shown(e.ID()))
		e.Components, err = change(id, e.Components)
		if err != nil {
			return fmt.Errorf("migrate %s of entity %v: %w", what, id, err)
		}
	}
	s.world.Entities = migrated
	return nil
}

// migrateParts has a copy of each entity's cells with one prefix rewritten, to replace those with either prefix.
func (s *Saved) migrateParts(what, from, to string, rewrite func(Entity, []save.Component) error) error {
	return s.migrate(what, func(id Entity, components []save.Component) ([]save.Component, error) {
		parts := slices.Clone(withPrefix(components, func(c *save.Component) string { return c.Name }, from))
		if len(parts) == 0 {
			return components, nil
		}
		if err := rewrite(id, parts); err != nil {
			return nil, err
		}
		components = slices.DeleteFunc(slices.Clone(components), func(c save.Component) bool {
			return strings.HasPrefix(c.Name, from) || strings.HasPrefix(c.Name, to)
		})
		components = append(components, parts...)
		slices.SortStableFunc(components, func(a, b save.Component) int { return strings.Compare(a.Name, b.Name) })
		return components, nil
	})
}

// keys returns what gives the full name of an entity that the game knows by an id.
func (s *Saved) keys() func(lww.Entity) lww.ID {
	w := s.world
	keys := make(map[lww.Entity]lww.ID, len(w.Entities))
	for i := range w.Entities {
		keys[w.Shown(w.Entities[i].ID())] = w.Entities[i].ID()
	}
	return func(id lww.Entity) lww.ID { return cmp.Or(keys[id], lww.ID{Entity: id}) }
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

// Drop removes the component, counter or map of a name from every entity in the save.
func (s *Saved) Drop(name string) {
	named := func(c save.Component) bool { return node.GameName(c.Name) == name }
	for i := range s.world.Entities {
		if e := &s.world.Entities[i]; slices.ContainsFunc(e.Components, named) {
			e.Components = slices.DeleteFunc(slices.Clone(e.Components), named)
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
