package delivery

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/mesh"
)

// Gap is some reliable messages from one member that the game will never be given.
type Gap struct {
	From  mesh.ID
	Count uint64
	Cause Cause
}

// Cause is why messages were missed.
type Cause string

// The causes.
const (
	Overflowed  Cause = "too many were waiting for the game"
	Forgotten   Cause = "this peer was away for longer than their sender keeps them"
	Unreachable Cause = "they were lost on the way, and their sender cannot send them again"
	Unfounded   Cause = "a transaction that came before them never arrived"
	NeverDue    Cause = "the tick that they were held for never came"
)

// channels has the messages that have come on channels, by mail or in transactions, and puts each sender's in order.
type channels struct {
	cfg    *Config
	pasts  *pasts
	answer func(time.Duration, *Message, Reply)

	// inboxes is in order of sender.
	inboxes []*inbox
	// counted has how many of each author's broadcasts have been queued, or are known to be missing.
	counted map[mesh.ID]uint64
	// unfooted has the authors that broadcast before this peer joined, and have not since.
	unfooted map[mesh.ID]bool
	// mark is how far the logs had moved at the last look for skipped broadcasts, and joined is set from the first.
	mark   uint64
	joined bool

	gaps    []Gap
	dropped uint64
}

func newChannels(cfg *Config, p *pasts, answer func(time.Duration, *Message, Reply)) *channels {
	return &channels{cfg: cfg, pasts: p, answer: answer, counted: map[mesh.ID]uint64{}, unfooted: map[mesh.ID]bool{}}
}

func (c *channels) inbox(sender mesh.ID) *inbox {
	i, found := slices.BinarySearchFunc(c.inboxes, sender, func(in *inbox, id mesh.ID) int { return cmp.Compare(in.sender, id) })
	if !found {
		c.inboxes = slices.Insert(c.inboxes, i, newInbox(sender))
	}
	return c.inboxes[i]
}

// miss tells the game of a gap, unless the sender is one that it would not have heard.
func (c *channels) miss(from mesh.ID, count uint64, cause Cause) {
	if count == 0 || c.cfg.Room.Whereabouts(from) == Stranger && !c.inbox(from).owed {
		return
	}
	if i := slices.IndexFunc(c.gaps, func(g Gap) bool { return g.From == from && g.Cause == cause }); i >= 0 {
		c.gaps[i].Count += count
		return
	}
	c.gaps = append(c.gaps, Gap{from, count, cause})
}

// drop tells the game that it has missed a message, and the sender too if that awaits an answer.
func (c *channels) drop(now time.Duration, m *Message, cause Cause) {
	c.miss(m.Peer, 1, cause)
	switch {
	case m.Kind == ToAll:
	case cause == Overflowed:
		c.answer(now, m, Reply{Outcome: Busy})
	default:
		c.answer(now, m, Reply{Outcome: Undelivered})
	}
}

func (c *channels) queue(now time.Duration, m *Message) {
	if !c.inbox(m.Peer).add(m) {
		c.dropped++
		c.drop(now, m, Overflowed)
	}
}

// sent takes a message to this peer alone.
func (c *channels) sent(now time.Duration, m *Message) {
	in := c.inbox(m.Peer)
	if m.ordinal > in.ordinal {
		c.miss(m.Peer, m.ordinal-in.ordinal-1, Unreachable)
	}
	in.mailed, in.ordinal = max(in.mailed, m.serial), max(in.ordinal, m.ordinal)
	c.queue(now, m)
}

// applied takes the broadcasts at the end of an author's log.
func (c *channels) applied(now time.Duration, author mesh.ID, notes [][]byte) {
	if len(notes) == 0 {
		return
	}
	total := c.cfg.Logs.Broadcasts(author)
	before := total - min(total, uint64(len(notes)))
	c.skippedTo(now, author, before)
	if c.unfooted[author] {
		delete(c.unfooted, author)
		c.inbox(author).skip(now, before, before)
	}
	c.counted[author] = total
	for _, note := range notes {
		c.hear(now, author, note)
	}
}

