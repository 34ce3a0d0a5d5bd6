package stream

import (
	"encoding/binary"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/link"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// A stream message is closed at this size, so that several pack a packet well.
	streamChunk = 340
	// A peer that streams more entities than this spreads its slow rounds over
	// slowPhases parts of the second. Otherwise all peers send theirs on the same
	// tick, and relays carry them in few packets.
	fewFlows   = 8
	slowPhases = 5
	// slowFlag marks a message of a slow round, in its hop count.
	slowFlag = 0x80
)

// How a stream message leaves its writer, and how it is relayed.
var (
	fastSend  = mesh.Delivery{Lane: mesh.Fresh}
	fastRelay = mesh.Delivery{Lane: mesh.Fresh, Patience: 20 * time.Millisecond}
	slowRelay = mesh.Delivery{Lane: mesh.Background, Patience: 50 * time.Millisecond}
)

// sending is the state of this peer's own streams.
type sending struct {
	// round is the last round sent, at sentAt, and tick is the last frame's.
	round  int64
	sentAt time.Duration
	tick   clock.Tick
	// resume is where in writing the last round ran out of budget.
	resume int
	serial byte

	fast, slow batch
	direct     map[mesh.ID]*batch
	open       []*batch
	base       lww.Entity
}

// batch is a stream message being filled.
type batch struct {
	// to is zero for a message to everyone.
	to   mesh.ID
	slow bool
	w    wire.Writer
	last lww.Entity
}

// Flush ends a frame. If a new round has begun, it sends what has changed.
// Rounds follow the room's tick, so peers send together and relays can batch.
func (s *Streams) Flush(now time.Duration, tick clock.Tick) {
	s.tick = tick
	if round := int64(tick) * int64(s.cfg.Rate) / int64(s.mesh.TickRate()); round != s.round {
		s.send(now, round)
	}
}

// Advance sends what a game wrote before it stopped calling [Streams.Flush].
func (s *Streams) Advance(now time.Duration) {
	if now-s.sentAt > 2*time.Second/time.Duration(s.cfg.Rate) && len(s.writing) > 0 {
		s.send(now, s.round+1)
	}
	s.Expire(now, false)
}

func (s *Streams) send(now time.Duration, round int64) {
	previous := s.round
	s.round, s.sentAt = round, now
	charter := s.mesh.Charter()
	if charter == nil || !charter.Present(s.mesh.ID()) {
		return
	}
	s.base, s.slow.slow = lww.MakeEntity(charter.Seat(s.mesh.ID()).Domain, 0), true
	rate := int64(s.cfg.Rate)
	slowTurn := func(f *flow) bool {
		var phase int64
		if len(s.writing) > fewFlows && f.record.Live().Traits.Policy != lww.Pinned {
			phase = int64(f.record.ID.Entity.Counter()%slowPhases) * rate / slowPhases
		}
		return (round+phase)/rate != (previous+phase)/rate
	}

	// What a round cannot afford goes first in the next, so nothing starves.
	allowance, first := s.mesh.Headroom()/s.cfg.Rate, s.resume
	s.resume = 0
	for i := range s.writing {
		at := (first + i) % len(s.writing)
		f := s.writing[at]
		if len(f.slots) == 0 {
			continue
		}
		before := allowance
		allowance -= s.sendFlow(now, f, slowTurn(f), allowance > 0 || f.record.Live().Traits.Policy == lww.Pinned && allowance > -link.MTU)
		if before > 0 && allowance <= 0 {
			s.resume = at + 1
		}
	}
	for _, b := range s.open {
		s.dispatch(now, b)
	}
	s.open = s.open[:0]
	if len(s.direct) > 2*mesh.MaxMembers {
		clear(s.direct)
	}
}

