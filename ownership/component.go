package ownership

import (
	"github.com/fxamacker/cbor/v2"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/lww"
)

// The components that the protocol itself reads. They replicate like any other,
// and start with a control character, which a game's own names may not.
const (
	// Position is where an entity is.
	Position = "\x01p"
	// InScope is the path of the scope that an entity is in. The root has none.
	InScope = "\x01s"
	// IsScope marks the entity that stands for the scope that it is in.
	IsScope = "\x01n"
	// Unopened marks a scope whose first participant has not yet spawned its contents.
	Unopened = "\x01o"
	// Focus marks an entity as being where its holder's player is.
	Focus = "\x01f"
	// Locked marks a lease that its holder will not give up.
	Locked = "\x01l"
	// Asleep marks a proximity entity that nobody is near, under the Sleep fallback.
	Asleep = "\x01z"

	presenceName = "\x01m"
	// headsName and markName are how a split is healed. See [heads] and [seizureMark].
	headsName = "\x01j"
	markName  = "\x01w"
)

// Reserved reports whether a component is the protocol's.
func Reserved(name string) bool { return name != "" && name[0] < ' ' }

// mark returns a component that says what it has to by being there.
func mark(name string, tick clock.Tick) lww.Component {
	const cborTrue = 0xf5
	return lww.Component{Name: name, Value: []byte{cborTrue}, Tick: tick}
}

// encodable is what this package stores in components.
type encodable interface {
	string | Presence | heads | seizureMark | plea | pageTitle | entry
}

func encode[T encodable](name string, v T, tick clock.Tick) lww.Component {
	return lww.Component{Name: name, Value: marshal(v), Tick: tick}
}

func marshal[T encodable](v T) []byte {
	value, err := encoding.Marshal(v)
	if err != nil {
		panic(err) // These types hold only numbers, strings and lists of them.
	}
	return value
}

// OfHolder reports whether a component is about an entity's lease, and so has no place in a save.
func OfHolder(name string) bool {
	return name == Locked || name == Asleep || name == headsName || name == markName
}

var encoding, _ = cbor.CoreDetEncOptions().EncMode()

// ScopeOf returns the path of the scope that an entity is in.
func ScopeOf(lease *lww.Lease) string {
	c := lease.Cell(InScope)
	if c == nil {
		return ""
	}
	var path string // It escapes, so it is declared only where there is one.
	if cbor.Unmarshal(c.Component.Value, &path) != nil || !ValidScope(path) {
		return ""
	}
	return path
}
