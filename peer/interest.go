package peer

import (
	"fmt"
	"math"
	"slices"

	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/ownership"
)

// The limits on steering interest.
const (
	// MaxUrgency is the highest [Urgency].
	MaxUrgency = ownership.MaxUrgency
	// MaxKeptNear is how many entities a peer may [Peer.KeepNear].
	MaxKeptNear = ownership.MaxKeptNear
)

var (
	urgencyCell = builtIn[int](spec{name: ownership.Urgency})
	focusCell   = builtIn[bool](spec{name: ownership.Focus})
)

// Urgency gives the entity a priority. See [Peer.SetUrgency].
func Urgency(n int) SpawnOption {
	return spawnOption(func(b *blueprint) {
		b.values = append(b.values, func(p *Peer, e Entity) error { return p.SetUrgency(e, n) })
	})
}

// SetUrgency sets an entity's priority, from 1, the default, to MaxUrgency. When
// its holder's uplink cannot carry every stream at the full rate, each entity is
// sent in proportion to this.
func (p *Peer) SetUrgency(id Entity, n int) error {
	switch {
	case n < 1 || n > MaxUrgency:
		return fmt.Errorf("urgency %d: %w: want 1 to %d", n, ErrInvalid, MaxUrgency)
	case n == 1:
		return urgencyCell.Remove(p, id)
	}
	return urgencyCell.Set(p, id, n)
}

func urgencyOf(e *entity) int {
	n, _ := urgencyCell.of(e)
	return min(max(n, 0), MaxUrgency)
}

// KeepNear starts or stops counting an entity as in range at any distance, as for
// a party member. It then comes at the full rate, with its family, from any scope that this peer sees.
func (p *Peer) KeepNear(id Entity, on bool) error {
	if !on && p.usable() == nil && p.world.byID[id] == nil {
		return nil
	}
	e, err := p.addressed(id)
	if err != nil {
		return err
	}
	// Those that have gone make room.
	near := slices.DeleteFunc(slices.Clone(p.presence.Near), func(key lww.ID) bool { return key == e.key || p.world.byKey(key) == nil })
	if on {
		near = append(near, e.key)
	}
	if len(near) > MaxKeptNear {
		return fmt.Errorf("keep %v near: %w: a peer may keep %d", id, ErrTooLarge, MaxKeptNear)
	}
	p.editPresence().Near = near
	return nil
}

// SetInterestRadius changes Config.InterestRadius, when the frame commits. Zero means that everything is in range.
func (p *Peer) SetInterestRadius(radius float64) error {
	if err := p.usable(); err != nil {
		return err
	}
	if radius < 0 || math.IsNaN(radius) || math.IsInf(radius, 0) {
		return fmt.Errorf("interest radius %v: %w: want a finite number, zero or more", radius, ErrInvalid)
	}
	p.editPresence().Radius = radius
	return nil
}

// passFocus goes with a handover. A [Focus] counts for a member that was given it,
// and not for a supervisor that only looks after what was released.
func (p *Peer) passFocus(e *entity, to mesh.ID) error {
	if e.cell(ownership.Focus) == nil {
		return nil
	}
	return focusCell.Set(p, e.id, to != 0)
}
