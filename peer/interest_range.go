package peer

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/ownership"
)

const (
	rangeInterval = 100 * time.Millisecond
	// An entity leaves range at this multiple of the radius, so that one at the edge does not come and go.
	rangeMargin = 1.1
)

// foci has the entities that say where this peer's player is, in id order.
type foci []*entity

func (f *foci) file(e *entity) {
	counts := false
	if e.held && !e.dead {
		counts, _ = focusCell.of(e)
	}
	if i, listed := slices.BinarySearchFunc(*f, e, compareIDs); counts && !listed {
		*f = slices.Insert(*f, i, e)
	} else if listed && !counts {
		*f = slices.Delete(*f, i, i+1)
	}
}

// surroundings has the entities that are in range of this peer's player.
type surroundings struct {
	inRange, spare map[*entity]struct{}
	lookAt         time.Duration
}

// InRange reports whether an entity is in this peer's own scope and within its interest radius
// of a [Focus] that it holds, or is kept near. With no radius, all that it sees is in range.
func (p *Peer) InRange(id Entity) bool {
	e := p.world.byID[id]
	return e != nil && p.inRange(e)
}

func (p *Peer) inRange(e *entity) bool {
	w, radius := &p.world, p.presence.Radius
	if radius == 0 || slices.Contains(p.presence.Near, w.rootOf(e).key) || slices.Contains(p.presence.Near, e.key) {
		return w.detailOf(e) != ownership.Unseen
	}
	if _, was := p.surroundings.inRange[e]; was {
		radius *= rangeMargin
	}
	at, placed := w.positionOf(e)
	return placed && w.detailOf(e) == ownership.Detailed && slices.ContainsFunc(w.foci, func(focus *entity) bool {
		centre, placed := w.positionOf(focus)
		return placed && at.Distance(centre) <= radius
	})
}

// refreshRange emits Approached and Receded.
func (p *Peer) refreshRange(now time.Duration) {
	s := &p.surroundings
	if !p.cfg.RangeEvents || p.presence.Radius == 0 {
		*s = surroundings{}
		return
	}
	if now < s.lookAt {
		return
	}
	s.lookAt = now + rangeInterval
	if s.spare == nil {
		s.spare = map[*entity]struct{}{}
	}
	before, after := s.inRange, s.spare
	p.findInRange(after)
	p.emitMissing(Receded, before, after)
	p.emitMissing(Approached, after, before)
	clear(before)
	s.inRange, s.spare = after, before
}

// findInRange adds to found the entities that are in range, but for the foci themselves and local ones.
func (p *Peer) findInRange(found map[*entity]struct{}) {
	w := &p.world
	consider := func(e *entity) {
		if !e.local && !slices.Contains(w.foci, e) && p.inRange(e) {
			found[e] = struct{}{}
		}
	}
	for _, focus := range w.foci {
		if centre, placed := w.positionOf(focus); placed {
			for id := range p.Query().Near(Vec(centre), p.presence.Radius*rangeMargin).All() {
				consider(w.byID[id])
			}
		}
	}
	for _, key := range p.presence.Near {
		if e := w.byKey(key); e != nil {
			consider(e)
			for below := range w.families.forest.Descendants(e.id) {
				consider(w.byID[below])
			}
		}
	}
}

// emitMissing emits an event for each living entity that is in one set and not in the other, in id order.
func (p *Peer) emitMissing(kind EventKind, in, notIn map[*entity]struct{}) {
	var missing []*entity
	for e := range in {
		if _, ok := notIn[e]; !ok && !e.dead {
			missing = append(missing, e)
		}
	}
	slices.SortFunc(missing, compareIDs)
	for _, e := range missing {
		p.emit(Event{Kind: kind, Entity: e.id})
	}
}
