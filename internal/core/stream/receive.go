package stream

import (
	"errors"
	"maps"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// byteRate bounds the values that one writer is heard to stream in a second, as they are once decoded. They
	// expire, so it also bounds the memory that they take. A writer keeps to half. A message counts as at least leastCharge.
	byteRate    = 8 << 20
	leastCharge = 2 << 10
	// A reader that lacks a baseline says so this often.
	lackInterval = 100 * time.Millisecond
)

var ackDelivery = mesh.Delivery{Lane: mesh.Fresh, Patience: 2 * time.Millisecond}

// receiver relays, decodes and acknowledges others' streams.
type receiver struct {
	mesh    *mesh.Mesh
	overlay *overlay
	writers map[mesh.ID]*writer
	decoder decoder
	scratch wire.Writer
}

// writer is what a receiver keeps of one other member.
type writer struct {
	// seen has its last messages to everyone, by serial number and tick. It need not be exact: the hop limit ends whatever it misses.
	seen             [64]uint32
	direct, everyone baselines
	// paidAt is when what it has sent will have been paid for at byteRate.
	paidAt, heardAt, ackedAt time.Duration
}

func (w *writer) charge(now time.Duration, bytes int) {
	w.paidAt = max(w.paidAt, now) + time.Duration(bytes)*time.Second/byteRate
}

// heard returns the state of a writer, or nil if it has no seat or is over its quota.
func (rc *receiver) heard(now time.Duration, seat *charter.Seat) *writer {
	if seat == nil || seat.Standing.Gone() || seat.ID == rc.mesh.ID() {
		return nil
	}
	w := rc.writers[seat.ID]
	if w == nil {
		w = &writer{paidAt: now, ackedAt: now - lackInterval}
		rc.writers[seat.ID] = w
	}
	w.heardAt = now
	if w.paidAt > now+time.Second {
		return nil
	}
	return w
}

func (rc *receiver) onDirect(now time.Duration, from *charter.Seat, r wire.Reader) error {
	tick, w := r.Uint16(), rc.heard(now, from)
	if r.Err() != nil || w == nil {
		return r.Err()
	}
	return rc.read(now, from, w, &w.direct, tick, r.Rest())
}

// onBroadcast relays a message as it came, and then reads it.
func (rc *receiver) onBroadcast(now time.Duration, via mesh.ID, msg []byte) error {
	_, r := wire.Open(msg)
	hops, domain, serial, tick := r.Byte(), lww.Domain(r.Uint16()), r.Byte(), r.Uint16()
	from := rc.mesh.Charter().Owner(domain)
	w := rc.heard(now, from)
	// The writer is only claimed, so the message must at least have come the way that the writer's do.
	if r.Err() != nil || w == nil || !rc.mesh.OnRoute(now, from.ID, via) {
		return r.Err()
	}
	seen, name := &w.seen[int(serial)%len(w.seen)], 1<<24|uint32(tick)<<8|uint32(serial)
	if *seen == name {
		return nil
	}
	*seen = name
	if left := hops &^ slowFlag; left > 0 && left <= mesh.MaxHops {
		d := fastRelay
		if hops&slowFlag != 0 {
			d = slowRelay
		}
		rc.scratch = append(rc.scratch[:0], msg...)
		rc.scratch[1]--
		rc.mesh.Spread(now, from.ID, via, rc.scratch, d)
	}
	return rc.read(now, from, w, &w.everyone, tick, r.Rest())
}

// baseOf returns the id from which a writer's messages count: about where it began to mint.
// It is rounded, so that the two ends still agree while a merge moves that on a little.
func baseOf(writer *charter.Seat) lww.Entity {
	return lww.MakeEntity(writer.Domain, writer.First&^0xff)
}

// expandTick returns the tick nearest to near that ends in these 16 bits.
func expandTick(near clock.Tick, low uint16) clock.Tick {
	return near + clock.Tick(int16(low-uint16(near)))
}

func (rc *receiver) read(now time.Duration, from *charter.Seat, w *writer, kept *baselines, lowTick uint16, body []byte) error {
	d, err := rc.decoder.decode(now, body, baseOf(from), lowTick, kept)
	w.charge(now, max(len(d.bytes), leastCharge))
	lacking := errors.Is(err, errNoBaseline)
	if err == nil && d.ackNow || lacking && now-w.ackedAt >= lackInterval {
		w.ackedAt = now
		rc.scratch = kept.appendAck(now, rc.scratch[:0].Byte(byte(wire.StreamAck)).Flags(kept == &w.everyone))
		rc.mesh.Send(now, from.ID, rc.scratch, ackDelivery)
	}
	if lacking {
		return nil
	}
	present := rc.mesh.Tick(now)
	tick, horizon := expandTick(present, lowTick), present+clock.Tick(rc.mesh.TickRate())
	if err == nil && tick <= horizon && rc.mesh.Clock().Ready() {
		for i := range d.values {
			rc.overlay.hear(now, from.ID, &d.values[i], tick, horizon)
		}
	}
	return err
}

func (rc *receiver) expire(now time.Duration) {
	maps.DeleteFunc(rc.writers, func(_ mesh.ID, w *writer) bool { return now-w.heardAt > 2*readerMemory })
}
