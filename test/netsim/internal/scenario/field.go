package scenario

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// field is a struct field that has a key in a file.
type field struct {
	index            int
	key, doc, bounds string
	isAction         bool
	companions       []string
}

func fieldsOf(t reflect.Type) []field {
	var fields []field
	for i := range t.NumField() {
		tag := t.Field(i).Tag
		if key := tag.Get("key"); key != "" {
			companions, isAction := tag.Lookup("action")
			fields = append(fields, field{i, key, tag.Get("doc"), tag.Get("range"), isAction, strings.Fields(companions)})
		}
	}
	return fields
}

type (
	// parser is a value with a notation of its own.
	parser interface{ parse(text string) error }
	// chooser is a string with a few allowed values.
	chooser interface{ choices() []string }
)

// parseScalar sets v from text, which is written the same with or without quotes.
func parseScalar(v reflect.Value, text string) (err error) {
	switch target := v.Addr().Interface().(type) {
	case parser:
		return target.parse(text)
	case chooser:
		for _, choice := range target.choices() {
			if squeeze(text) == choice {
				v.SetString(choice)
				return nil
			}
		}
		return fmt.Errorf("unknown value %q%s", text, Suggest(text, target.choices()))
	case *string:
		*target = text
	case *time.Duration:
		*target, err = parseDuration(text)
	case *bool:
		*target, err = parseBool(text)
	case *uint64:
		if *target, err = strconv.ParseUint(text, 10, 64); err != nil {
			return fmt.Errorf("%q is not a whole number from 0 up", text)
		}
	case *int:
		number, err := parseNumber(text)
		if err != nil || number != math.Trunc(number) {
			return fmt.Errorf("%q is not a whole number", text)
		}
		*target = int(max(min(number, math.MaxInt32), math.MinInt32)) // past every range
	case *float64:
		*target, err = parseNumber(text)
	default:
		return errors.New("needs a list or a set of keys, not a single value")
	}
	return err
}

func parseBool(text string) (bool, error) {
	switch squeeze(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", text)
}

func parseNumber(text string) (float64, error) {
	number, unit, ok := quantity(strings.ReplaceAll(text, "_", ""), 0)
	if !ok || unit != "" {
		return 0, fmt.Errorf("%q is not a plain number", text)
	}
	return number, nil
}

// extent is the least and the most that a value stands for.
func extent(v reflect.Value) (least, most float64) {
	if span, ok := v.Interface().(Span); ok {
		return float64(span.Min), float64(span.Max)
	}
	number := v.Convert(reflect.TypeFor[float64]()).Float()
	return number, number
}

// limits returns the ends of the field's range, for values of type t.
func (f field) limits(t reflect.Type) (least, most float64) {
	var ends [2]float64
	for i, text := range strings.Split(f.bounds, "..") {
		end := reflect.New(t).Elem()
		if err := parseScalar(end, text); err != nil {
			panic(fmt.Sprintf("the range of %s: %v", f.key, err))
		}
		ends[i], _ = extent(end)
	}
	return ends[0], ends[1]
}

// set gives v, which is this field, a single value within its range.
func (f field) set(v reflect.Value, text string) error {
	if err := parseScalar(v, text); err != nil || f.bounds == "" {
		return err
	}
	least, most := f.limits(v.Type())
	if low, high := extent(v); low < least || high > most {
		return fmt.Errorf("%s is out of range; it must be from %s", text, strings.Replace(f.bounds, "..", " to ", 1))
	}
	return nil
}

// Set gives a top-level key a single value, as if the file had.
func (s *Scenario) Set(key, text string) error {
	fields := fieldsOf(reflect.TypeFor[Scenario]())
	f := fields[slices.IndexFunc(fields, func(f field) bool { return f.key == key })]
	if err := f.set(reflect.ValueOf(s).Elem().Field(f.index), text); err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	return nil
}
