package scenario

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
)

// YAML returns a file that reads back as the same scenario. It leaves out defaults.
func (s *Scenario) YAML() []byte {
	defaults := Default()
	if defaults.Warmup >= s.Duration {
		defaults.Warmup = s.Duration / 2
	}
	return encode(node(reflect.ValueOf(*s), reflect.ValueOf(defaults)))
}

// String is the event without its time, as in "crash: [3, 7]".
func (e *Event) String() string {
	n := node(reflect.ValueOf(*e), reflect.ValueOf(Event{}))
	n.Content, n.Style = n.Content[2:], yaml.FlowStyle
	return strings.TrimSuffix(strings.TrimPrefix(string(encode(n)), "{"), "}\n")
}

func encode(n *yaml.Node) []byte {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(n); err != nil {
		panic(err) // the nodes are well formed, and a buffer takes any write
	}
	return text.Bytes()
}

func scalar(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }

// node describes how v differs from its default.
func node(v, defaults reflect.Value) *yaml.Node {
	if v.Kind() == reflect.Pointer {
		v = v.Elem()
		defaults = reflect.Zero(v.Type())
	}
	n := &yaml.Node{Kind: yaml.MappingNode}
	switch value := v.Interface().(type) {
	case string:
		n.SetString(strings.ToValidUTF8(value, "?"))
		return n
	case Expectations:
		for _, e := range value {
			n.Content = append(n.Content, scalar(e.Field), &yaml.Node{Kind: yaml.ScalarNode, Value: e.Bound(), Style: yaml.DoubleQuotedStyle})
		}
		return n
	case Span:
		return scalar(value.String())
	}
	switch v.Kind() {
	case reflect.Struct:
		if term, ok := v.Interface().(Term); ok {
			return scalar(term.String())
		}
		for _, f := range fieldsOf(v.Type()) {
			value, usual := v.Field(f.index), defaults.Field(f.index)
			if f.key != "at" && reflect.DeepEqual(value.Interface(), usual.Interface()) {
				continue
			}
			if child := node(value, usual); child.Kind == yaml.ScalarNode || len(child.Content) > 0 {
				n.Content = append(n.Content, scalar(f.key), child)
			}
		}
	case reflect.Slice:
		n.Kind = yaml.SequenceNode
		for i := range v.Len() {
			item := node(v.Index(i), reflect.Zero(v.Type().Elem()))
			item.Style = yaml.FlowStyle
			n.Content = append(n.Content, item)
		}
	default:
		return scalar(fmt.Sprint(v.Interface()))
	}
	return n
}
