package observe

import (
	"fmt"
	"math"
	"time"

	"github.com/dunlin/dunlin/peer"
)

// Grain is the step of the workload's positions. They are multiples of it, so
// they arrive exactly, and one that a peer shows can be traced to its write.
const Grain = 1.0 / 64

// rememberedWrites is how many of a body's writes can be traced: about 4 s of them.
const rememberedWrites = 256

// unshown and untraced stand in for the time of the write that a peer shows.
const unshown, untraced = 0, -1

// Tag names an avatar or an NPC, whatever its entity id: NPCs count from zero,
// and the peers' avatars follow.
type Tag int

// State is what a frame leaves in a body. Avatars have no steps.
type State struct {
	X, Y  float64
	Steps int
}

type fingerprint struct{ x, y, steps int32 }

func (s State) fingerprint() fingerprint {
	return fingerprint{int32(math.Round(s.X / Grain)), int32(math.Round(s.Y / Grain)), int32(s.Steps)}
}

type write struct {
	fingerprint
	branch int32
	at     time.Duration
}

// body is the true history of an avatar or an NPC.
type body struct {
	State                 // as last written
	writer  *Subject      // by whom
	movedAt time.Duration // when it took its present position
	wroteAt time.Duration

	tag     Tag
	count   int
	writes  [rememberedWrites]write
	lineage lineage
}

func (o *Observer) body(tag Tag) *body {
	o.bodies = grown(o.bodies, int(tag))
	if o.bodies[tag] == nil {
		o.bodies[tag] = &body{tag: tag}
	}
	return o.bodies[tag]
}

// Name is what traces and failures call a body.
func (o *Observer) Name(tag Tag) string {
	if npcs := o.Scenario.World.NPCs; int(tag) >= npcs {
		return fmt.Sprintf("avatar%d", int(tag)-npcs)
	}
	return fmt.Sprintf("npc%d", tag)
}

// Wrote notes a committed frame, which found a body in one state and left it in another.
func (s *Subject) Wrote(tag Tag, tick peer.Tick, before, after State) {
	o, b, now := s.o, s.o.body(tag), s.o.Now()
	var branch int32
	if int(tag) < o.Scenario.World.NPCs {
		o.checkSoleWriter(s, b, tick, now)
		branch = o.wroteNPC(s, b, before, after, now)
	} else {
		s.avatar = b
	}
	if after.X != b.X || after.Y != b.Y || b.count == 0 {
		b.movedAt = now
	}
	b.State, b.writer, b.wroteAt = after, s, now
	b.writes[b.count%rememberedWrites] = write{after.fingerprint(), branch, now}
	b.count++
	s.shown = grown(s.shown, int(tag))
	s.shown[tag] = now
}

// trace returns the newest write that left the body in a state, or just in a place.
func (b *body) trace(state State, placeOnly bool) *write {
	want := state.fingerprint()
	for i := b.count - 1; i >= max(b.count-rememberedWrites, 0); i-- {
		if w := &b.writes[uint(i)%rememberedWrites]; w.x == want.x && w.y == want.y && (placeOnly || w.steps == want.steps) {
			return w
		}
	}
	return nil
}

// Shows notes that the subject's game was given a new position for a body. One
// that cannot be traced counts as no fresher than the last.
func (s *Subject) Shows(tag Tag, at peer.Vec) {
	s.shown = grown(s.shown, int(tag))
	if w := s.o.body(tag).trace(State{X: at.X, Y: at.Y}, true); w != nil {
		s.shown[tag] = w.at
	} else if s.shown[tag] == unshown {
		s.shown[tag] = untraced
	}
}

// Hides notes that a body has left the subject's world or its view.
func (s *Subject) Hides(tag Tag) {
	if int(tag) < len(s.shown) {
		s.shown[tag] = unshown
	}
}

func (s *Subject) shows(b *body) bool { return int(b.tag) < len(s.shown) && s.shown[b.tag] != unshown }

// Draws notes that the subject's game shows its world, and samples how old that is.
func (s *Subject) Draws() {
	o, now := s.o, s.o.Now()
	if !o.measuring(now) || s.avatar == nil {
		return
	}
	radius := o.Scenario.World.InterestRadius
	for tag, at := range s.shown {
		if at <= unshown {
			continue
		}
		b := o.bodies[tag]
		if b.writer == s || !b.writer.playing() || o.reach.split && !s.connected(b.writer, now) {
			continue
		}
		if at >= b.movedAt {
			at = b.wroteAt
		}
		if radius == 0 || s.avatar.squaredDistance(b.State) <= radius*radius {
			o.streams.near.Add(now - at)
		} else {
			o.streams.far.Add(now - at)
		}
	}
}

func (s State) squaredDistance(to State) float64 {
	dx, dy := s.X-to.X, s.Y-to.Y
	return float64(dx*dx) + float64(dy*dy)
}

// Replaced notes that a player had to spawn its avatar again, having lost the first.
func (s *Subject) Replaced() {
	s.o.report.Ownership.AvatarsReplaced++
	s.tracef("has no avatar, and spawns another")
}
