package predict

import (
	"reflect"
	"slices"

	"github.com/dunlin/dunlin/peer"
)

// references lists where a type holds entity ids, each as a path of field and
// array indices. Like the wire format, it sees exported fields only.
type references [][]int

func findReferences(t reflect.Type) (found references) {
	descend := func(index int, inner references) {
		for _, path := range inner {
			found = append(found, slices.Concat([]int{index}, path))
		}
	}
	switch {
	case t == reflect.TypeFor[peer.Entity]():
		return references{nil}
	case t.Kind() == reflect.Array:
		inner := findReferences(t.Elem())
		for i := range t.Len() {
			descend(i, inner)
		}
	case t.Kind() == reflect.Struct:
		for i := range t.NumField() {
			if f := t.Field(i); f.IsExported() || f.Anonymous && f.Type.Kind() == reflect.Struct {
				descend(i, findReferences(f.Type))
			}
		}
	}
	return found
}

func (r references) rewrite(value reflect.Value, from, to peer.Entity) {
	for _, path := range r {
		v := value
		for _, index := range path {
			if v.Kind() == reflect.Array {
				v = v.Index(index)
			} else {
				v = v.Field(index)
			}
		}
		if v.Uint() == uint64(from) {
			v.SetUint(uint64(to))
		}
	}
}
