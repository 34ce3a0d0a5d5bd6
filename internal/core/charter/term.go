package charter

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/lww"
)

// How long the acting host waits before it opens a term without the members that it cannot reach.
const (
	// hostWait lets routes heal around a broken link.
	hostWait = 300 * time.Millisecond
	// successorWait gives a piece of the mesh that has lost the host time to link up with the rest.
	successorWait = 1100 * time.Millisecond
	// A side with no majority waits longer, and the longer the smaller it is. So
	// the larger side has its term first, and a short split cannot end with
	// everyone obeying a host that was on the smaller side.
	minorityWait = 1600 * time.Millisecond
	minoritySpan = 1500 * time.Millisecond
	// relinkWait lets routes form: to those who were reached through a member that has left, or over a link that is back.
	relinkWait = time.Second
	// A peer back from suspension is more likely the one that was lost.
	wakeWait = 3 * time.Second
)

// tenure is the acting host's working state. It starts afresh with each term.
type tenure struct {
	// meeting means that another side has been in view since metAt.
	meeting bool
	metAt   time.Duration
	// weighing holds back new terms until it is known which side stands.
	weighing bool
	// outbid is the term number that this side's verdict must exceed.
	outbid uint32

	// returning means that a member that is back has been asking for its seat since returnedAt.
	returning  bool
	returnedAt time.Duration
	// amendAt is the earliest time for the next charter.
	amendAt time.Duration
	// signedAt is when this peer signed the last.
	signedAt time.Duration
}

// lead is the acting host's work.
func (m *Machine) lead(now time.Duration) {
	m.weigh(now)
	if m.Hosting() {
		m.amend(now)
	}
	lost, needed := m.losses(now)
	if needed && m.acting == m.cfg.Self && !m.tenure.weighing && m.waitedOut(now) {
		m.ask(now, lost)
	} else {
		m.abandonPoll()
	}
}

// losses reports whether the room needs a new term, and whose logs the poll must then ask about.
func (m *Machine) losses(now time.Duration) (lost []ID, needed bool) {
	c := m.charter
	add := func(id ID) {
		if !slices.Contains(lost, id) && len(lost) < maxLost {
			lost = append(lost, id)
		}
	}
	if c.Host != m.cfg.Self {
		add(c.Host) // Its last decisions may still be on their way.
	}
	for i := range c.Seats {
		if s := &c.Seats[i]; s.Standing == Present && m.peers.lost(s.ID) {
			add(s.ID)
		}
	}
	holders, rulings := m.replica.Orphans(now)
	for _, id := range holders {
		add(id)
	}
	return lost, len(lost) > 0 || rulings || m.tenure.outbid != 0
}

// waitedOut reports whether the members that are missing have had time to come back.
func (m *Machine) waitedOut(now time.Duration) bool {
	c, present, lost := m.charter, 0, 0
	firstLost, lastLost := now, now-time.Hour
	for _, s := range c.Seats {
		if s.Standing != Present || m.peers.departed(s.ID) {
			continue
		}
		present++
		if m.peers.lost(s.ID) {
			at := m.joinedAt
			if p := m.peers.byID[s.ID]; p != nil {
				at = p.changedAt
				if p.relinkedAt > at && now-p.relinkedAt < relinkWait {
					return false
				}
			}
			lost, firstLost, lastLost = lost+1, min(firstLost, at), max(lastLost, at)
		}
	}
	if lost == 0 {
		return true
	}
	wait, hostLost := hostWait, !m.peers.reachable(c.Host)
	switch {
	case 2*lost > present || 2*lost == present && hostLost:
		wait = minorityWait + minoritySpan*time.Duration(2*lost-present)/time.Duration(present)
	case hostLost:
		wait = successorWait
	}
	lastLost = max(lastLost, m.partedAt+relinkWait)
	// Losses that keep coming must not put the term off for ever. But routes flicker as meshes meet, and the first in line with them.
	firstLost = max(firstLost, m.actingAt-wait)
	return now-m.wokeAt >= wakeWait && (now-lastLost >= wait || now-firstLost >= wait+time.Second)
}