// sendFlow sends one entity's changes, and returns the bytes that its fast round cost.
func (s *Streams) sendFlow(now time.Duration, f *flow, slowTurn, affordable bool) (cost int) {
	var fast, slow, detailed uint64
	waiting := false
	for i := range f.slots {
		slot, bit := &f.slots[i], uint64(1)<<i
		if slot.unsentFast && affordable {
			fast |= bit
		}
		waiting = waiting || slot.unsentFast
		if slot.unsentSlow && slowTurn {
			slow |= bit
		}
		if slot.detailed {
			detailed |= bit
		}
	}
	if fast != 0 {
		s.stats.Sent++
	} else if waiting {
		s.stats.Deferred++
	}
	if fast|slow == 0 {
		return 0
	}
	audience := s.cfg.Audience(f.record, slow&detailed != 0)
	switch {
	case audience.Everyone && fast != 0:
		cost, slow = 2*s.add(now, &s.fast, f, fast|slow), fast|slow
	case audience.Scoped:
		fast |= slow & detailed
		s.add(now, &s.slow, f, slow&^detailed)
	default:
		s.add(now, &s.slow, f, slow)
	}
	for _, to := range audience.Peers {
		if s.direct[to] == nil {
			if s.direct == nil {
				s.direct = map[mesh.ID]*batch{}
			}
			s.direct[to] = &batch{to: to}
		}
		cost += s.add(now, s.direct[to], f, fast)
	}
	for i := range f.slots {
		slot, bit := &f.slots[i], uint64(1)<<i
		slot.unsentFast, slot.unsentSlow = slot.unsentFast && fast&bit == 0, slot.unsentSlow && slow&bit == 0
		if (fast|slow)&bit != 0 {
			slot.tick = max(slot.tick, s.tick) // Others now have it as of this frame.
		}
	}
	return cost
}

// add appends the slots in mask to a batch, and returns their size.
func (s *Streams) add(now time.Duration, b *batch, f *flow, mask uint64) (size int) {
	for mask != 0 {
		// An entity whose values do not fit one packet together goes as several entries.
		part, length := uint64(0), 0
		for i := range f.slots {
			if n := len(f.slots[i].value) + 2; mask>>i&1 != 0 && (part == 0 || length+n <= MaxValue) {
				part, length = part|1<<i, length+n
			}
		}
		if len(b.w)+length > streamChunk {
			s.dispatch(now, b)
		}
		if len(b.w) == 0 {
			s.start(b)
		}
		start, e := len(b.w), f.record.ID.Entity
		b.w = wire.Writer(binary.AppendUvarint(b.w, zigzag(int32(e-b.last)))).Byte(f.check).Uvarint(part)
		for i := range f.slots {
			if part>>i&1 != 0 {
				b.w = b.w.Bytes(f.slots[i].value)
			}
		}
		b.last, mask, size = e, mask&^part, size+len(b.w)-start
	}
	return size
}

func zigzag(n int32) uint64   { return uint64(uint32(n<<1 ^ n>>31)) }
func unzigzag(v uint64) int32 { return int32(uint32(v)>>1) ^ -int32(v&1) }

func (s *Streams) start(b *batch) {
	if b.to != 0 {
		b.w = b.w.Byte(byte(wire.Stream))
	} else {
		hops := byte(mesh.MaxHops)
		if b.slow {
			hops |= slowFlag
		}
		s.serial++
		seat := s.mesh.Charter().Seat(s.mesh.ID())
		b.w = b.w.Byte(byte(wire.StreamAll)).Byte(hops).Uint16(uint16(s.mesh.Charter().Shown(seat.Player, seat.Domain))).Byte(s.serial)
	}
	b.w, b.last, s.open = b.w.Uint16(uint16(s.tick)), s.base, append(s.open, b)
}

func (s *Streams) dispatch(now time.Duration, b *batch) {
	switch {
	case len(b.w) == 0:
	case b.to != 0:
		s.mesh.Send(now, b.to, b.w, fastSend)
	case b.slow:
		s.mesh.Spread(now, s.mesh.ID(), 0, b.w, slowRelay)
	default:
		s.mesh.Spread(now, s.mesh.ID(), 0, b.w, fastSend)
	}
	b.w = b.w[:0]
}
