package stream

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/link"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// A peer that streams more entities than this spreads its slow rounds over
	// slowPhases parts of the second. Otherwise all peers send theirs on the same
	// tick, and relays carry them in few packets.
	fewFlows   = 8
	slowPhases = 5
	// A channel and its baselines are dropped once it has been idle for this long.
	channelLife = 5 * time.Second
	// On a thin uplink, a second's bytes go in this many rounds.
	thinRounds = 5
)

// sender sends this peer's own streams. Each round goes to those who want an entity, and once a second a slow round
// goes to everyone, so that whoever saves the world or inherits the entity has it as of a second ago.
type sender struct {
	cfg   *Config
	round round
	// number is the last round sent, and tick the last frame's.
	number int64
	tick   clock.Tick

	fast, slow channel
	direct     map[mesh.ID]*channel
	open       []*channel

	// allowance is the bytes that this round may still take. What it overdraws, the next ones pay back.
	allowance int
	// toAll is what [Config.Open] said for this round.
	toAll bool
	// short means that the last round could not afford every flow.
	short  bool
	queue  []*flow
	sample sample
	stats  Stats
}

func newSender(m *mesh.Mesh, cfg *Config) sender {
	return sender{cfg: cfg, round: round{mesh: m}, slow: channel{slow: true}, direct: map[mesh.ID]*channel{}}
}

// send sends one round of the flows that this peer is writing.
func (s *sender) send(now time.Duration, number int64, writing []*flow) {
	r, previous := &s.round, s.number
	s.number, r.now, r.tick = number, now, uint16(s.tick)
	charter := r.mesh.Charter()
	if charter == nil || !charter.Present(r.mesh.ID()) {
		return
	}
	seat := charter.Seat(r.mesh.ID())
	r.shown, r.base, r.others = charter.Shown(seat.Player, seat.Domain), baseOf(seat), -1
	for i := range charter.Seats {
		if !charter.Seats[i].Standing.Gone() {
			r.others++
		}
	}

	s.toAll = s.cfg.Open()
	rate := int64(s.cfg.Rate)
	headroom := r.mesh.Headroom()
	s.allowance = min(s.allowance, 0) + headroom/s.cfg.Rate
	// A round waits until the last is paid for, and may then overdraw. So a thin uplink
	// sends a few full messages, where one value in each would be mostly header.
	solvent, overdraft := s.allowance > 0, min(headroom/thinRounds, link.MTU)
	quota := byteRate / 2 / s.cfg.Rate
	for _, f := range s.inOrder(writing) {
		pinned := f.Policy == lww.Pinned
		var phase int64
		if len(writing) > fewFlows && !pinned {
			phase = int64(f.id.Entity.Counter()%slowPhases) * rate / slowPhases
		}
		affordable := solvent && (s.allowance > -overdraft || pinned && s.allowance > -overdraft-link.MTU) && quota > 0
		cost, size := s.sendFlow(f, (number+phase)/rate != (previous+phase)/rate, affordable)
		s.allowance -= cost
		quota -= size
	}
	for _, c := range s.open {
		c.close(r)
	}
	s.open = s.open[:0]
	clear(s.queue)
}

// inOrder returns the flows to send. While the uplink is short, those that have
// gathered the most priority as they waited go first, so nothing starves.
func (s *sender) inOrder(writing []*flow) []*flow {
	s.queue = s.queue[:0]
	for _, f := range writing {
		if len(f.slots) > 0 {
			s.queue = append(s.queue, f)
		}
	}
	if s.short {
		for _, f := range s.queue {
			if f.priority == 0 {
				f.priority = int32(max(s.cfg.Priority(f.Record), 1))
			}
			f.urgency += int(f.priority)
		}
		slices.SortStableFunc(s.queue, func(a, b *flow) int { return cmp.Compare(b.urgency, a.urgency) })
	}
	s.short = false
	return s.queue
}

// sendFlow sends one entity's changes. It returns the bytes that its fast round cost, and the size of those values.
func (s *sender) sendFlow(f *flow, slowTurn, affordable bool) (cost, size int) {
	changed := slices.ContainsFunc(f.slots, func(sl slot) bool { return sl.unsentFast })
	var audience Audience
	switch {
	case changed && affordable:
		s.stats.Sent++
		audience, f.urgency = s.audience(f), 0
	case changed:
		s.stats.Deferred++
		s.short = true
	default:
		f.urgency = 0
	}
	for i := range f.slots {
		sl := &f.slots[i]
		fast, slow := sl.unsentFast && affordable, sl.unsentSlow && slowTurn
		if !fast && !slow {
			continue
		}
		s.sample.split(sl.value, Grid{sl.step, sl.single})
		s.sample.slotKey, s.sample.check, s.sample.detailed = slotKey{f.id.Entity, uint8(i)}, f.check, sl.detailed
		sl.tick = max(sl.tick, s.tick) // Others now have it as of this frame.
		if fast {
			sl.unsentFast = false
			size += len(sl.value)
			for _, to := range audience.Peers {
				cost += s.add(s.channelTo(to))
			}
		}
		if fast && audience.Everyone {
			sl.unsentSlow = false
			cost += 2 * s.add(&s.fast) // The writer feeds about two links of its tree.
		} else if slow {
			sl.unsentSlow = false
			s.add(&s.slow)
		}
	}
	return cost, size
}

func (s *sender) audience(f *flow) Audience {
	if s.toAll && !f.framed {
		return Audience{Everyone: true}
	}
	return s.cfg.Audience(f.Record)
}

func (s *sender) add(c *channel) int {
	if !c.open {
		s.open = append(s.open, c)
	}
	return c.add(&s.round, &s.sample)
}

func (s *sender) channelTo(id mesh.ID) *channel {
	c := s.direct[id]
	if c == nil {
		c = &channel{to: id}
		s.direct[id] = c
	}
	return c
}

func (s *sender) onAck(now time.Duration, from mesh.ID, r wire.Reader) error {
	var toAll bool
	var buffer [maxAcked]uint16
	r.Flags(&toAll)
	serials := readAck(buffer[:0], &r)
	c := s.direct[from]
	if toAll {
		c = &s.fast
	}
	if r.End() == nil && c != nil {
		c.encoder.acknowledge(now, from, serials)
	}
	return r.Err()
}

func (s *sender) expire(now time.Duration) {
	if now-s.fast.usedAt > channelLife {
		s.fast = channel{}
	}
	maps.DeleteFunc(s.direct, func(_ mesh.ID, c *channel) bool { return now-c.usedAt > channelLife })
}