// OpenTerm follows [Seize]. It signs a charter under the next term, in which the
// members that are unreachable or on another side are absent.
func (m *Machine) OpenTerm(now time.Duration) {
	c, term := m.inherit(), m.NextTerm()
	if c.Host != m.cfg.Self {
		// Otherwise the last host could go on seizing under its old terms, which still stand.
		c.Lineage = slices.Clone(c.Lineage)
		c.Lineage[len(c.Lineage)-1].Through = max(m.replica.Position(c.Host), c.Barrier, 1)
	}
	c.Lineage, c.revision, c.Barrier, c.successor = c.Lineage.Extend(term), 0, m.replica.Position(m.cfg.Self), 0
	for i := range c.Seats {
		s := &c.Seats[i]
		missing := s.Standing == Present && (!m.peers.reachable(s.ID) || m.seceded(s.ID))
		if !missing && (s.Standing == Present || m.poll == nil || !slices.Contains(m.poll.lost, s.ID)) {
			continue
		}
		// The cut stays until what the member wrote beyond it has been judged.
		if s.Lost == 0 || missing && m.Since(now, s) >= JudgeWithin {
			s.Cut = m.replica.Position(s.ID)
		}
		if missing {
			s.stand(Absent, now+m.skew)
			m.doubtKicks(now, c)
		}
		s.Lost, s.Tied = term.Number, false
	}
	if !c.Present(m.cfg.Self) {
		m.seat(now, c, &m.peers.byID[m.cfg.Self].Peer)
	}
	m.noteDepartures(now, c)
	m.poll = nil
	m.enact(now, c)
}

// inherit drafts the charter that the next term goes on from. If all who had the room's world died before this peer
// received it, it goes back to the room that it came from. A newcomer has none, so its empty world takes a new id.
// Under the old one it would stand over a save.
func (m *Machine) inherit() *Charter {
	u := &m.catchUp
	stranded := u.stranded
	u.stranded = false
	if stranded && u.settled.Room != m.charter.Room {
		return u.settled.draft()
	}
	c := m.charter.draft()
	if stranded {
		c.World, c.Generation = uint64(m.cfg.Self), 0
	}
	return c
}

// seceded reports whether a member follows a term that does not stand here.
func (m *Machine) seceded(id ID) bool {
	p := m.peers.byID[id]
	if p == nil || p.Host == m.charter.Host {
		return false
	}
	theirs := m.Known(p.Host)
	return theirs != nil && !m.charter.Lineage.Stands(theirs.Term())
}

// remind signs the charter again if another host, or a successor, has been slow to act on it since some time.
// A new link is shown only its neighbour's own charter, so one that was flooded before the link opened may have been missed.
func (m *Machine) remind(now, since time.Duration) {
	const patience = 3 * time.Second
	if m.charter.Host == m.cfg.Self && now-max(since, m.tenure.signedAt) >= patience {
		m.enact(now, m.charter.draft())
	}
}

// enact makes a draft this peer's charter, and follows it.
func (m *Machine) enact(now time.Duration, c *Charter) {
	c.Host, c.screened = m.cfg.Self, m.cfg.Screens
	c.revision++
	c.index()
	if owner := c.Owner(lww.AuthorityDomain); owner != nil && owner.ID == m.cfg.Self {
		c.NoClientSpawns = m.cfg.NoClientSpawns
	}
	m.stateAge(now, c)
	m.remember(now, c)
	m.adopt(now, c)
	m.tenure.signedAt = now
	// Every member pays for each charter, so a larger room lets more changes gather.
	m.tenure.amendAt = now + 20*time.Millisecond + time.Duration(len(c.Seats))*time.Millisecond
}
