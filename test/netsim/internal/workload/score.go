package workload

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim/internal/observe"
)

const (
	// firstScore keeps every score the same size on the wire.
	firstScore = 1 << 16
	// longestAudit is the longest run that keeps a record, which would otherwise swamp the memory that a soak measures.
	longestAudit = 10 * time.Minute
)

// scorebook records each write of a score, which no two share, and what it replaced. The world that the
// peers agree on must follow from that record: agreement alone would let them all forget the same write.
type scorebook struct {
	*Game
	// writes is by value, less firstScore.
	writes []*scoreWrite
}

type scoreWrite struct {
	by     *Player
	entity peer.Entity
	kind   string
	world  observe.World
	// over is the write that its author saw there, or nil.
	over *scoreWrite
	tick peer.Tick
	// highTick is the latest tick of any write so far, which a write to a shared entity may have to outbid.
	highTick peer.Tick
	at       time.Duration
	// excused is set once its author is told of a void on its entity. voided is set if this write was the last before that.
	excused, voided bool
}

func (b *scorebook) find(value int) *scoreWrite {
	if i := value - firstScore; i >= 0 && i < len(b.writes) {
		return b.writes[i]
	}
	return nil
}

// set writes a new score.
func (b *scorebook) set(p *Player, e peer.Entity) error {
	if b.scenario.Duration > longestAudit {
		return score.Set(p.peer, e, firstScore+p.chores.done)
	}
	old, _ := score.Get(p.peer, e)
	if err := score.Set(p.peer, e, firstScore+len(b.writes)); err != nil {
		return err
	}
	info, _ := p.peer.Info(e)
	w := &scoreWrite{by: p, entity: e, kind: info.Kind, world: p.subject.World(), over: b.find(old), tick: p.peer.Tick(), highTick: p.peer.Tick(), at: b.observer.Now()}
	if len(b.writes) > 0 {
		w.highTick = max(w.highTick, b.writes[len(b.writes)-1].highTick)
	}
	b.writes, p.chores.latest[e] = append(b.writes, w), w
	return nil
}

// notice takes a frame's events, before it writes.
func (b *scorebook) notice(p *Player, events []peer.Event) {
	for i := range events {
		e := &events[i]
		if e.Kind == peer.Rebound && p.chores.latest[e.Was] != nil {
			p.chores.latest[e.Entity] = p.chores.latest[e.Was]
		}
		last := p.chores.latest[e.Entity]
		if e.Kind == peer.StateChanged {
			p.chores.stirredAt = b.observer.Now()
		}
		if e.Kind != peer.Voided || last == nil || !slices.Contains(e.Components, score.Name()) {
			continue
		}
		last.voided = last.at < p.chores.stirredAt // What it has written since the heal is not what was lost.
		for _, w := range b.writes {
			w.excused = w.excused || w.by == p && w.kind == last.kind
		}
	}
}

// audit checks the world that the peers have agreed on.
func (b *scorebook) audit(witness *peer.Peer) {
	if b.scenario.Duration > longestAudit {
		return
	}
	stood, final := map[*scoreWrite]bool{}, map[peer.Entity]*scoreWrite{}
	for e, value := range score.All(witness) {
		w := b.find(value)
		final[e] = w
		switch {
		case w == nil && value != 0:
			b.observer.WrongValue("entity %v has the score %d, which nobody wrote", e, value)
		case w != nil && w.voided:
			b.observer.WrongValue("entity %v has the score that peer %d wrote at %v, which it was told was void", e, w.by.number, w.at)
		}
		for ; w != nil; w = w.over {
			stood[w] = true
		}
	}
	for _, w := range b.writes {
		if last, exists := final[w.entity]; exists && !stood[w] && !w.excused && !w.by.subject.Ended() && !w.world.LostTo(w.by.subject.World()) && !b.outbid(w, last) {
			b.observer.WriteLost(w.by.number, "its write to the %s %v at %v is gone, and it was not told", w.kind, w.entity, w.at)
		}
	}
}

// outbid reports whether a write to a shared entity may have lost to the last, whose author had not seen it.
func (b *scorebook) outbid(w, last *scoreWrite) bool {
	if w.kind != "shared" || last == nil {
		return false
	}
	for over := w.over; over != nil; over = over.over {
		if over == last {
			return false
		}
	}
	return w.tick <= last.highTick+peer.Tick(b.world.TickRate)
}
