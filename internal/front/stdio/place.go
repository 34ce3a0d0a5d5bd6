package stdio

import (
	"errors"

	"github.com/dunlin/dunlin/peer"
)

// This file has the ops that say where an entity is: in which family, and in which scope.

// attach leaves the entity where it is, unless the request seats it with a position.
func attach(p *peer.Peer, e peer.Entity, r request) error {
	if r.Parent == nil {
		return r.missing("parent")
	}
	if err := p.Attach(e, *r.Parent); err != nil {
		return err
	}
	return set(p, e, r)
}

func detach(p *peer.Peer, e peer.Entity, r request) error {
	if err := p.Detach(e); err != nil {
		return err
	}
	return set(p, e, r)
}

func travel(p *peer.Peer, e peer.Entity, r request) error {
	at, ok := vector(r.Position)
	if !ok || r.Scope == nil {
		return errors.New(`travel needs "scope" and "position", 2 or 3 numbers`)
	}
	return p.Travel(e, *r.Scope, at)
}

func clearScope(p *peer.Peer, r request) (wait, error) {
	if r.Scope == nil {
		return wait{}, r.missing("scope")
	}
	return waitFor(p.Clear(*r.Scope), nil), nil
}

func steerInterest(p *peer.Peer, r request) error {
	switch {
	case r.Op == "interest" && r.Radius == nil:
		return r.missing("radius")
	case r.Op == "interest":
		return p.SetInterestRadius(*r.Radius)
	case r.Entity == nil:
		return r.missing("entity")
	}
	return p.KeepNear(*r.Entity, r.on())
}
