package delivery

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// The limits on calls: this peer's that await an outcome, and others' that await this peer's game.
	maxCalls     = 4096
	maxCallBytes = 32 << 20
	// A call that was sent back waits this long to hear where the lease went, and then tries the same holder again.
	movedPause = 100 * time.Millisecond
	// writesGrace is how long a caller waits for a handler's writes once the peer that answered is away.
	writesGrace = 2 * time.Second
)

// call is one of this peer's, from when it is made until it has an outcome.
type call struct {
	*Message
	state callState
	// since is when the state last changed.
	madeAt, since time.Duration
	// named is set once a broadcast has said that it follows this call.
	named bool
	// reply and its ticket are set once it is answered.
	reply  Reply
	ticket ticket
}

type callState uint8

const (
	unsent callState = iota
	sent
	// answered means that the reply has come, and waits for what its sender had written.
	answered
	ended
)

// line is the calls that must keep their order: those to one member, or those of one method on one entity.
type line struct {
	kind   Kind
	peer   mesh.ID
	entity lww.ID
	name   string
}

func (c *call) line() line {
	if c.Kind == ToPeer {
		return line{kind: ToPeer, peer: c.Peer}
	}
	return line{kind: c.Kind, entity: c.Entity, name: c.Name}
}

// round is the calls of a line that are with one holder. Once that holder sends
// one back it sends back all that follow, and they start a new round together.
// Otherwise a later call could reach the next holder while an earlier one was on its way back.
type round struct {
	last   *call
	closed bool
}

// outbox has this peer's calls.
type outbox struct {
	cfg   *Config
	pasts *pasts
	// loopback takes a call that is for this peer itself.
	loopback func(time.Duration, *Message)

	// calls is in order of serial.
	calls   []*call
	bytes   int
	results []Result
	// rounds has the lines whose last call is with a holder.
	rounds    map[line]*round
	lastRound uint64
	// mailed counts the messages to each member alone.
	mailed map[mesh.ID]uint64
}

func newOutbox(cfg *Config, p *pasts, loopback func(time.Duration, *Message)) *outbox {
	return &outbox{cfg: cfg, pasts: p, loopback: loopback, rounds: map[line]*round{}, mailed: map[mesh.ID]uint64{}}
}

func (o *outbox) add(now time.Duration, m *Message) {
	if len(o.calls) >= maxCalls || o.bytes > maxCallBytes {
		o.results = append(o.results, Result{m, Reply{Outcome: Busy}})
		return
	}
	o.calls = append(o.calls, &call{Message: m, madeAt: now, since: now - movedPause})
	o.bytes += len(m.Data)
}

func (o *outbox) setState(now time.Duration, c *call, state callState) {
	c.state, c.since = state, now
	if r := o.rounds[c.line()]; r != nil && r.last == c && state != sent {
		delete(o.rounds, c.line())
	}
}

func (o *outbox) end(now time.Duration, c *call, reply Reply) {
	o.setState(now, c, ended)
	o.bytes -= len(c.Data)
	o.results = append(o.results, Result{c.Message, reply})
}

func (o *outbox) sweep() {
	o.calls = slices.DeleteFunc(o.calls, func(c *call) bool { return c.state == ended })
}

// pump sends the calls that can go, and ends those for which there is no more hope.
func (o *outbox) pump(now time.Duration) {
	held := map[line]bool{}
	for _, c := range o.calls {
		late := now-c.madeAt > o.cfg.CallTimeout && (!c.Timed || o.cfg.Room.Tick(now-o.cfg.CallTimeout) > c.Tick)
		switch {
		case c.state == unsent && late:
			o.end(now, c, Reply{Outcome: Undelivered})
		case c.state == unsent:
			held[c.line()] = held[c.line()] || !o.send(now, c)
		case c.state == sent && (late || o.away(c.Peer)):
			o.end(now, c, Reply{Outcome: Unknown})
		case c.state == sent && c.Kind == ToHolder && o.rounds[c.line()] == nil:
			held[c.line()] = true // The rest of its round has come back, but a stalled game may have this one in hand.
		}
	}
	o.sweep()
}

// forgetStrangers drops the counts of those who have lost their seats.
func (o *outbox) forgetStrangers() {
	maps.DeleteFunc(o.mailed, func(id mesh.ID, _ uint64) bool { return o.cfg.Room.Whereabouts(id) == Stranger })
}

func (o *outbox) away(id mesh.ID) bool {
	where := o.cfg.Room.Whereabouts(id)
	return where == Away || where == Stranger
}

