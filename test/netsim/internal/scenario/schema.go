package scenario

import (
	"encoding/json"
	"reflect"
	"strings"
	"time"

	"github.com/dunlin/dunlin/test/netsim/internal/report"
)

// schema is the part of JSON Schema that the format needs.
type schema struct {
	Dialect     string              `json:"$schema,omitempty"`
	Title       string              `json:"title,omitempty"`
	Description string              `json:"description,omitempty"`
	Ref         string              `json:"$ref,omitempty"`
	Type        string              `json:"type,omitempty"`
	Enum        []string            `json:"enum,omitempty"`
	Pattern     string              `json:"pattern,omitempty"`
	Minimum     *float64            `json:"minimum,omitempty"`
	Maximum     *float64            `json:"maximum,omitempty"`
	Items       *schema             `json:"items,omitempty"`
	AnyOf       []*schema           `json:"anyOf,omitempty"`
	Required    []string            `json:"required,omitempty"`
	Needs       map[string][]string `json:"dependentRequired,omitempty"`
	Properties  map[string]*schema  `json:"properties,omitempty"`
	Names       *schema             `json:"propertyNames,omitempty"`
	Others      *bool               `json:"additionalProperties,omitempty"`
	Defs        map[string]*schema  `json:"$defs,omitempty"`
}

const (
	numberPattern = `[0-9]*\.?[0-9]+ *`
	timePattern   = `(-?(` + numberPattern + `(ns|us|µs|ms|s|m|h) *)+|0)`
)

// Schema returns the JSON Schema of a scenario, in the spelling that the docs use.
func Schema() []byte {
	text := func(pattern string, upTo float64) *schema {
		return &schema{AnyOf: []*schema{{Type: "string", Pattern: "^" + pattern + "$"}, {Type: "number", Minimum: new(0.0), Maximum: &upTo}}}
	}
	termPattern := `([0-9]+( *- *[0-9]+)?|` + strings.Join(roles, "|") + `)`
	terms := text(termPattern+`( *, *`+termPattern+`)*`, MaxPeers-1)
	defs := map[string]*schema{
		"duration":  text(timePattern, 0),
		"span":      text(timePattern+`(\.\. *`+timePattern+`)?`, 0),
		"share":     text(numberPattern+"%", 1),
		"rate":      text(numberPattern+`([kKMG]i?)?(B/s|bit/s|bps)`, 0),
		"drift":     text(numberPattern+"ppm", 0),
		"terms":     terms,
		"selection": {AnyOf: []*schema{{Ref: "#/$defs/terms"}, {Type: "array", Items: &schema{Ref: "#/$defs/terms"}}}},
		"network":   {AnyOf: []*schema{{Enum: Profile("").choices()}, object(reflect.TypeFor[Network]())}},
		"access":    object(reflect.TypeFor[Access]()),
	}
	root := object(reflect.TypeFor[Scenario]())
	root.Dialect, root.Title, root.Defs = "https://json-schema.org/draft/2020-12/schema", "A netsim scenario", defs
	root.Properties["$schema"] = &schema{Type: "string"}
	data, err := json.MarshalIndent(root, "", "  ")
	if err != nil {
		panic(err) // it holds nothing that JSON cannot
	}
	return append(data, '\n')
}

func object(t reflect.Type) *schema {
	s := &schema{Type: "object", Properties: map[string]*schema{}, Needs: map[string][]string{}, Others: new(false)}
	for _, f := range fieldsOf(t) {
		s.Properties[f.key] = describe(t.Field(f.index).Type, f)
		s.Properties[f.key].Description = f.doc
		if f.key == "peers" || f.key == "at" {
			s.Required = append(s.Required, f.key)
		}
		for _, companion := range f.companions {
			if !strings.HasSuffix(companion, "?") {
				s.Needs[f.key] = append(s.Needs[f.key], companion)
			}
		}
	}
	return s
}

func describe(t reflect.Type, f field) *schema {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch zero := reflect.Zero(t).Interface().(type) {
	case time.Duration, Span, Share, Rate, Drift, Selection, Network, Access:
		return &schema{Ref: "#/$defs/" + strings.ToLower(t.Name())}
	case chooser:
		return &schema{Enum: zero.choices()}
	case Expectations:
		return &schema{Type: "object", Names: &schema{Enum: report.Fields()}}
	case string:
		return &schema{Type: "string"}
	case bool:
		return &schema{Type: "boolean"}
	case uint64:
		return &schema{Type: "integer", Minimum: new(0.0)}
	case int:
		least, most := f.limits(t)
		return &schema{Type: "integer", Minimum: &least, Maximum: &most}
	case float64:
		least, most := f.limits(t)
		return &schema{Type: "number", Minimum: &least, Maximum: &most}
	}
	if t.Kind() == reflect.Slice {
		return &schema{Type: "array", Items: describe(t.Elem(), f)}
	}
	return object(t)
}
