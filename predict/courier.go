package predict

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/peer"
)

const (
	// redundancy is how many ticks of commands each packet carries.
	redundancy = 6
	// reportInterval is how often a holder reports transit times, and how often
	// a client with nothing to say sends an empty packet to be timed.
	reportInterval = 100 * time.Millisecond
	// marginTicks covers the wait for a frame, and one lost packet. For lossMemory
	// after a client's packet has gone missing, lossTicks more cover three in a row.
	marginTicks, lossTicks = 2, 2
	lossMemory             = 30 * time.Second
	// forgetAfter is how long an entity goes without a command before its holder
	// no longer counts towards the lead. An authority always counts.
	forgetAfter = time.Minute
)

// A batch is an author's latest commands for one holder.
type batch[C any] struct {
	_        struct{} `cbor:",toarray"`
	Serial   uint8
	Sent     int64 // room time in milliseconds
	Tick     peer.Tick
	Commands []batched[C]
}

type batched[C any] struct {
	_      struct{} `cbor:",toarray"`
	Age    uint8    // ticks before the batch's
	Entity peer.Entity
	Value  C
}

// transits carries the longest recent transit of a client's batches, in milliseconds.
var transits = peer.NewChannel[int64]("predict.transit", peer.Unreliable, peer.Priority(1))

// A courier carries commands to the holders of their entities, and keeps this
// peer far enough ahead of the farthest of them.
type courier[C any] struct {
	peer    *peer.Peer
	batches peer.Channel[batch[C]]
	history peer.Tick

	started  bool
	now      time.Duration
	targets  map[peer.Entity]time.Duration // when each was last commanded
	holders  map[peer.Domain]*holder
	ahead    time.Duration
	sentTick peer.Tick

	clients  map[peer.Domain]*client
	reported time.Duration
}

type holder struct {
	lead   *Lead
	wanted bool
	sent   time.Duration
	serial uint8
}

type client struct {
	serial            uint8
	heard, lossyUntil time.Duration
	slowest           time.Duration // transit since the last report
}

func newCourier[C any](p *peer.Peer, history int) courier[C] {
	return courier[C]{
		peer:    p,
		batches: peer.NewChannel[batch[C]]("predict.commands", peer.Unreliable, peer.Priority(1)),
		history: peer.Tick(history),
		targets: map[peer.Entity]time.Duration{},
		holders: map[peer.Domain]*holder{},
		clients: map[peer.Domain]*client{},
	}
}

// aim notes that e has just been commanded.
func (c *courier[C]) aim(e peer.Entity) { c.targets[e] = c.now }

// holderOf returns the other member that holds e, if one does.
func (c *courier[C]) holderOf(e peer.Entity) (peer.Domain, bool) {
	info, ok := c.peer.Info(e)
	return info.Holder, ok && info.Holder != peer.Nobody && info.Holder != c.peer.Domain()
}

// survey brings the set of holders up to date.
func (c *courier[C]) survey() {
	p := c.peer
	want := func(d peer.Domain) {
		if !slices.ContainsFunc(p.Members(), func(m peer.Member) bool { return m.Domain == d }) {
			return
		}
		if c.holders[d] == nil {
			lead := NewLead(peer.Tick(marginTicks).Start(p.TickRate()), (c.history / 2).Start(p.TickRate()))
			lead.Observe(p.RoundTrip(d) / 2)
			c.holders[d] = &holder{lead: lead}
		}
		c.holders[d].wanted = true
	}
	for _, h := range c.holders {
		h.wanted = false
	}
	if p.Domain() != peer.AuthorityDomain {
		want(peer.AuthorityDomain)
	}
	for e, at := range c.targets {
		if (c.now - at).Abs() > forgetAfter {
			delete(c.targets, e)
		} else if d, ok := c.holderOf(e); ok {
			want(d)
		}
	}
	maps.DeleteFunc(c.holders, func(_ peer.Domain, h *holder) bool { return !h.wanted })
}

