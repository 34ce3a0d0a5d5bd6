package stdio

import (
	"errors"
	"iter"
	"slices"

	"github.com/dunlin/dunlin/peer"
)

// Find answers a query with the ids alone, for a program that has no use for them as text.
func (s *Session) Find(line []byte) ([]peer.Entity, error) {
	r, err := parse(line)
	if err != nil {
		return nil, err
	}
	result, err := query(s.peer, r)
	return result.Found, err
}

// query is the op of that name. An entity must pass each filter that the request has.
func query(p *peer.Peer, r request) (fields, error) {
	filters, err := indexedFilter(p, r)
	if err != nil {
		return fields{}, err
	}
	if r.Held {
		filters = append(filters, p.Held())
	}
	if r.Player != 0 {
		filters = append(filters, p.Belongings(r.Player))
	}
	if r.Parent != nil {
		filters = append(filters, p.Children(*r.Parent))
	}
	if filters == nil {
		filters = append(filters, p.Query().All())
	}
	found := slices.AppendSeq([]peer.Entity{}, filters[0])
	for _, filter := range filters[1:] {
		passed := slices.Collect(filter) // All are in id order.
		found = slices.DeleteFunc(found, func(e peer.Entity) bool {
			_, ok := slices.BinarySearch(passed, e)
			return !ok
		})
	}
	return fields{Found: found}, nil
}

// indexedFilter returns the one filter that a peer.Query makes of a request, or none if it has nothing to ask.
func indexedFilter(p *peer.Peer, r request) ([]iter.Seq[peer.Entity], error) {
	if r.Kind == "" && r.Scope == nil && r.With == "" && r.Near == nil && r.Radius == nil {
		return nil, nil
	}
	q := p.Query()
	if r.Kind != "" {
		q = q.Kind(r.Kind)
	}
	if r.Scope != nil {
		q = q.In(*r.Scope)
	}
	if r.With != "" {
		q = q.With(r.With)
	}
	if r.Near != nil || r.Radius != nil {
		at, ok := vector(r.Near)
		if !ok || r.Radius == nil {
			return nil, errors.New(`a query by distance needs "near", 2 or 3 numbers, and "radius"`)
		}
		q = q.Near(at, *r.Radius)
	}
	return []iter.Seq[peer.Entity]{q.All()}, nil
}

// vector reports false unless there are 2 or 3 numbers.
func vector(numbers []*float64) (peer.Vec, bool) {
	if len(numbers) < 2 || len(numbers) > 3 || slices.Contains(numbers, nil) {
		return peer.Vec{}, false
	}
	at := peer.Vec{X: *numbers[0], Y: *numbers[1]}
	if len(numbers) == 3 {
		at.Z = *numbers[2]
	}
	return at, true
}
