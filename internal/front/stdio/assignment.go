package stdio

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/dunlin/dunlin/internal/front/cborjson"
	"github.com/dunlin/dunlin/peer"
)

// assignment is all that a spawn or a set would write.
type assignment struct {
	values   []value
	position []float64
	// reliable means that some of the values are not streamed.
	reliable bool
}

// value is one component of a request.
type value struct {
	component peer.Component[peer.Raw]
	raw       peer.Raw
}

func (a *assignment) apply(p *peer.Peer, e peer.Entity) error {
	for _, v := range a.values {
		if err := v.component.Set(p, e, v.raw); err != nil {
			return err
		}
	}
	if a.position == nil {
		return nil
	}
	return peer.Coordinates.Set(p, e, a.position)
}

var errRehearsed = errors.New("rehearsed")

// applyAlone applies a set that is in no batch, whole or not at all. Atomically would send streamed values as a
// transaction, so where there are no others it serves only to rehearse a write that could fail halfway.
func (a *assignment) applyAlone(p *peer.Peer, e peer.Entity) error {
	if a.reliable {
		return p.Atomically(func() error { return a.apply(p, e) })
	}
	if len(a.values) > 1 || len(a.values) == 1 && a.position != nil {
		err := p.Atomically(func() error { return cmp.Or(a.apply(p, e), errRehearsed) })
		if !errors.Is(err, errRehearsed) && !errors.Is(err, peer.ErrBusy) {
			return err
		}
	}
	return a.apply(p, e)
}

func (r *request) assignment() (a assignment, err error) {
	if _, ok := vector(r.Position); r.Position != nil && !ok {
		return a, errors.New(`"position" must be 2 or 3 numbers`)
	}
	for _, coordinate := range r.Position {
		a.position = append(a.position, *coordinate)
	}
	reliable, errReliable := encode("components", r.Components)
	streamed, errStreamed := encode("streamed", r.Streamed, peer.Streamed)
	physics, errPhysics := encode("physics", r.Physics, peer.Physics)
	confirmed, errConfirmed := encode("confirmed", r.Confirmed, peer.Confirmed)
	a.values, a.reliable = slices.Concat(reliable, streamed, physics, confirmed), len(reliable) > 0
	return a, cmp.Or(errReliable, errStreamed, errPhysics, errConfirmed)
}

// names lists the components that a set or an add has written, as an event would.
func (r *request) names() (names []string) {
	if r.Position != nil {
		names = append(names, peer.Position.Name())
	}
	names = slices.AppendSeq(names, maps.Keys(r.Counters))
	for _, object := range []json.RawMessage{r.Components, r.Streamed, r.Physics} {
		var byName map[string]json.RawMessage
		if !isAbsent(object) && json.Unmarshal(object, &byName) == nil {
			names = slices.AppendSeq(names, maps.Keys(byName))
		}
	}
	return names
}

func encode(field string, object json.RawMessage, options ...peer.ComponentOption) ([]value, error) {
	if isAbsent(object) {
		return nil, nil
	}
	var byName map[string]json.RawMessage
	if json.Unmarshal(object, &byName) != nil {
		return nil, fmt.Errorf("%q must be an object of names and values", field)
	}
	var values []value
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		raw, err := cborjson.FromJSON(byName[name])
		if err != nil {
			return nil, fmt.Errorf("component %.64q: %w", name, err)
		}
		values = append(values, value{peer.NewComponent[peer.Raw](name, options...), raw})
	}
	return values, nil
}
