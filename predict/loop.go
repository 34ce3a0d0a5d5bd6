package predict

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/peer"
)

// Config describes a game to a [Loop]. C is the type of its commands.
type Config[C any] struct {
	// Components are all that the step uses. Every peer lists the same ones, in
	// the same order.
	Components []AnyComponent

	// Step simulates one tick. It runs again for ticks that are rolled back, so
	// it must keep its state in w. It is also where commands are validated: any
	// member can send any command to any entity.
	Step func(w *World, commands []Command[C])

	// Input is called once before each new tick, to send at most one command to
	// each entity. A command to an entity with a provisional id is ignored. Nil
	// means that this peer has no player. After a long frame it is not called for
	// the ticks whose commands would reach their holders too late to run.
	Input func(w *World, send func(to peer.Entity, command C))

	// Mode chooses what this peer does with an entity, whenever news of it comes.
	// Nil means that all are [Predicted].
	Mode func(e peer.Entity) Mode

	// History is how many ticks a rollback can undo. Half of it is the most that
	// this peer runs ahead. More suits longer round trips and costs memory. Zero
	// means 64.
	History int

	// GhostAfter is how many ticks a predicted spawn waits to be confirmed. It
	// must cover a round trip and a resend. Zero means 60.
	GhostAfter int

	// MaxRewind is how old a sighting [Component.Rewound] accepts. A shooter needs
	// about its round trip and 350 ms. More is fair to slower connections, and
	// lets a player be hit for longer after it took cover. Zero means 750 ms.
	MaxRewind time.Duration
}

// Stats counts what a [Loop] has done since it was made.
type Stats struct {
	// Rollbacks have simulated Replayed ticks again, and at most Deepest at once.
	Rollbacks, Replayed uint64
	Deepest             int
	// Snaps are corrections that were older than the history.
	Snaps uint64
	// Ghosts are predicted spawns that were removed unconfirmed.
	Ghosts uint64
	// OnTime and Late count the commands received from others.
	OnTime, Late uint64
	// Lead is how far ahead of room time this peer now runs.
	Lead time.Duration
}

// A Loop runs a game's step on a peer, with prediction and rollback. The same
// loop serves an authority, its clients, and peers that each hold a part of the
// world. A peer has at most one, which belongs to the game's goroutine.
//
// The world runs ahead of room time by the lead. A tick is final once room time
// reaches it, and the loop then publishes that tick of the entities that it holds.
type Loop[C any] struct {
	timeline[C]
	peer    *peer.Peer
	config  Config[C]
	courier courier[C]
	inbox   inbox[C]
	grace   peer.Tick
	views   []smoother

	started bool
	final   peer.Tick
	issued  uint64
	news    []peer.Entity // whose state is yet to be read
}

// NewLoop returns a loop on p.
func NewLoop[C any](p *peer.Peer, config Config[C]) (*Loop[C], error) {
	config.History = cmp.Or(config.History, defaultHistory)
	config.GhostAfter = cmp.Or(config.GhostAfter, 60)
	switch {
	case config.Step == nil:
		return nil, fmt.Errorf("predict: %w: Config.Step is nil", peer.ErrInvalid)
	case config.History < 2*maxLate:
		return nil, fmt.Errorf("predict: %w: Config.History is %d; the least is %d", peer.ErrInvalid, config.History, 2*maxLate)
	case config.GhostAfter < 0:
		return nil, fmt.Errorf("predict: %w: Config.GhostAfter is negative", peer.ErrInvalid)
	case config.MaxRewind < 0:
		return nil, fmt.Errorf("predict: %w: Config.MaxRewind is negative", peer.ErrInvalid)
	}
	world := NewWorld(config.History, config.Components...)
	world.maxRewind = clock.TickAt(cmp.Or(config.MaxRewind, defaultMaxRewind), p.TickRate())
	grace := min(clock.TickAt(handoffGrace, p.TickRate()), peer.Tick(config.History), maxGrace)
	return &Loop[C]{
		timeline: timeline[C]{
			world:    world,
			commands: NewBuffer[C](config.History),
			step:     config.Step,
		},
		peer:    p,
		config:  config,
		courier: newCourier[C](p, config.History, grace),
		inbox:   newInbox[C](p),
		grace:   grace,
	}, nil
}

