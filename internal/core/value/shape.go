package value

import (
	"cmp"
	stdencoding "encoding"
	"math/big"
	"reflect"
	"slices"
	"strings"

	"github.com/fxamacker/cbor/v2"
)

// shape is what a type alone says about whether its values survive encoding.
type shape uint8

const (
	// data survives, and has nothing that a copy would lose.
	data shape = iota
	// sound survives as far as is promised: a pointer comes back as a pointer to
	// a copy, and unexported fields beside exported ones are left out.
	sound
	// doubtful depends on the value, so each is decoded again and compared.
	doubtful
)

// shapeOf judges a type. within has the types that contain it.
func shapeOf(t reflect.Type, within ...reflect.Type) shape {
	if slices.Contains(within, t) {
		return doubtful // A value of it may contain itself.
	}
	within = append(within, t)
	switch {
	case marshals(t) && scalar(t) && unmarshals(t):
		return data
	case marshals(t):
		return doubtful
	case scalar(t):
		return data
	}
	switch t.Kind() {
	case reflect.Array, reflect.Slice:
		return shapeOf(t.Elem(), within...)
	case reflect.Map:
		if scalar(t.Key()) {
			return max(shapeOf(t.Key(), within...), shapeOf(t.Elem(), within...))
		}
	case reflect.Pointer:
		// A pointer to something that is nil would come back as a nil pointer.
		if scalar(t.Elem()) || t.Elem().Kind() == reflect.Struct {
			return max(sound, shapeOf(t.Elem(), within...))
		}
	case reflect.Struct:
		return shapeOfStruct(t, within)
	}
	return doubtful
}

func shapeOfStruct(t reflect.Type, within []reflect.Type) shape {
	if opaque(t) {
		return doubtful
	}
	worst, names := data, map[string]bool{}
	for field := range t.Fields() {
		name := cmp.Or(tagName(field), field.Name)
		switch {
		case field.Name == "_":
		case !sent(field):
			worst = max(worst, sound)
		case field.Anonymous || names[name]:
			return doubtful // One field may hide another of the same name.
		default:
			worst = max(worst, shapeOf(field.Type, within...))
			names[name] = true
		}
	}
	return worst
}

func scalar(t reflect.Type) bool {
	k := t.Kind()
	return reflect.Bool <= k && k <= reflect.Uint64 || k == reflect.Float32 || k == reflect.Float64 || k == reflect.String
}

// opaque reports whether a struct has fields, and exports none of them.
func opaque(t reflect.Type) (hides bool) {
	for field := range t.Fields() {
		if field.IsExported() || sent(field) {
			return false
		}
		hides = hides || field.Name != "_"
	}
	return hides
}

// sent reports whether the encoder looks at a field.
func sent(field reflect.StructField) bool {
	t := field.Type
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return tag(field) != "-" && (field.IsExported() || field.Anonymous && t.Kind() == reflect.Struct)
}

func tag(field reflect.StructField) string {
	return cmp.Or(field.Tag.Get("cbor"), field.Tag.Get("json"))
}

func tagName(field reflect.StructField) string {
	name, _, _ := strings.Cut(tag(field), ",")
	return name
}

// marshals reports whether a type has an encoding of its own.
func marshals(t reflect.Type) bool {
	return t == reflect.TypeFor[big.Int]() || has[cbor.Marshaler](t) || has[stdencoding.BinaryMarshaler](t)
}

func unmarshals(t reflect.Type) bool {
	return t == reflect.TypeFor[big.Int]() || has[cbor.Unmarshaler](t) || has[stdencoding.BinaryUnmarshaler](t)
}

func has[Methods any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[Methods]())
}