// send reports false if the call must wait, and with it the rest of its line.
func (o *outbox) send(now time.Duration, c *call) bool {
	if c.Kind == ToPeer && o.away(c.Peer) {
		o.end(now, c, Reply{Outcome: NoMember})
		return true
	}
	r := o.rounds[c.line()]
	switch {
	case c.Kind == ToPeer:
		c.ordinal = o.mailed[c.Peer] + 1
	case r != nil && r.closed:
		return false
	case r != nil:
		c.Peer, c.epoch, c.round = r.last.Peer, r.last.epoch, r.last.round
	default:
		holder, epoch, live := o.cfg.Leases.Addressee(c.Entity)
		if !live {
			o.end(now, c, Reply{Outcome: NoEntity})
			return true
		}
		if epoch == c.epoch && now-c.since < movedPause {
			return false
		}
		o.lastRound++
		c.Peer, c.epoch, c.round = holder, epoch, o.lastRound
	}
	local := c.Peer == o.cfg.Self
	if !local && (o.cfg.Room.Whereabouts(c.Peer) != Here || !o.pasts.post(now, c.Peer, wire.Call, c.Lane, c.appendCall)) {
		return false
	}
	o.setState(now, c, sent)
	if c.Kind == ToHolder {
		o.rounds[c.line()] = &round{last: c}
	}
	if c.Kind == ToPeer {
		o.mailed[c.Peer] = c.ordinal
	}
	if local {
		o.loopback(now, new(*c.Message))
	}
	return true
}

func (o *outbox) answered(now time.Duration, from mesh.ID, serial uint64, reply Reply, t ticket) {
	i, found := slices.BinarySearchFunc(o.calls, serial, func(c *call, serial uint64) int { return cmp.Compare(c.serial, serial) })
	if !found || o.calls[i].Peer != from || o.calls[i].state != sent {
		return
	}
	c := o.calls[i]
	if reply.Outcome != Moved {
		c.reply, c.ticket = reply, t
		o.setState(now, c, answered)
		return
	}
	if r := o.rounds[c.line()]; r != nil && r.last.round == c.round {
		r.closed = true
	}
	o.setState(now, c, unsent)
}

func (o *outbox) takeResults(now time.Duration, tick clock.Tick) []Result {
	for _, c := range o.calls {
		if c.state != answered {
			continue
		}
		v := o.pasts.check(now, c.ticket)
		hopeless := v == lost || now-c.madeAt > o.cfg.CallTimeout && now-c.since > writesGrace || o.away(c.Peer) && now-c.since > writesGrace
		switch {
		case v == ready && !o.awaitsLease(c, tick):
			o.end(now, c, c.reply)
		case hopeless && c.reply.Outcome == Handled:
			o.end(now, c, Reply{Outcome: Unknown})
		case hopeless:
			o.end(now, c, c.reply)
		}
	}
	o.sweep()
	results := o.results
	o.results = nil
	return results
}

// awaitsLease reports whether a request has been granted, and its lease cannot be written yet.
func (o *outbox) awaitsLease(c *call, tick clock.Tick) bool {
	if c.Kind != ForLease || c.reply.Outcome != Handled {
		return false
	}
	holder, epoch, live := o.cfg.Leases.Addressee(c.Entity)
	return live && !o.cfg.Leases.MayWrite(c.Entity, tick) && (epoch == c.epoch || holder == o.cfg.Self)
}

// sendsBefore returns the messages to single members that a broadcast could overtake on its
// channel. It leaves out those that an earlier broadcast has named, as this one waits behind that.
func (o *outbox) sendsBefore(broadcast *Message) (earlier []*Message) {
	if broadcast.Timed {
		return nil
	}
	for _, c := range o.calls {
		if c.Kind == ToPeer && c.Name == broadcast.Name && !c.Timed && !c.named && c.state <= sent {
			c.named = true
			earlier = append(earlier, c.Message)
		}
	}
	return earlier
}

// postedThrough returns the serial up to which each message to a member has been mailed, or never will be.
func (o *outbox) postedThrough(to mesh.ID, latest uint64) uint64 {
	for _, c := range o.calls {
		if c.Kind == ToPeer && c.Peer == to && c.state == unsent {
			return c.serial - 1
		}
	}
	return latest
}

func (o *outbox) anyUnsent() bool {
	return slices.ContainsFunc(o.calls, func(c *call) bool { return c.state == unsent && c.Kind != ForLease })
}
