package peer

import (
	"fmt"
	"math"
	"reflect"

	"github.com/dunlin/dunlin/internal/core/stream"
)

// gridOf returns the grid to which values of T are rounded, or why they cannot be.
func gridOf[T any](step float64) (stream.Grid, error) {
	if !(step > 0) || math.IsInf(step, 0) {
		return stream.Grid{}, fmt.Errorf("%w: Quantized(%v): want a finite step above zero", ErrInvalid, step)
	}
	t := reflect.TypeFor[T]()
	found := floatsIn(t, map[reflect.Type]bool{})
	switch {
	case found&floatKeys != 0:
		return stream.Grid{}, fmt.Errorf("%w: Quantized cannot round %v: two keys of a map could become one", ErrInvalid, t)
	case found == 0:
		return stream.Grid{}, fmt.Errorf("%w: Quantized cannot round %v: want a float, or an array, slice, map or struct with floats in it", ErrInvalid, t)
	}
	return stream.Grid{Step: step, Single: found == singles}, nil
}

// floats is a set of the ways in which floats occur in a type.
type floats uint8

const (
	singles floats = 1 << iota
	doubles
	floatKeys
)

// floatsIn looks through the parts of a type that are encoded.
func floatsIn(t reflect.Type, visiting map[reflect.Type]bool) (found floats) {
	if visiting[t] {
		return 0
	}
	visiting[t] = true
	defer delete(visiting, t)
	if t == reflect.TypeFor[Raw]() {
		return doubles // It may hold any.
	}
	switch t.Kind() {
	case reflect.Float32:
		return singles
	case reflect.Float64:
		return doubles
	case reflect.Array, reflect.Slice, reflect.Pointer:
		return floatsIn(t.Elem(), visiting)
	case reflect.Map:
		if floatsIn(t.Key(), visiting) != 0 {
			return floatKeys
		}
		return floatsIn(t.Elem(), visiting)
	case reflect.Struct:
		for field := range t.Fields() {
			if (field.IsExported() || field.Anonymous) && field.Tag.Get("cbor") != "-" {
				found |= floatsIn(field.Type, visiting)
			}
		}
	default:
	}
	return found
}
