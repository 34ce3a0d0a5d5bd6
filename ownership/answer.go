package ownership

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// A call addressed to a lease that has not arrived here waits this long for it.
const grantPatience = time.Second

// contest is a lease that was granted on request. Other requests that were addressed to it have lost.
type contest struct {
	entity lww.ID
	epoch  lww.Epoch
	at     time.Duration
}

// admit queues a call for the game. One caller may take up only a quarter of the queue's bytes.
func (l *Leases) admit(now time.Duration, c *Call) bool {
	in := &l.calls
	if len(in.inbox) >= maxCalls || in.inBytes > maxCallBytes {
		count, size := 0, 0
		for _, other := range in.inbox {
			if other.Peer == c.Peer {
				count, size = count+1, size+len(other.Data)
			}
		}
		if count >= maxCalls/4 || size > maxCallBytes/4 || len(in.inbox) >= 2*maxCalls || in.inBytes > 2*maxCallBytes {
			return false
		}
	}
	c.at, in.inbox, in.inBytes = now, append(in.inbox, c), in.inBytes+len(c.Data)
	return true
}

// Answer ends a call that this peer has taken. For a message, do it after committing what handling it wrote.
func (l *Leases) Answer(now time.Duration, c *Call, outcome Outcome, data []byte) {
	if c.Peer == l.self {
		l.answered(now, l.self, c.number, outcome, data)
		return
	}
	l.mesh.Post(now, c.Peer, wire.Start(wire.CallReply).Uvarint(c.number).Byte(byte(outcome)).Raw(data), mesh.Normal)
}

// TakeCalls returns the requests for leases, or else the messages, that this
// peer may handle at a tick. Each must be answered, or given to [Leases.Decide].
func (l *Leases) TakeCalls(now time.Duration, tick clock.Tick, requests bool) (taken []*Call) {
	l.sift(now, func(c *Call, r *lww.Record) bool {
		mine := r == nil || r.Live().Holder == 0 || l.Holds(r, tick)
		if !mine || (c.Kind == ForLease) != requests || c.Timed && c.Tick > tick {
			return false
		}
		taken = append(taken, c)
		return true
	})
	return taken
}

// bounceCalls sends back the calls for leases that have gone, while the game is not there to.
func (l *Leases) bounceCalls(now time.Duration) {
	l.sift(now, func(*Call, *lww.Record) bool { return false })
}

// sift answers the calls that are not for this peer, and offers the rest to take.
func (l *Leases) sift(now time.Duration, take func(*Call, *lww.Record) bool) {
	l.calls.contested = slices.DeleteFunc(l.calls.contested, func(c contest) bool { return now-c.at > l.cfg.CallTimeout })
	l.calls.inbox = slices.DeleteFunc(l.calls.inbox, func(c *Call) (gone bool) {
		r := l.store.Record(c.Entity)
		switch {
		case now-c.at > 2*l.cfg.CallTimeout && (!c.Timed || l.Here(c.Peer) == nil):
			gone = true // Its caller has long given up.
		case l.Here(c.Peer) == nil && now-c.at < grantPatience:
		case c.Kind == ToPeer:
			gone = take(c, nil)
		case r != nil && r.Live() != nil && l.addressee(r.Live()) == l.self:
			gone = take(c, r)
		case now-c.at < grantPatience && (r == nil || r.Winning() == nil || c.ahead(r.Winning().Epoch)):
		default:
			l.sendBack(now, c)
			gone = true
		}
		if gone {
			l.calls.inBytes -= len(c.Data)
		}
		return gone
	})
}

func (c *Call) ahead(of lww.Epoch) bool {
	return c.epoch.Term.Number > of.Term.Number || c.epoch.Term == of.Term && c.epoch.Counter > of.Counter
}

func (l *Leases) sendBack(now time.Duration, c *Call) {
	if c.Kind == ForLease && slices.ContainsFunc(l.calls.contested, func(o contest) bool { return o.entity == c.Entity && o.epoch == c.epoch }) {
		l.Answer(now, c, Refused, []byte("another request came first"))
	} else {
		l.Answer(now, c, moved, nil)
	}
}

// Decide answers a request for a lease, and grants it unless something forbids that.
func (l *Leases) Decide(now time.Duration, tick clock.Tick, c *Call, approved bool) {
	refuse := func(reason string) { l.Answer(now, c, Refused, []byte(reason)) }
	switch r := l.store.Record(c.Entity); {
	case r != nil && r.Live() != nil && r.Live().Traits.Policy != lww.Request:
		refuse("its policy does not take requests")
	case r == nil || !l.Holds(r, tick):
		l.sendBack(now, c)
	case c.Peer == l.self:
		l.Answer(now, c, Handled, nil)
	case r.Live().Cell(Locked) != nil:
		refuse("its holder has locked it")
	case !approved:
		refuse("its holder said no")
	case l.Here(c.Peer) == nil:
		l.Answer(now, c, moved, nil)
	case !within(l.Here(c.Peer).Scope, scopeOf(r.Live())):
		refuse("the asker is not in its scope")
	default:
		l.calls.contested = append(l.calls.contested[max(0, len(l.calls.contested)+1-maxCalls):], contest{c.Entity, r.Live().Epoch, now})
		l.Commit(now, tick, []lww.Op{l.grant(r, c.Peer)})
		l.Answer(now, c, Handled, nil)
	}
}

// Addressee returns who answers for an entity. A shared one has no holder, so its supervisor does.
func (l *Leases) Addressee(lease *lww.Lease) mesh.ID { return l.addressee(lease) }

// GrantRequest hands a live entity to the member that has asked for it, or says why not.
// With neither, the lease has moved or the asker is out of reach, and it should ask again.
func (l *Leases) GrantRequest(now time.Duration, tick clock.Tick, r *lww.Record, asker mesh.ID, approved bool) (refusal string, granted bool) {
	lease := r.Live()
	switch {
	case lease.Traits.Policy != lww.Request:
		return "its policy does not take requests", false
	case !l.Holds(r, tick):
		return "", false
	case asker == l.self:
		return "", true
	case r == l.Scope(""):
		return "the room's own state stays with the host", false
	case lease.Cell(Locked) != nil:
		return "its holder has locked it", false
	case !approved:
		return "its holder said no", false
	case l.Here(asker) == nil:
		return "", false
	case !within(l.Here(asker).Scope, scopeOf(lease)):
		return "the asker is not in its scope", false
	}
	l.Commit(now, tick, []lww.Op{l.grant(r, asker)})
	return "", true
}