func (c *channels) hear(now time.Duration, author mesh.ID, note []byte) {
	r := wire.NewReader(note)
	had, m := readPast(&r), readBroadcast(&r, c.cfg.Self)
	if r.Err() == nil { // A bad note harms only its own author's message.
		m.Peer, m.at, m.ticket = author, now, c.pasts.broadcast(now, author, m.serial, had)
		c.queue(now, m)
	}
}

// skippedTo notes that an author's log has passed so many broadcasts. Of those from before this peer joined, it needs only the past.
func (c *channels) skippedTo(now time.Duration, author mesh.ID, total uint64) {
	counted := c.counted[author]
	if total <= counted {
		return
	}
	c.counted[author] = total
	if c.joined {
		in := c.inbox(author)
		in.skip(now, counted, total)
		in.owed = in.owed || c.cfg.Room.Whereabouts(author) != Stranger
	} else {
		c.unfooted[author] = true
	}
}

// findSkipped looks for the broadcasts that snapshots have taken this peer past.
func (c *channels) findSkipped(now time.Duration) {
	moved, mark := c.cfg.Logs.MovedSince(now, c.mark)
	for _, s := range moved {
		if s.Author != c.cfg.Self {
			c.skippedTo(now, s.Author, c.cfg.Logs.Broadcasts(s.Author))
		}
	}
	c.mark, c.joined = mark, c.cfg.Room.Edition() != 0
}

// forget drops the queued broadcasts, as if a snapshot had skipped them before this peer joined.
func (c *channels) forget() {
	for _, in := range c.inboxes {
		queued := len(in.queue)
		in.remove(func(m *Message) bool { return m.Kind == ToAll })
		if len(in.queue) < queued && c.cfg.Logs.Broadcasts(in.sender) > 0 {
			c.unfooted[in.sender] = true
		}
	}
}

func (c *channels) advance(now time.Duration) {
	c.findSkipped(now)
	for _, in := range c.inboxes {
		c.chase(now, in)
		in.remove(func(m *Message) bool {
			unfounded := c.pasts.check(now, m.ticket) == lost
			if unfounded {
				c.drop(now, m, Unfounded)
			}
			return unfounded
		})
	}
	c.inboxes = slices.DeleteFunc(c.inboxes, func(in *inbox) bool { return in.idle() && c.cfg.Room.Whereabouts(in.sender) == Stranger })
	maps.DeleteFunc(c.counted, func(author mesh.ID, _ uint64) bool { return c.cfg.Logs.Broadcasts(author) == 0 })
	maps.DeleteFunc(c.unfooted, func(author mesh.ID, _ bool) bool { return c.counted[author] == 0 })
}

// take returns the messages whose turn has come. Their serials put an answer after the message that it answers.
func (c *channels) take(now time.Duration, tick clock.Tick) (taken []*Message, gaps []Gap) {
	c.findSkipped(now)
	for _, in := range c.inboxes {
		if len(in.skipped) > 0 || c.pasts.check(now, in.footing) == waiting {
			continue
		}
		held := map[string]bool{}
		in.remove(func(m *Message) bool {
			switch v := c.pasts.check(now, m.ticket); {
			case v == lost:
				c.drop(now, m, Unfounded)
			case m.Timed && m.Tick > tick && now-m.at > MaxHold+time.Second:
				c.drop(now, m, NeverDue)
			case m.Timed && (m.Tick > tick || v == waiting):
				return false
			case !m.Timed && (v == waiting || held[m.Name] || m.follows > in.mailed):
				held[m.Name] = true
				return false
			case !in.pass(m):
				c.drop(now, m, Unreachable)
			default:
				taken = append(taken, m)
			}
			return true
		})
	}
	slices.SortStableFunc(taken, func(a, b *Message) int { return cmp.Compare(a.serial, b.serial) })
	gaps, c.gaps = c.gaps, nil
	return taken, gaps
}

// refuseAll answers the messages that wait for a game which has left.
func (c *channels) refuseAll(now time.Duration) {
	for _, in := range c.inboxes {
		in.remove(func(m *Message) bool {
			if m.Kind == ToPeer {
				c.answer(now, m, Reply{Outcome: NoMember})
			}
			return true
		})
	}
}
