package report

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Value is one field of a report: a number, or else text. A boolean is the text
// "true" or "false".
type Value struct {
	Number float64
	Text   string
	IsText bool
	// Sampled is false if the run had nothing to work the field out from.
	Sampled bool
}

// Fields lists the dotted names that an expectation may use.
func Fields() []string { return slices.Sorted(maps.Keys(new(Report).Values())) }

// Values returns every scalar field by its dotted name.
func (r *Report) Values() map[string]Value {
	values := map[string]Value{}
	flatten(values, "", reflect.ValueOf(*r), true)
	return values
}

func flatten(into map[string]Value, name string, v reflect.Value, sampled bool) {
	switch field := v.Interface().(type) {
	case Measure:
		into[name] = Value{Number: field.Value, Sampled: field.Sampled}
	case string:
		into[name] = Value{Text: field, IsText: true, Sampled: field != ""}
	case bool:
		into[name] = Value{Text: strconv.FormatBool(field), IsText: true, Sampled: true}
	case int, uint64:
		into[name] = Value{Number: v.Convert(reflect.TypeFor[float64]()).Float(), Sampled: true}
	case float64:
		into[name] = Value{Number: field, Sampled: sampled}
	case Distribution:
		sampled = field.Samples > 0
	}
	if _, leaf := into[name]; leaf || v.Kind() != reflect.Struct {
		return
	}
	for i := range v.NumField() {
		key, _, _ := strings.Cut(v.Type().Field(i).Tag.Get("json"), ",")
		if key == "-" {
			continue
		}
		flatten(into, strings.TrimPrefix(name+"."+key, "."), v.Field(i), sampled)
	}
}

func (v Value) String() string {
	switch {
	case !v.Sampled:
		return "-"
	case v.IsText:
		return v.Text
	}
	return strconv.FormatFloat(v.Number, 'f', -1, 64)
}
