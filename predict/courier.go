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
	// redundancy is how many packets in a row carry each command.
	redundancy = 6
	// reportInterval is how often a holder reports transit times, and how often
	// a client with nothing to say sends an empty packet to be timed.
	reportInterval = 100 * time.Millisecond
	// marginTicks covers the wait for a frame, and one lost packet.
	marginTicks = 2
	// forgetAfter is how long an entity goes without a command before its holder
	// no longer counts towards the lead. An authority always counts.
	forgetAfter = time.Minute
)

// A batch is an author's latest commands for one holder.
type batch[C any] struct {
	_      struct{} `cbor:",toarray"`
	Serial uint8
	// Opening says that the author has only just begun to send to this holder, so its lead may be short.
	Opening bool
	// Follows says that it is a later part of a batch that did not fit a packet.
	Follows  bool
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

func batchesOf[C any]() peer.Channel[batch[C]] {
	return peer.NewChannel[batch[C]]("predict.commands", peer.Unreliable, peer.Priority(1))
}

// transits carries the longest recent transit of a client's batches, in milliseconds.
var transits = peer.NewChannel[int64]("predict.transit", peer.Unreliable, peer.Priority(1))

// A courier carries commands to the holders of their entities, and keeps this
// peer far enough ahead of the farthest of them.
type courier[C any] struct {
	peer    *peer.Peer
	batches peer.Channel[batch[C]]
	history peer.Tick
	grace   peer.Tick

	started bool
	now     time.Duration
	targets map[peer.Entity]*target
	holders map[peer.Domain]*holder
	// serials outlast the holders, since a member that gets a lease back still remembers the last batches.
	serials map[peer.Domain]uint8
	ahead   time.Duration
	// sent has the world's tick at each of the last sends, oldest first.
	sent [redundancy]peer.Tick
}

// A target is an entity that this peer has lately commanded.
type target struct {
	commanded time.Duration
	holder    peer.Domain
	epoch     peer.Epoch
	// resends counts the packets that have yet to carry what its last holder may not have run.
	resends int
}

type holder struct {
	lead      *Lead
	wanted    bool
	met, sent time.Duration
}

func newCourier[C any](p *peer.Peer, history int, grace peer.Tick) courier[C] {
	return courier[C]{
		peer:    p,
		batches: batchesOf[C](),
		history: peer.Tick(history),
		grace:   grace,
		targets: map[peer.Entity]*target{},
		holders: map[peer.Domain]*holder{},
		serials: map[peer.Domain]uint8{},
	}
}

// aim notes that e has just been commanded.
func (c *courier[C]) aim(e peer.Entity) {
	if c.targets[e] == nil {
		info, _ := c.peer.Info(e)
		c.targets[e] = &target{epoch: info.Epoch}
	}
	c.targets[e].commanded = c.now
}

// survey brings the targets and their holders up to date.
func (c *courier[C]) survey() {
	p := c.peer
	want := func(d peer.Domain) {
		// A holder that is out of reach keeps its lead, which is needed as soon as it is back.
		if c.holders[d] == nil {
			if !slices.ContainsFunc(p.Members(), func(m peer.Member) bool { return m.Domain == d }) {
				return
			}
			lead := NewLead(peer.Tick(marginTicks).Start(p.TickRate()), (c.history / 2).Start(p.TickRate()))
			lead.Observe(p.RoundTrip(d) / 2)
			c.holders[d] = &holder{lead: lead, met: c.now}
		}
		c.holders[d].wanted = true
	}
	for _, h := range c.holders {
		h.wanted = false
	}
	if p.Domain() != peer.AuthorityDomain {
		want(peer.AuthorityDomain)
	}
	for e, t := range c.targets {
		info, exists := p.Info(e)
		if !exists || (c.now-t.commanded).Abs() > forgetAfter {
			delete(c.targets, e)
			continue
		}
		if info.Epoch != t.epoch {
			t.epoch, t.resends = info.Epoch, redundancy
		}
		t.holder = info.Holder
		if t.holder != p.Domain() {
			want(t.holder)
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

// firstInput returns the first tick of a frame, from first to head, that should
// take input. A key that went into a command too old to run would be lost, so
// after a long frame it waits for a tick that the holder will still accept.
func (c *courier[C]) firstInput(first, head peer.Tick) peer.Tick {
	switch {
	case len(c.holders) == 0:
		return first
	case (head - first).Start(c.peer.TickRate()) >= dropout:
		return head
	}
	return max(first, head-maxLate)
}

// send gives each holder this peer's latest commands for what it now holds.
func (c *courier[C]) send(now time.Duration, tick peer.Tick, commands *Buffer[C]) (err error) {
	fresh := tick - c.sent[redundancy-1]
	if fresh == 0 {
		return nil
	}
	c.survey()
	due := c.due(tick, commands)
	copy(c.sent[:], c.sent[1:])
	c.sent[redundancy-1] = tick

	// A slow frame holds its first commands up, so it counts as transit. If frames stay slow, the lead grows to cover them.
	sent := now - min(max(fresh-marginTicks, 0), maxLate).Start(c.peer.TickRate())
	for _, d := range slices.Sorted(maps.Keys(c.holders)) {
		if h := c.holders[d]; len(due[d]) > 0 || (now-h.sent).Abs() >= reportInterval {
			h.sent = now
			err = errors.Join(err, c.post(d, batch[C]{Opening: (now - h.met).Abs() < handoffGrace, Sent: sent.Milliseconds(), Tick: tick, Commands: due[d]}))
		}
	}
	return err
}

// due returns the commands that each holder should be sent at tick, oldest first.
func (c *courier[C]) due(tick peer.Tick, commands *Buffer[C]) map[peer.Domain][]batched[C] {
	recent := min(max(tick-c.sent[0], redundancy), 2*maxLate)
	due := map[peer.Domain][]batched[C]{}
	// A command is filed on its intent tick, or a little later if this peer has held its entity.
	for filed := tick - max(c.grace, recent) + 1; filed <= tick+maxLate; filed++ {
		for _, cmd := range commands.At(filed) {
			t, age := c.targets[cmd.Entity], tick-cmd.Tick
			if t != nil && cmd.Author == c.peer.Domain() && (age < recent || age < c.grace && t.resends > 0) {
				due[t.holder] = append(due[t.holder], batched[C]{Age: uint8(age), Entity: cmd.Entity, Value: cmd.Value})
			}
		}
	}
	for _, t := range c.targets {
		t.resends = max(t.resends-1, 0)
	}
	return due
}

// post sends a batch, in halves if it is more than a packet holds. A batch that
// the network cannot take just now is as good as lost, which is allowed for.
func (c *courier[C]) post(to peer.Domain, b batch[C]) error {
	b.Serial = c.serials[to] + 1
	err := c.batches.Send(c.peer, to, b).Err()
	if err == nil {
		c.serials[to]++
	}
	if half := len(b.Commands) / 2; half > 0 && errors.Is(err, peer.ErrTooLarge) {
		first, second := b, b
		first.Commands, second.Commands = b.Commands[:half], b.Commands[half:]
		second.Follows = true
		return errors.Join(c.post(to, first), c.post(to, second))
	}
	if errors.Is(err, peer.ErrTooLarge) || errors.Is(err, peer.ErrInvalid) {
		return fmt.Errorf("predict: send a command: %w", err)
	}
	return nil
}
