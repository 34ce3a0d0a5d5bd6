package engine

import (
	"time"

	"github.com/dunlin/dunlin/peer"
)

const (
	// frameLag is how far into a tick its frame runs.
	frameLag = 20 * time.Microsecond
	// joinPoll is how often a game looks whether it has joined.
	joinPoll = 10 * time.Millisecond
)

// game is the frame loop of one process. It runs once in each of the room's
// ticks, as that peer's own clock has them.
type game struct {
	player  *Player
	process Process
	frame   Frame

	due      time.Duration // the room time of the next tick
	ranAt    time.Duration
	left     bool // Leave has been called
	parked   bool // no frame is scheduled
	held     []peer.Event
	midFrame bool // Update has run, and held awaits the game

	stalled, stallNext, suspended bool
	stallEnd, suspendEnd          time.Duration
}

// Fire runs a frame if one is due, and schedules the next.
func (g *game) Fire() {
	p := g.player
	if p.game != g {
		return
	}
	if g.parked = g.stalled || g.suspended; g.parked {
		return
	}
	now, tick := p.room.loop.Now(), time.Second/time.Duration(max(p.Peer.TickRate(), 1))
	// A slewing clock makes the wake-up early. One that stands still must not stop the game.
	if early := g.due - p.Peer.Time(); p.ready && early > 0 && now-g.ranAt < 2*tick {
		p.room.loop.At(now+min(early, tick)+frameLag, g)
		return
	}
	g.ranAt = now
	if g.run(); p.game != g || g.parked {
		return
	}
	wait := joinPoll
	if p.ready {
		g.due = (p.Peer.Tick() + 1).Start(p.Peer.TickRate())
		wait = min(max(g.due-p.Peer.Time(), 0), tick) + frameLag
	}
	p.room.loop.At(p.room.Now()+wait, g)
}

func (g *game) run() {
	p := g.player
	events := g.held
	if !g.midFrame {
		if p.leaving && !g.left {
			g.left = true
			p.Subject.Leaving()
			p.Peer.Leave()
		}
		events = p.Peer.Update()
		switch state := p.Peer.State(); {
		case state == peer.Closed:
			p.closed()
			return
		case state == peer.Connecting && !p.ready || g.left:
			return
		}
		p.Subject.Updated(events)
		p.noticeGraffiti(events)
		if !p.ready {
			p.ready, p.err = true, nil
			p.Subject.Ready(p.dialled)
		}
	}
	if g.held, g.midFrame = nil, false; g.stallNext {
		g.held, g.midFrame, g.stallNext, g.stalled, g.parked = events, true, false, true, true
		p.Subject.Stall(true)
		return
	}
	if g.frame != nil {
		g.frame(p.Peer, events)
	}
	if p.game != g {
		return // the frame crashed its own player
	}
	_ = p.Peer.Commit() // a game that cares calls it first
	p.Subject.Narrate(events)
	p.room.noticeHandoffs(p, events)
}

// Stall stops the game loop for a while, between frames or in the middle of the next.
func (p *Player) Stall(d time.Duration, midFrame bool) {
	g := p.game
	if g == nil {
		return
	}
	if g.stallNext = midFrame && !g.stalled; !g.stallNext {
		g.stalled = true
		p.Subject.Stall(true)
	}
	g.after(d, &g.stallEnd, g.unstall)
}

// Suspend stops the whole process for a while, and its clock too if freeze is set.
func (p *Player) Suspend(d time.Duration, freeze bool) {
	g := p.game
	if g == nil {
		return
	}
	if process, ok := g.process.(suspender); ok {
		if freeze {
			p.room.Observer.Freezing()
		}
		p.Subject.Suspend(true)
		process.Suspend(freeze)
		g.suspended = true
		g.after(d, &g.suspendEnd, g.resume)
	}
}

// after ends a fault once d has passed, unless a longer one overlaps it.
func (g *game) after(d time.Duration, end *time.Duration, finish func()) {
	l := g.player.room.loop
	*end = max(*end, l.Now()+d)
	l.After(d, func() {
		if g.player.game == g && l.Now() >= *end {
			finish()
		}
	})
}

func (g *game) unstall() {
	g.stalled, g.stallNext, g.stallEnd = false, false, 0
	g.player.Subject.Stall(false)
	g.unpark(0)
}

func (g *game) resume() {
	process, ok := g.process.(suspender)
	if !ok || !g.suspended {
		return
	}
	g.suspended, g.suspendEnd = false, 0
	g.player.Subject.Suspend(false)
	process.Resume()
	g.unpark(time.Duration(g.player.random.IntN(int(time.Millisecond))))
}

func (g *game) unpark(delay time.Duration) {
	if l := g.player.room.loop; g.parked {
		g.parked = false
		l.At(l.Now()+delay, g)
	}
}