// World returns the predicted world. Outside the step, change only components
// that have no history. To change the others, send a command, or write to the
// peer if it holds the entity.
func (l *Loop[C]) World() *World { return l.world }

// Stats returns the loop's counters.
func (l *Loop[C]) Stats() Stats {
	s := l.stats
	s.OnTime, s.Late = l.commands.Counts()
	s.OnTime -= l.issued
	return s
}

// Update must follow every [peer.Peer.Update], and takes its events. It rolls
// back if it must, simulates the ticks that are due, and publishes. An error
// means that the peer refused a write or a command; the loop stays usable.
func (l *Loop[C]) Update(events []peer.Event) error {
	p := l.peer
	if state := p.State(); state == peer.Connecting || state == peer.Closed {
		return nil
	}
	l.self = p.Domain()
	now, rate := p.Time(), p.TickRate()

	l.stats.Lead = l.courier.lead(now)
	head, alpha := p.Tick(), fraction(now, p.Tick(), rate)
	if l.stats.Lead > 0 {
		head = max(head, clock.TickAt(now+l.stats.Lead, rate))
		alpha = fraction(now+l.stats.Lead, head, rate)
	}
	firstInput := l.courier.firstInput(l.world.tick+1, head)
	l.skipStall(head)
	head = max(head, l.world.tick)

	// Commands come first, so that a lease that has just come puts them all in order.
	l.inbox.receive(now, l.final, l.admit)
	l.readNews(events, head)
	l.recordCommands(l.final)
	if l.wrong {
		l.replay()
	}
	for l.world.tick < head {
		if l.config.Input != nil && l.world.tick+1 >= min(firstInput, head) {
			l.config.Input(l.world, l.issue)
		}
		l.simulate()
	}

	err := l.publish(p.Tick())
	l.stats.Ghosts += uint64(l.world.Expire(l.config.GhostAfter))
	for _, v := range l.views {
		v.draw(p, now, alpha)
	}
	return errors.Join(err, l.courier.send(now, l.world.tick, l.commands))
}

// fraction returns how much of tick has passed at time t.
func fraction(t time.Duration, tick peer.Tick, rate int) float64 {
	return min(max((t-tick.Start(rate)).Seconds()*float64(rate), 0), 1)
}

// skipStall skips the ticks that it is too late to simulate, after a stall or a
// step of the clock, and starts afresh if time has gone back in a new room.
func (l *Loop[C]) skipStall(head peer.Tick) {
	tick := l.peer.Tick()
	afresh := !l.started || tick < l.final
	// An authority that stalls must not sit on a long queue of ticks, but a new
	// lead is simulated in full.
	if burst := peer.Tick(l.peer.TickRate()+3) / 4; !afresh && min(head, tick)-l.world.tick <= burst {
		return
	}
	l.started, l.final = true, tick-1
	l.skip(l.final)
	l.commands.Close(l.final)
	if afresh {
		for e := range l.peer.Entities() {
			l.news = append(l.news, e)
		}
	}
}

// issue files a command of this peer's own for the next tick.
func (l *Loop[C]) issue(to peer.Entity, command C) {
	b := l.world.byID[to]
	if b == nil || b.unconfirmed() {
		return
	}
	if _, ok := l.commands.Add(Command[C]{Cause{Tick: l.world.tick + 1, Author: l.self, Entity: b.id}, command}); ok {
		l.issued++
		l.courier.aim(b.id)
	}
}

// admit files another peer's command. If this peer has run ahead past its tick,
// that tick is simulated again.
func (l *Loop[C]) admit(c Command[C], opening bool) {
	b := l.world.byID[c.Entity]
	held := b != nil && b.held
	if held && b.progress.covers(c.Cause) {
		return
	}
	// The author is not to blame for a command that first went to the last holder,
	// or that left before it had learnt how far ahead of this peer to run.
	allowance := peer.Tick(maxLate)
	if opening || !held || l.final-b.takenAt < 2*l.grace {
		allowance = max(allowance, l.grace)
	}
	tick, ok := l.commands.add(c, allowance)
	if ok && held {
		l.doubt(tick - 1)
	}
}

func (l *Loop[C]) replay() {
	for _, v := range l.views {
		v.beforeRollback()
	}
	l.rollBack()
	for _, v := range l.views {
		v.afterRollback()
	}
}