// lead returns how far ahead of room time to run.
func (c *courier[C]) lead(now time.Duration) time.Duration {
	elapsed := max(now-c.now, 0)
	c.now = now
	c.survey()
	for d, transit := range transits.Receive(c.peer) {
		if h := c.holders[d]; h != nil {
			h.lead.Observe(time.Duration(transit) * time.Millisecond)
		}
	}
	var want time.Duration
	for _, h := range c.holders {
		want = max(want, h.lead.Advance(now))
	}
	// Gaining or losing a holder must not make the world jump, or stand still.
	if !c.started {
		c.started, c.ahead = true, want
	}
	c.ahead = approach(c.ahead, want, elapsed)
	return c.ahead
}

// receive hands over the commands that have come, and times their batches.
func (c *courier[C]) receive(now time.Duration, admit func(Command[C])) {
	for from, b := range c.batches.Receive(c.peer) {
		cl := c.clients[from]
		if cl == nil {
			cl = &client{}
			c.clients[from] = cl
		} else if b.Serial != cl.serial+1 {
			cl.lossyUntil = now + lossMemory
		}
		cl.serial, cl.heard = b.Serial, now
		cl.slowest = max(cl.slowest, now-time.Duration(b.Sent)*time.Millisecond)
		for _, cmd := range b.Commands {
			admit(Command[C]{Cause{Tick: b.Tick - peer.Tick(cmd.Age), Author: from, Entity: cmd.Entity}, cmd.Value})
		}
	}
	if (now - c.reported).Abs() >= reportInterval {
		c.report(now)
	}
}

// report tells each client that has been heard from how long to allow for a command.
func (c *courier[C]) report(now time.Duration) {
	for _, d := range slices.Sorted(maps.Keys(c.clients)) {
		switch cl := c.clients[d]; {
		case (now - cl.heard).Abs() > lossMemory:
			delete(c.clients, d)
		case cl.heard > c.reported:
			if now < cl.lossyUntil {
				cl.slowest += peer.Tick(lossTicks).Start(c.peer.TickRate())
			}
			transits.Send(c.peer, d, cl.slowest.Milliseconds())
			cl.slowest = 0
		}
	}
	c.reported = now
}

// send gives each holder this peer's latest commands for what it now holds.
func (c *courier[C]) send(now time.Duration, tick peer.Tick, commands *Buffer[C]) (err error) {
	if tick == c.sentTick {
		return nil
	}
	// After a long frame, every tick that it simulated is new.
	ages := min(max(tick-c.sentTick, redundancy), c.history/2, 255)
	c.sentTick = tick
	c.survey()

	due := map[peer.Domain][]batched[C]{}
	for age := ages - 1; age >= 0; age-- {
		for _, cmd := range commands.At(tick - age) {
			if cmd.Author != c.peer.Domain() {
				continue
			}
			if d, ok := c.holderOf(cmd.Entity); ok {
				due[d] = append(due[d], batched[C]{Age: uint8(age), Entity: cmd.Entity, Value: cmd.Value})
			}
		}
	}
	for _, d := range slices.Sorted(maps.Keys(c.holders)) {
		if h := c.holders[d]; len(due[d]) > 0 || (now-h.sent).Abs() >= reportInterval {
			h.sent = now
			err = errors.Join(err, c.post(d, batch[C]{Sent: now.Milliseconds(), Tick: tick, Commands: due[d]}))
		}
	}
	return err
}

// post sends a batch, in halves if it is more than a packet holds. A batch that
// the network cannot take just now is as good as lost, which is allowed for.
func (c *courier[C]) post(to peer.Domain, b batch[C]) error {
	b.Serial = c.holders[to].serial + 1
	err := c.batches.Send(c.peer, to, b).Err()
	if err == nil {
		c.holders[to].serial++
	}
	if half := len(b.Commands) / 2; half > 0 && errors.Is(err, peer.ErrTooLarge) {
		first, second := b, b
		first.Commands, second.Commands = b.Commands[:half], b.Commands[half:]
		return errors.Join(c.post(to, first), c.post(to, second))
	}
	if errors.Is(err, peer.ErrTooLarge) || errors.Is(err, peer.ErrInvalid) {
		return fmt.Errorf("predict: send a command: %w", err)
	}
	return nil
}
