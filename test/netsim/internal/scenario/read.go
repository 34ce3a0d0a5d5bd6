package scenario

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// MaxFileSize is the most bytes that a scenario may have.
const MaxFileSize = 1 << 20

// maxValues stops a file whose aliases multiply.
const maxValues = 500_000

// Origin is where a set of keys stood in a file. Keys left out have no line.
type Origin struct {
	line  int
	lines map[string]int
}

func (o *Origin) origin() *Origin { return o }

func (o *Origin) has(key string) bool { return o.lines[key] > 0 }

// Error is bad input, and where it is.
type Error struct {
	File string
	Line int // 0 if it is the whole file's fault
	Key  string
	Err  error
}

func (e *Error) Error() string {
	where := e.File
	if e.Line > 0 {
		where += ":" + strconv.Itoa(e.Line)
	}
	if e.Key != "" {
		where += ": " + e.Key
	}
	return where + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// Parse reads a scenario in YAML or JSON, and checks each value by itself.
// [Scenario.Check] then checks the whole.
func Parse(file string, data []byte) (*Scenario, error) {
	s := Default()
	s.File, s.Name = file, strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	if err := read(file, data, &s); err != nil {
		return nil, err
	}
	if !s.has("warmup") && s.Warmup >= s.Duration {
		s.Warmup = s.Duration / 2
	}
	return &s, nil
}

// ParseEvent reads one event, which needs no time, for a room of so many peers.
func ParseEvent(text string, peers int) (Event, error) {
	var e Event
	if err := read("event", []byte(text), &e); err != nil {
		return e, err
	}
	return e, (&Scenario{File: "event"}).checkEvent(&e, peers)
}

func read[T Scenario | Event](file string, data []byte, into *T) error {
	root, err := document(file, data)
	if err != nil {
		return err
	}
	return (&reader{file: file}).value(root, reflect.ValueOf(into).Elem(), field{})
}

type reader struct {
	file   string
	values int
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

func (r *reader) fail(n *yaml.Node, key string, err error) error {
	if err == nil {
		return nil
	}
	return &Error{File: r.file, Line: n.Line, Key: key, Err: err}
}

func (r *reader) value(n *yaml.Node, v reflect.Value, f field) error {
	if r.values++; r.values > maxValues {
		return r.fail(n, f.key, errors.New("its aliases expand to too many values"))
	}
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if isNull(n) {
		if kind := v.Kind(); kind == reflect.Struct || kind == reflect.Slice || v.Type() == reflect.TypeFor[string]() {
			return nil // a section with all of its lines commented out
		}
		return r.fail(n, f.key, errors.New("has no value; give it one, or leave the key out"))
	}
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	switch target := v.Addr().Interface().(type) {
	case *Expectations:
		return r.expectations(n, target)
	case *Selection:
		return r.selection(n, target, f)
	case *Network:
		if n.Kind == yaml.ScalarNode {
			v = reflect.ValueOf(&target.Profile).Elem()
		}
	}
	_, hasNotation := v.Addr().Interface().(parser)
	switch {
	case v.Kind() == reflect.Struct && !hasNotation:
		return r.keys(n, v, f)
	case v.Kind() == reflect.Slice:
		return r.list(n, v, f)
	case n.Kind != yaml.ScalarNode:
		return r.fail(n, f.key, errors.New("needs a single value"))
	}
	return r.fail(n, f.key, f.set(v, strings.TrimSpace(n.Value)))
}

func (r *reader) list(n *yaml.Node, v reflect.Value, f field) error {
	if n.Kind != yaml.SequenceNode {
		return r.fail(n, f.key, errors.New("needs a list, in brackets or with a dash before each item"))
	}
	for i, item := range n.Content {
		v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
		if isNull(item) {
			return r.fail(item, f.key, errors.New("has an empty item"))
		}
		if err := r.value(item, v.Index(i), f); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) selection(n *yaml.Node, s *Selection, f field) error {
	items := n.Content
	if n.Kind != yaml.SequenceNode {
		items = []*yaml.Node{n}
	}
	for _, item := range items {
		if item.Kind != yaml.ScalarNode {
			return r.fail(item, f.key, errors.New("needs peers, such as [0-3, 7]"))
		}
		if err := s.parse(item.Value); err != nil {
			return r.fail(item, f.key, err)
		}
	}
	r.values += len(*s)
	return nil
}

// normalKey makes one key of "Blocked-Pairs", "blockedPairs" and "blocked_pairs".
func normalKey(key string) string {
	return strings.NewReplacer("_", "", "-", "").Replace(squeeze(key))
}

func (r *reader) keys(n *yaml.Node, v reflect.Value, parent field) error {
	fields := fieldsOf(v.Type())
	var keys []string
	for _, f := range fields {
		keys = append(keys, f.key)
	}
	if n.Kind != yaml.MappingNode {
		return r.fail(n, parent.key, fmt.Errorf("needs keys and values, such as \"%s: ...\"", keys[0]))
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		key := pair[0]
		i := slices.IndexFunc(keys, func(known string) bool { return normalKey(known) == normalKey(key.Value) })
		switch {
		case key.Value == "$schema":
			continue
		case i < 0:
			return r.fail(key, "", fmt.Errorf("unknown key %q%s", key.Value, suggestKey(key.Value, keys)))
		case lines[keys[i]] > 0:
			return r.fail(key, keys[i], fmt.Errorf("is already set on line %d", lines[keys[i]]))
		}
		lines[keys[i]] = key.Line
		if err := r.value(pair[1], v.Field(fields[i].index), fields[i]); err != nil {
			return err
		}
	}
	if placed, ok := v.Addr().Interface().(interface{ origin() *Origin }); ok {
		*placed.origin() = Origin{n.Line, lines}
	}
	return nil
}

// suggestKey also knows a key that is spelt right, but is in the wrong section.
func suggestKey(key string, keys []string) string {
	top := reflect.TypeFor[Scenario]()
	for _, section := range fieldsOf(top) {
		if t := top.Field(section.index).Type; t.Kind() == reflect.Struct &&
			slices.ContainsFunc(fieldsOf(t), func(f field) bool { return normalKey(f.key) == normalKey(key) }) {
			return fmt.Sprintf("; did you mean to put it under %q?", section.key)
		}
	}
	return Suggest(key, keys)
}
