package delivery

import (
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// everyone stands for the receiver of a broadcast.
	everyone mesh.ID = 0
	// maxStamps bounds one past, and what one sender's messages may wait for on one path.
	maxStamps = 16384
	// roomPatience is how long a message waits for the charter that its sender had, and for the game
	// to be shown its sender. It then goes on, since a charter from another side may never stand here.
	roomPatience = 5 * time.Second
)

// past is what a sender had when it spoke: its charter, and the logs that had
// moved since its last message on the same path.
type past struct {
	edition uint64
	stamps  []lww.Stamp
}

func readPast(r *wire.Reader) past {
	p := past{edition: r.Uvarint()}
	for n := r.Count(maxStamps); n > 0 && r.Err() == nil; n-- {
		p.stamps = append(p.stamps, lww.Stamp{Author: mesh.ID(r.Uint64()), Seq: r.Uvarint()})
	}
	return p
}

// path is one sender's mail to this peer, or its broadcasts. Each keeps its own order.
type path struct {
	sender     mesh.ID
	broadcasts bool
}

// ticket is a message's place on its path. This peer's own messages have the zero one, which waits for nothing.
type ticket struct {
	path
	place   uint64
	edition uint64
	at      time.Duration
}

// pasts writes the causal past on what this peer sends, and checks it on what it receives.
type pasts struct {
	cfg *Config
	// marks has how far the logs had moved at the last message to each member, and to everyone.
	marks map[mesh.ID]uint64
	// barriers has the paths on which something waits, or has lately been given up.
	barriers map[path]*barrier
	letters  uint64
}

func newPasts(cfg *Config) *pasts {
	return &pasts{cfg: cfg, marks: map[mesh.ID]uint64{}, barriers: map[path]*barrier{}}
}

// stamp appends this peer's past, for a message that is about to go to a member or to everyone.
func (p *pasts) stamp(now time.Duration, w wire.Writer, to mesh.ID) wire.Writer {
	moved, mark := p.cfg.Logs.MovedSince(now, p.marks[to])
	p.marks[to] = mark
	// A member has its own log, and a broadcast comes with its author's.
	moved = slices.DeleteFunc(moved, func(s lww.Stamp) bool { return s.Author == to || to == everyone && s.Author == p.cfg.Self })
	w = w.Uvarint(p.cfg.Room.Edition()).Count(len(moved))
	for _, s := range moved {
		w = w.Uint64(uint64(s.Author)).Uvarint(s.Seq)
	}
	return w
}

// startOver has the next message name the whole past, as its receiver may lack the earlier ones.
func (p *pasts) startOver(to mesh.ID) { delete(p.marks, to) }

// post mails a letter that begins with this peer's past.
func (p *pasts) post(now time.Duration, to mesh.ID, t wire.Type, lane mesh.Lane, body func(wire.Writer) wire.Writer) bool {
	posted := p.cfg.Mail.Post(now, to, body(p.stamp(now, wire.Start(t), to)), lane)
	if !posted || !p.cfg.Room.Whereabouts(to).reachable() {
		p.startOver(to)
	}
	return posted
}

// mailed returns the ticket of a letter that has just come.
func (p *pasts) mailed(now time.Duration, from mesh.ID, had past) ticket {
	p.letters++
	return p.admit(ticket{path{from, false}, p.letters, had.edition, now}, had)
}

// broadcast returns the ticket of a broadcast, which may have been recalled after later ones came.
func (p *pasts) broadcast(now time.Duration, from mesh.ID, serial uint64, had past) ticket {
	return p.admit(ticket{path{from, true}, serial, had.edition, now}, had)
}

func (p *pasts) admit(t ticket, had past) ticket {
	b := p.barriers[t.path]
	for _, s := range had.stamps {
		if p.cfg.Logs.Has(s) {
			continue
		}
		if b == nil {
			b = &barrier{}
			p.barriers[t.path] = b
		}
		b.add(t.at, t.place, s)
		// The sender's own transaction is on its way. A third peer's may be stuck behind that peer's slow link.
		if s.Author != t.sender {
			p.cfg.Logs.Want(t.at, t.sender, s)
		}
	}
	if b != nil {
		b.reach(t.place)
	}
	return t
}

// review takes note of the transactions that have come, and of the members to which mail may be lost.
func (p *pasts) review(now time.Duration) {
	maps.DeleteFunc(p.barriers, func(_ path, b *barrier) bool { return b.review(now, p.cfg.Logs.Has) })
	maps.DeleteFunc(p.marks, func(to mesh.ID, _ uint64) bool { return to != everyone && !p.cfg.Room.Whereabouts(to).reachable() })
}

// check says whether this peer has caught up with a message's sender, as of the last review.
func (p *pasts) check(now time.Duration, t ticket) verdict {
	if t.sender == 0 {
		return ready
	}
	if v := p.barriers[t.path].check(t.place); v != ready {
		return v
	}
	where, patient := p.cfg.Room.Whereabouts(t.sender), now-t.at < roomPatience
	switch {
	case patient && (t.edition > p.cfg.Room.Edition() || where == Arriving || where == Stranger || p.cfg.Room.Ahead(t.sender)):
		return waiting
	case where == Stranger:
		return lost
	}
	return ready
}
