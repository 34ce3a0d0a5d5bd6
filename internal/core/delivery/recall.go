package delivery

import (
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// mailLag is how far mail may trail a broadcast before its sender is asked whether it is still coming.
	mailLag = time.Second
	// recallRetry is how long a recall waits for its answer before it is sent again.
	recallRetry = 4 * time.Second
	// recallPatience is how long a recall waits for a sender that cannot be reached.
	recallPatience = 3 * time.Second
)

// recall is the state of asking a sender for what is missing: broadcasts that a snapshot
// skipped, or mail that a broadcast follows. The answer comes behind all of that mail that ever will.
type recall struct {
	begun, asked bool
	// since is when it began or was last answered.
	since, askedAt time.Duration
}

// chase asks a sender for what its messages wait for, or gives that up.
func (c *channels) chase(now time.Duration, in *inbox) {
	early, r := in.overtaken(), &in.recall
	if len(in.skipped) == 0 && (len(early) == 0 || now-early[0].at < mailLag) {
		*r = recall{}
		return
	}
	if !r.begun {
		*r = recall{begun: true, since: now}
	}
	reachable := c.cfg.Room.Whereabouts(in.sender).reachable()
	switch {
	case now-r.since > pastPatience || now-r.since > recallPatience && !reachable:
		for _, s := range in.skipped {
			c.miss(in.sender, s.last-s.after, Unreachable)
		}
		in.skipped = nil
		c.giveUpMail(in, maxSerial)
	case reachable && (!r.asked || now-r.askedAt > recallRetry):
		var s span
		if len(in.skipped) > 0 {
			s = in.skipped[0]
		}
		r.asked, r.askedAt = c.cfg.Mail.Post(now, in.sender, wire.Start(wire.Recall).Uvarint(s.after).Uvarint(s.last), mesh.Normal), now
	}
}

// giveUpMail lets go the broadcasts that wait for mail up to a serial.
func (c *channels) giveUpMail(in *inbox, through uint64) {
	for _, m := range in.overtaken() {
		if m.follows <= through {
			m.follows = 0
			in.ordinal++
			c.miss(in.sender, 1, Unreachable)
		}
	}
}

// recalled takes a sender's answer to a recall.
func (c *channels) recalled(now time.Duration, answer ticket, r *wire.Reader) {
	from := answer.sender
	after, unowed, forgotten, posted := r.Uvarint(), r.Uvarint(), r.Uvarint(), r.Uvarint()
	in := c.inbox(from)
	if r.Err() != nil || !in.recall.asked {
		return
	}
	c.giveUpMail(in, posted)
	if len(in.skipped) == 0 || in.skipped[0].after != after {
		return
	}
	in.footing = answer
	s := &in.skipped[0]
	s.after += min(unowed, s.last-s.after)
	forgotten = min(forgotten, s.last-s.after)
	c.miss(from, forgotten, Forgotten)
	s.after += forgotten
	for r.More() && s.after < s.last {
		c.hear(now, from, r.Bytes(mesh.MaxMail))
		s.after++
	}
	if s.after == after && after < s.last {
		return // It answers an earlier question about mail alone.
	}
	if s.after == s.last {
		in.skipped = in.skipped[1:]
	}
	in.recall = recall{begun: true, since: now}
	c.chase(now, in)
}
