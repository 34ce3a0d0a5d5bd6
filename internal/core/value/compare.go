package value

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"time"

	"github.com/dunlin/dunlin/lww"
)

var errEndless = fmt.Errorf("it contains itself, or is nested over %d deep", maxNesting)

// encodeAndCompare encodes what box points to, and checks that it decodes to the same.
func encodeAndCompare(buf *bytes.Buffer, box reflect.Value) error {
	// The encoder would follow a cycle until the stack overflowed, which kills the process.
	parts := 4 * lww.MaxValue
	if err := measure(box.Elem(), 0, &parts); err != nil {
		return err
	}
	if err := encoding.MarshalToBuffer(box.Interface(), buf); err != nil {
		return err
	}
	if buf.Len() > lww.MaxValue {
		return ErrTooLarge
	}
	arrived := reflect.New(box.Type().Elem())
	if err := decoding.Unmarshal(buf.Bytes(), arrived.Interface()); err != nil {
		return fmt.Errorf("it could not be read back: %w", err)
	}
	return compare(box.Elem(), arrived.Elem())
}

// measure visits all that the encoder would, and stops when that is too deep or has used up parts.
func measure(v reflect.Value, depth int, parts *int) error {
	// A level of nesting may take an interface, a pointer and a struct.
	if depth > 3*maxNesting {
		return errEndless
	}
	*parts--
	if *parts < 0 {
		return ErrTooLarge
	}
	if !v.IsValid() || marshals(v.Type()) {
		return nil
	}
	var err error
	visit := func(part reflect.Value) bool {
		err = measure(part, depth+1, parts)
		return err == nil
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		visit(v.Elem())
	case reflect.Array, reflect.Slice:
		for i := range v.Len() {
			if scalar(v.Type().Elem()) || !visit(v.Index(i)) {
				break
			}
		}
	case reflect.Map:
		for key, element := range v.Seq2() {
			if !visit(key) || !visit(element) {
				break
			}
		}
	case reflect.Struct:
		for field, part := range v.Fields() {
			if sent(field) && !visit(part) {
				break
			}
		}
	}
	return err
}

// compare returns how arrived differs from written, which has the same type, or nil.
// An empty slice or map is as good as a nil one.
func compare(written, arrived reflect.Value) error {
	t := written.Type()
	if marshals(t) && !borrowsEncoding(t) {
		if !unmarshals(t) {
			return fmt.Errorf("%v has a method to encode it, and none to decode it", t)
		}
		if when, ok := asTime(written); ok {
			if got, _ := asTime(arrived); !got.Equal(when) {
				return fmt.Errorf("%v would arrive as %v", when, got)
			}
		}
		return nil // What such a type keeps is its own affair.
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Interface:
		return compareTargets(written, arrived)
	case reflect.Array, reflect.Slice:
		return compareLists(written, arrived)
	case reflect.Map:
		return compareMaps(written, arrived)
	case reflect.Struct:
		return compareStructs(written, arrived)
	}
	if written.Equal(arrived) || written.CanFloat() && math.IsNaN(written.Float()) && math.IsNaN(arrived.Float()) {
		return nil
	}
	return fmt.Errorf("%v would arrive as %v", written, arrived)
}

func asTime(v reflect.Value) (time.Time, bool) {
	if !v.CanInterface() {
		return time.Time{}, false
	}
	return reflect.TypeAssert[time.Time](v)
}

// borrowsEncoding reports whether a struct embeds a type that encodes itself, beside other
// fields. Go promotes the embedded type's method, which would leave the others out.
func borrowsEncoding(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	for field := range t.Fields() {
		if field.Anonymous && (marshals(field.Type) || field.Type.Kind() == reflect.Pointer && marshals(field.Type.Elem())) {
			return true
		}
	}
	return false
}

func compareTargets(written, arrived reflect.Value) error {
	switch {
	case written.IsNil():
		return nil
	case arrived.IsNil():
		return fmt.Errorf("a %v that is not nil would arrive as nil", written.Type())
	case written.Elem().Type() != arrived.Elem().Type():
		return fmt.Errorf("an interface does not keep its type: %v would arrive as %v; declare the concrete type", written.Elem().Type(), arrived.Elem().Type())
	}
	return compare(written.Elem(), arrived.Elem())
}

func compareLists(written, arrived reflect.Value) error {
	if written.Len() != arrived.Len() {
		return fmt.Errorf("%d of %d elements would arrive", arrived.Len(), written.Len())
	}
	for i := range written.Len() {
		if err := compare(written.Index(i), arrived.Index(i)); err != nil {
			return fmt.Errorf("element %d: %w", i, err)
		}
	}
	return nil
}

func compareMaps(written, arrived reflect.Value) error {
	for key, element := range written.Seq2() {
		other := arrived.MapIndex(key)
		if !other.IsValid() {
			return fmt.Errorf("a key of %v would not arrive as it is", written.Type())
		}
		if err := compare(element, other); err != nil {
			return fmt.Errorf("key %v: %w", key, err)
		}
	}
	return nil
}

func compareStructs(written, arrived reflect.Value) error {
	if opaque(written.Type()) {
		return fmt.Errorf("%v has no exported fields, so it would arrive empty", written.Type())
	}
	for field, part := range written.Fields() {
		// An embedded struct with nothing to send, such as a mutex, is like any unexported field.
		if !sent(field) || field.Anonymous && field.Type.Kind() == reflect.Struct && opaque(field.Type) && !marshals(field.Type) && written.NumField() > 1 {
			continue
		}
		if err := compare(part, arrived.FieldByIndex(field.Index)); err != nil {
			return fmt.Errorf("field %s: %w", field.Name, err)
		}
	}
	return nil
}
