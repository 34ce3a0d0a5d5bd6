package delivery

import (
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// desk has the calls and requests that have come for entities, in order of arrival.
type desk struct {
	cfg    *Config
	pasts  *pasts
	answer func(time.Duration, *Message, Reply)

	calls []*Message
	bytes int
	// closed has when each [round] was first sent back.
	closed map[callersRound]time.Duration
	// granted has when each lease was granted on request. Other requests that were addressed to it have lost.
	granted map[lease]time.Duration
}

type callersRound struct {
	caller mesh.ID
	round  uint64
}

type lease struct {
	entity lww.ID
	epoch  lww.Epoch
}

func newDesk(cfg *Config, p *pasts, answer func(time.Duration, *Message, Reply)) *desk {
	return &desk{cfg: cfg, pasts: p, answer: answer, closed: map[callersRound]time.Duration{}, granted: map[lease]time.Duration{}}
}

func (d *desk) admit(now time.Duration, m *Message) {
	if !d.hasRoomFor(m.Peer) {
		d.answer(now, m, Reply{Outcome: Busy})
		return
	}
	d.calls = append(d.calls, m)
	d.bytes += len(m.Data)
}

// hasRoomFor lets callers share a second queueful once the first is full, a quarter each, so that one cannot shut out the rest.
func (d *desk) hasRoomFor(caller mesh.ID) bool {
	if len(d.calls) < maxCalls && d.bytes <= maxCallBytes {
		return true
	}
	count, size := 0, 0
	for _, m := range d.calls {
		if m.Peer == caller {
			count++
			size += len(m.Data)
		}
	}
	return count < maxCalls/4 && size <= maxCallBytes/4 && len(d.calls) < 2*maxCalls && d.bytes <= 2*maxCallBytes
}

// take returns the calls of a kind whose entities this peer may write at a tick.
func (d *desk) take(now time.Duration, tick clock.Tick, kind Kind) (taken []*Message) {
	d.sift(now, func(m *Message) bool {
		due := m.Kind == kind && d.cfg.Leases.MayWrite(m.Entity, tick)
		if due {
			taken = append(taken, m)
		}
		return due
	})
	return taken
}

// sift answers the calls that are not for this peer, and offers the rest to take.
func (d *desk) sift(now time.Duration, take func(*Message) bool) {
	patience := 2 * d.cfg.CallTimeout
	maps.DeleteFunc(d.closed, func(_ callersRound, at time.Duration) bool { return now-at > patience })
	maps.DeleteFunc(d.granted, func(_ lease, at time.Duration) bool { return now-at > patience })
	d.calls = slices.DeleteFunc(d.calls, func(m *Message) bool {
		holder, _, live := d.cfg.Leases.Addressee(m.Entity)
		_, closed := d.closed[callersRound{m.Peer, m.round}]
		switch v := d.pasts.check(now, m.ticket); {
		case v == lost || now-m.at > patience:
			d.answer(now, m, Reply{Outcome: Undelivered})
		case v == waiting && !closed:
			return false
		case closed || !live || holder != d.cfg.Self:
			d.sendBack(now, m)
		case !take(m):
			return false
		}
		d.bytes -= len(m.Data)
		return true
	})
}

func (d *desk) sendBack(now time.Duration, m *Message) {
	if _, beaten := d.granted[lease{m.Entity, m.epoch}]; beaten && m.Kind == ForLease {
		d.answer(now, m, Reply{Outcome: Refused, Data: []byte("another request came first")})
		return
	}
	d.answer(now, m, Reply{Outcome: Moved})
}

// closeRound notes that a call has been sent back, so that the rest of its round is too, even if the lease returns.
func (d *desk) closeRound(now time.Duration, m *Message) {
	if m.Kind == ToHolder && len(d.closed) < 2*maxCalls {
		d.closed[callersRound{m.Peer, m.round}] = now
	}
}

func (d *desk) decide(now time.Duration, tick clock.Tick, request *Message, approved bool) {
	_, epoch, _ := d.cfg.Leases.Addressee(request.Entity)
	refusal, granted := d.cfg.Leases.Grant(now, tick, request.Entity, request.Peer, approved)
	switch {
	case granted:
		if request.Peer != d.cfg.Self && len(d.granted) < 2*maxCalls {
			d.granted[lease{request.Entity, epoch}] = now
		}
		d.answer(now, request, Reply{Outcome: Handled})
	case refusal != "":
		d.answer(now, request, Reply{Outcome: Refused, Data: []byte(refusal)})
	default:
		d.sendBack(now, request)
	}
}
