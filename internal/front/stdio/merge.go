package stdio

import (
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/dunlin/dunlin/internal/front/cborjson"
	"github.com/dunlin/dunlin/peer"
)

// This file has what merges on a shared entity: counters and maps.

func add(p *peer.Peer, e peer.Entity, r request) error {
	if r.Counters == nil {
		return r.missing("counters")
	}
	for _, name := range slices.Sorted(maps.Keys(r.Counters)) {
		if err := peer.NewCounter(name).Add(p, e, r.Counters[name]); err != nil {
			return err
		}
	}
	return nil
}

// entry is one key of a map: a string or an integer. With no value, the key is deleted or absent.
type entry struct {
	Key   json.RawMessage `json:"key"`
	Value json.RawMessage `json:"value,omitzero"`
}

// table is one map of one entity, as seen by keys of one type.
type table[K string | int64] struct {
	p       *peer.Peer
	entity  peer.Entity
	entries peer.Map[K, peer.Raw]
}

func tableOf[K string | int64](p *peer.Peer, e peer.Entity, name string) table[K] {
	return table[K]{p, e, peer.NewMap[K, peer.Raw](name)}
}

func (t table[K]) key(text json.RawMessage) (key K, err error) {
	if isAbsent(text) || json.Unmarshal(text, &key) != nil {
		return key, fmt.Errorf("a map's key is a string or a whole number, not %.40s", text)
	}
	return key, nil
}

func (t table[K]) put(x entry) error {
	key, err := t.key(x.Key)
	if err != nil {
		return err
	}
	if x.Value == nil {
		return t.entries.Delete(t.p, t.entity, key)
	}
	raw, err := cborjson.FromJSON(x.Value)
	if err != nil {
		return err
	}
	return t.entries.Set(t.p, t.entity, key, raw)
}

func (t table[K]) get(x entry) (entry, error) {
	key, err := t.key(x.Key)
	return t.entry(key), err
}

func (t table[K]) entry(key K) (x entry) {
	x.Key, _ = cborjson.Marshal(key) // Strings and integers always marshal.
	if raw, ok := t.entries.Get(t.p, t.entity, key); ok {
		x.Value = cborjson.ToJSON(raw)
	}
	return x
}

// list appends all of the entries, or only those that the last Update changed.
func (t table[K]) list(dst []entry, changed bool) []entry {
	keys := t.entries.Changes(t.p, t.entity)
	if !changed {
		keys = firsts(t.entries.All(t.p, t.entity))
	}
	for key := range keys {
		dst = append(dst, t.entry(key))
	}
	return dst
}

func firsts[K, V any](pairs iter.Seq2[K, V]) iter.Seq[K] {
	return func(yield func(K) bool) { pairs(func(key K, _ V) bool { return yield(key) }) }
}

// keyedTable is a table of either type.
type keyedTable interface {
	put(entry) error
	get(entry) (entry, error)
}

func tableFor(p *peer.Peer, e peer.Entity, name string, x entry) keyedTable {
	if len(x.Key) > 0 && x.Key[0] == '"' {
		return tableOf[string](p, e, name)
	}
	return tableOf[int64](p, e, name)
}

func listEntries(p *peer.Peer, e peer.Entity, name string, changed bool) []entry {
	return tableOf[string](p, e, name).list(tableOf[int64](p, e, name).list([]entry{}, changed), changed)
}

func put(p *peer.Peer, e peer.Entity, r request) error {
	if r.Entries == nil {
		return r.missing("entries")
	}
	for _, x := range r.Entries {
		if err := tableFor(p, e, r.Map, x).put(x); err != nil {
			return err
		}
	}
	return nil
}

// readEntries is the entries op: the keys that the request names, or else the whole map.
func readEntries(p *peer.Peer, r request) (fields, error) {
	if _, err := existing(p, r); err != nil {
		return fields{}, err
	}
	if r.Entries == nil {
		return fields{Entries: listEntries(p, *r.Entity, r.Map, false)}, nil
	}
	for i, x := range r.Entries {
		found, err := tableFor(p, *r.Entity, r.Map, x).get(x)
		if err != nil {
			return fields{}, err
		}
		r.Entries[i] = found
	}
	return fields{Entries: r.Entries}, nil
}

// mapsIn returns the entries that an event brings. Its names that are not components are maps.
func mapsIn(p *peer.Peer, e peer.Event) (byName map[string][]entry) {
	for _, name := range e.Components {
		if _, isComponent := peer.NewComponent[peer.Raw](name).Written(p, e.Entity); isComponent {
			continue
		}
		if byName == nil {
			byName = map[string][]entry{}
		}
		byName[name] = listEntries(p, e.Entity, name, e.Kind == peer.Changed)
	}
	return byName
}
