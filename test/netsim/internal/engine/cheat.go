package engine

import (
	"slices"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim/internal/cheat"
	"github.com/dunlin/dunlin/test/netsim/internal/loop"
	"github.com/dunlin/dunlin/test/netsim/internal/scenario"
)

// turncoat is a process whose traffic passes through a cheater, which does nothing until it is told to.
type turncoat struct {
	*cheat.Cheater
	process Process
}

func (t turncoat) BytesSent() uint64 { return t.process.BytesSent() }

// Cheat has the peer misbehave, as soon as it has joined, until the faults end
// or the room throws it out. It drops its own entities and stops playing the
// game, so the others are judged by themselves. It can be told to cheat in several ways.
func (p *Player) Cheat(how scenario.Cheat) {
	r := p.room
	switch {
	case p.cheating:
		p.cheater.Begin(p.Subject.Node(), string(how))
	case p.ready:
		p.cheater.Begin(p.Subject.Node(), string(how))
		p.turn()
	case p.wanted:
		calms := r.calms
		r.loop.After(cheat.Interval, func() {
			if r.calms == calms {
				p.Cheat(how)
			}
		})
	}
}

// noticeGraffiti counts what a game should never be shown. A newcomer trusts
// whichever host it meets first, so it is not judged while that is a cheater.
func (p *Player) noticeGraffiti(events []peer.Event) {
	o := p.room.Observer
	p.misled = (p.misled || !p.ready) && o.IsCheater(p.Peer.Host())
	for i := range events {
		if !p.misled && slices.Contains(events[i].Components, cheat.Graffiti) {
			o.Defaced(events[i].Entity)
		}
	}
}

// turn takes the process out of the game and the observation, and runs it as a cheater.
func (p *Player) turn() {
	r, on, cheater, process := p.room, p.Peer, p.cheater, p.game.process
	p.wake()
	for e := range on.Held() {
		if info, _ := on.Info(e); info.DestroyOnLeave {
			_ = on.Despawn(e) // if it fails, the entity goes when the cheater does
		}
	}
	p.Subject.Disown()
	p.game, p.ready, p.wanted, p.leaving, p.cheating, p.cast.MayBeRefused = nil, false, false, false, true, true

	calms, starts := r.calms, p.starts
	var round loop.Func
	round = func() {
		on.Update()
		attempts, running := cheater.Act()
		if r.Observer.Cheated(attempts); running && r.calms == calms && p.starts == starts {
			r.loop.At(r.loop.Now()+cheat.Interval, round)
			return
		}
		if process.Kill(); p.cheater == cheater {
			p.cheating, p.err = false, on.Err()
		}
	}
	round()
}
