package peer

import (
	"bytes"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/internal/core/value"
	"github.com/dunlin/dunlin/lww"
)

const (
	// maxMapName leaves room in a cell's name for any integer key.
	maxMapName = 32
	// maxMerged bounds an entity's map entries and counter shares together. The store keeps
	// twice as many cells, because a deleted key leaves one and two sides of a split may each add some.
	maxMerged = 1<<16 + 1024
)

// MapKey is what a [Map] can have for keys.
type MapKey interface {
	~string | ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Map is a table on a shared entity that any member may write, such as a level's tiles. A write
// sends that one key, and for each key the last writer wins, across a split too. It needs no quorum.
//
// Events list the map's name when any key changes. Config.Validate sees each value under that name.
type Map[K MapKey, V any] struct {
	name  string
	codec *value.Codec[V]
}

// NewMap declares a map. Its name is 1 to 32 bytes. A string key has at most
// 62 bytes less the name's, and neither may have control characters.
func NewMap[K MapKey, V any](name string) Map[K, V] { return Map[K, V]{name, value.For[V]()} }

// Name returns the map's name, as events list it.
func (m Map[K, V]) Name() string { return m.name }

func (m Map[K, V]) prefix() string { return node.MapEntry + m.name + "\x00" }

// cellName puts an integer's length before its digits. That tells it from
// a string, and keeps the cells in the order of their keys.
func (m Map[K, V]) cellName(key K) string {
	if v := reflect.ValueOf(key); v.Kind() == reflect.String {
		return m.prefix() + v.String()
	}
	digits := fmt.Sprintf("%d", any(key))
	return m.prefix() + string(rune(len(digits))) + digits
}

// key is the inverse of cellName. It reports false for another map's cell, or a key that is no K.
func (m Map[K, V]) key(cell string) (key K, ok bool) {
	text, ok := strings.CutPrefix(cell, m.prefix())
	switch v, digits := reflect.ValueOf(&key).Elem(), text[min(1, len(text)):]; {
	case v.CanInt():
		n, _ := strconv.ParseInt(digits, 10, 64)
		v.SetInt(n)
	case v.CanUint():
		n, _ := strconv.ParseUint(digits, 10, 64)
		v.SetUint(n)
	default:
		v.SetString(text)
	}
	return key, ok && m.checkKey(key) == nil && m.cellName(key) == cell
}

func (m Map[K, V]) checkKey(key K) error {
	v, limit := reflect.ValueOf(key), lww.MaxName-len(m.prefix())
	if v.Kind() == reflect.String && (v.Len() > limit || !utf8.ValidString(v.String()) || strings.ContainsFunc(v.String(), unicode.IsControl)) {
		return fmt.Errorf("key %.80q: %w: want at most %d bytes with no control characters", v.String(), ErrInvalid, limit)
	}
	return nil
}

// Get returns a copy of a key's value. It reports false if there is none, or if it is not a V.
func (m Map[K, V]) Get(p *Peer, id Entity, key K) (v V, ok bool) {
	name := m.cellName(key)
	if c := p.look(id, name).cell(name); c != nil {
		return decode(c.value, false, m.codec)
	}
	return v, false
}

// Set writes one key. Like any write, it shows at once on this peer.
func (m Map[K, V]) Set(p *Peer, id Entity, key K, v V) error {
	encoded, err := encode(p, v, false, m.codec)
	if err != nil {
		return fmt.Errorf("map %.80q: %w", m.name, err)
	}
	return m.write(p, id, key, encoded)
}

// Delete removes a key, if the map has it.
func (m Map[K, V]) Delete(p *Peer, id Entity, key K) error { return m.write(p, id, key, nil) }

func (m Map[K, V]) write(p *Peer, id Entity, key K, encoded []byte) error {
	name := m.cellName(key)
	e, err := p.mergeable(id, m.name, maxMapName)
	if err == nil {
		err = m.checkKey(key)
	}
	if err == nil && (encoded != nil || e.cell(name) != nil) {
		err = p.write(e, spec{name: name}, encoded)
	}
	if err != nil {
		return fmt.Errorf("map %.80q: %w", m.name, err)
	}
	return nil
}

// All yields a map's keys and values, in an order that is the same on every peer. The game may write meanwhile.
func (m Map[K, V]) All(p *Peer, id Entity) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		e := p.look(id, "")
		if e == nil {
			return
		}
		for _, c := range slices.Clone(withPrefix(e.sorted(), (*cell).name, m.prefix())) {
			key, isKey := m.key(c.name())
			v, ok := m.Get(p, id, key)
			if isKey && ok && !yield(key, v) {
				return
			}
		}
	}
}

// Changes yields the keys that the last Update set or deleted for others. First values are among them.
func (m Map[K, V]) Changes(p *Peer, id Entity) iter.Seq[K] {
	return func(yield func(K) bool) {
		for _, ref := range p.entries {
			if ref.entity != p.world.byID[id] {
				continue
			}
			if key, ok := m.key(ref.name); ok && !yield(key) {
				return
			}
		}
	}
}

// mirrorMaps notes the entries in which an entity differs from a state that it is about to take.
func (p *Peer) mirrorMaps(e *entity, state []lww.Component) {
	last := ""
	note := func(entry string) {
		p.entries = append(p.entries, cellRef{e, entry})
		if name := node.GameName(entry); name != last && checkName(name) == nil {
			p.names, last = append(p.names, name), name
		}
	}
	had, has := withPrefix(e.sorted(), (*cell).name, node.MapEntry), withPrefix(state, componentName, node.MapEntry)
	for len(had) > 0 || len(has) > 0 {
		switch {
		case len(had) > 0 && len(has) > 0 && had[0].name() == has[0].Name:
			if !bytes.Equal(had[0].value, has[0].Value) && !e.keeps(&had[0]) {
				note(has[0].Name)
			}
			had, has = had[1:], has[1:]
		case len(has) == 0 || len(had) > 0 && had[0].name() < has[0].Name:
			if !e.keeps(&had[0]) {
				note(had[0].name())
			}
			had = had[1:]
		default:
			note(has[0].Name)
			has = has[1:]
		}
	}
}

// merged reports whether a cell is a map's entry or a counter's share. Those have a limit of their own.
func merged(cell string) bool { return node.GameName(cell) != cell }

// checkMerged says why an entity has no room for another entry or share, or returns nil.
func (e *entity) checkMerged(name string) error {
	if e.cell(name) == nil && len(e.cells) >= maxMerged {
		return fmt.Errorf("%w: an entity's maps have at most %d keys in all", ErrTooLarge, 1<<16)
	}
	return nil
}
