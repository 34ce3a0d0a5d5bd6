package charter

import (
	"math"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
)

// interval is how often the machine looks at its timers.
const interval = 50 * time.Millisecond

// Config sets up a Machine.
type Config struct {
	Self   ID
	Player lww.Player
	// Limit caps a room that this peer founds.
	Limit int
	// DropAfter is how long an absent member's seat is kept.
	DropAfter time.Duration

	Authority, AcceptAuthority, NoClientSpawns bool
	// Screens has newcomers apply while this peer hosts. Application is what it sends to a host that screens.
	Screens     bool
	Application []byte
}

// Replica answers the machine's questions about this peer's copy of the world.
type Replica interface {
	// Position returns how many of an author's transactions have been applied.
	Position(author ID) uint64
	// Synced reports whether the copy can be relied on.
	Synced() bool
	// Orphans returns the unreachable peers whose leases are due to be seized. With
	// rulings, the host has something else to seize, and so needs a term regardless.
	Orphans(now time.Duration) (holders []ID, rulings bool)
	// Minted returns the highest counter used in a domain.
	Minted(d lww.Domain) uint32
	// Occupied reports whether a domain has a live entity that a player did not make.
	Occupied(d lww.Domain, p lww.Player) bool
}

// Outbox is what the machine wants sent.
type Outbox struct {
	// Charters go to the whole room. Those of this peer's own must first be signed.
	Charters []*Charter
	// Letters go by signed mail, and are for [Machine.Receive] at the other end.
	Letters []Letter
}

// Letter is a message for one peer.
type Letter struct {
	To   ID
	Body []byte
}

// Machine is one peer's part in governing a room.
type Machine struct {
	cfg     Config
	replica Replica
	peers   peers
	sides   sides

	// charter is the one that this peer follows, and acting the peer that should be host under it.
	charter *Charter
	acting  ID
	stance  Stance
	// appliedTo is the host to which this peer has sent its application.
	appliedTo ID
	catchUp   catchUp
	fence     fence

	// These are in use only on the acting host.
	tenure     tenure
	poll       *poll
	applicants applicants
	// heardAt has when each member that was kicked while away was first seen again.
	heardAt map[ID]time.Duration

	// skew is room time less local time.
	skew time.Duration
	// joinedAt is when this peer first had a charter, stirredAt when the sides
	// last changed, and wokeAt when it last came back from suspension.
	joinedAt, stirredAt, wokeAt time.Duration
	// actingAt is when acting last changed.
	actingAt time.Duration
	// partedAt is when a member last said goodbye or was put out.
	partedAt time.Duration
	// timeless means that this peer has yet to take the room's time.
	timeless bool
	deadline time.Duration

	outbox  Outbox
	version uint64
	leaving bool
	err     error
}

// New returns a machine that is in no room. [Machine.Attach] must come before any other input.
func New(now time.Duration, cfg Config) *Machine {
	m := &Machine{
		cfg: cfg, peers: peers{byID: map[ID]*sighting{}}, heardAt: map[ID]time.Duration{},
		wokeAt: now - time.Hour, partedAt: now - time.Hour, deadline: now,
		stance: Stance{Domain: Proposed(cfg.Player), Authority: cfg.Authority},
	}
	m.Observe(now, Peer{ID: cfg.Self})
	return m
}

// Attach gives the machine its peer's copy of the world.
func (m *Machine) Attach(r Replica) { m.replica = r }

// Observe takes in what the mesh knows of a peer, whenever that changes. It may be this peer.
func (m *Machine) Observe(now time.Duration, p Peer) {
	if p.ID == m.cfg.Self {
		p.Player, p.Stance, p.Reachable, p.Proved = m.cfg.Player, m.stance, true, true
	}
	p.Subject = p.Subject[:min(len(p.Subject), MaxSubject)]
	before := m.peers.observe(now, p)
	if before.Reachable != p.Reachable {
		m.version++
	}
	if before.Reachable != p.Reachable || before.Host != p.Host {
		m.stirredAt = now
	}
	if p.Left && !before.Left {
		m.partedAt = now
	}
	if before.Proved != p.Proved {
		m.deadline = now
	}
}

// Forget drops a peer that has long been unreachable.
func (m *Machine) Forget(id ID) {
	m.peers.forget(id)
	delete(m.heardAt, id)
}

// Relinked reports that a link to a peer has come up. If that peer is lost, a route is about to follow.
func (m *Machine) Relinked(now time.Duration, id ID) {
	if p := m.peers.byID[id]; p != nil && !p.Reachable && p.relinkedAt <= p.changedAt {
		p.relinkedAt = now
	}
}

// Woke reports that this process has come back from being suspended.
func (m *Machine) Woke(now time.Duration) { m.wokeAt = now }

// AwaitTime reports whether this peer has yet to take the room's time. One that could
// be made the host at once asks for no seat meanwhile, or it would bring its own.
func (m *Machine) AwaitTime(waiting bool) {
	if m.timeless != waiting {
		m.timeless = waiting
		m.restate()
	}
}

// Resign reports that this peer is leaving, so it must decide nothing more.
func (m *Machine) Resign() { m.leaving = true }

// Receive takes in a letter whose signature has been checked. An error means that it was malformed.
func (m *Machine) Receive(now time.Duration, from ID, body []byte) error {
	switch t, r := wire.Open(body); t {
	case wire.Poll:
		return m.onPoll(now, from, r)
	case wire.PollReply:
		return m.onPollReply(now, from, r)
	case wire.Application:
		return m.onApplication(from, r)
	default:
		return wire.ErrMalformed
	}
}

// IsLetter reports whether mail is for [Machine.Receive].
func IsLetter(body []byte) bool {
	t, _ := wire.Open(body)
	return t == wire.Poll || t == wire.PollReply || t == wire.Application
}

// Deadline returns when Advance must next be called. Call it after a batch of Observe too.
func (m *Machine) Deadline() time.Duration { return m.deadline }

// Advance follows the charter that it should, and does the host's work if that falls to this peer.
func (m *Machine) Advance(now, roomTime time.Duration) {
	m.skew, m.deadline = roomTime-now, now+interval
	if m.fence.expire(now) {
		m.version++
	}
	m.follow(now)
	if m.charter == nil {
		return
	}
	if m.acting == m.cfg.Self && !m.leaving && m.err == nil {
		m.lead(now)
		return
	}
	m.abandonPoll()
	if !m.leaving && m.err == nil {
		m.remind(now, m.stirredAt)
	}
}

// TakeOutbox returns what is to be sent.
func (m *Machine) TakeOutbox() (out Outbox) {
	out, m.outbox = m.outbox, Outbox{}
	return out
}

// HasOutbox reports whether anything is to be sent.
func (m *Machine) HasOutbox() bool { return len(m.outbox.Charters)+len(m.outbox.Letters) > 0 }

// Charter returns the charter that this peer follows, or nil before it has found a room.
func (m *Machine) Charter() *Charter { return m.charter }

// Acting returns the peer that should be host now. It may have yet to open a term.
func (m *Machine) Acting() ID { return m.acting }

// Hosting reports whether this peer is the host, with a term of its own.
func (m *Machine) Hosting() bool {
	return m.charter != nil && m.charter.Host == m.cfg.Self && m.acting == m.cfg.Self
}

// LostFor returns how long an unreachable peer has been so. One that has said goodbye, or is not known at all, is long lost.
func (m *Machine) LostFor(now time.Duration, id ID) time.Duration {
	if p := m.peers.byID[id]; p != nil && !p.Left {
		return now - p.changedAt
	}
	return math.MaxInt64
}

// Since returns how long ago a seat's standing changed, to within a second below.
func (m *Machine) Since(now time.Duration, s *Seat) time.Duration { return now + m.skew - s.Since }

// Timekeeper returns the member whose clock the room follows, or zero. That is its authority,
// unless it is just back: it may have slept, and must first take the time that the room has kept.
func (m *Machine) Timekeeper(now time.Duration) ID {
	const catchUp = 2 * time.Second
	s := m.charter.Owner(lww.AuthorityDomain)
	if s == nil || s.Standing != Present || s.Since != 0 && m.Since(now, s) < catchUp {
		return 0
	}
	return s.ID
}

// Stance returns what this peer should advertise.
func (m *Machine) Stance() Stance { return m.stance }

// Version changes whenever a charter, the fence, or who is reachable does.
func (m *Machine) Version() uint64 { return m.version }

// Err returns why the room will not have this peer, or nil.
func (m *Machine) Err() error { return m.err }

func (m *Machine) send(to ID, body []byte) {
	m.outbox.Letters = append(m.outbox.Letters, Letter{to, body})
}

// restate brings this peer's stance up to date, and its own entry among the peers with it.
func (m *Machine) restate() {
	s, c := &m.stance, m.charter
	if c != nil {
		s.Host, s.WantsSeat = c.Host, 0
		tooSoon := m.timeless && (s.Returning || s.Authority)
		if settled := m.catchUp.settled; !c.Present(m.cfg.Self) && settled != nil && settled.Term() == c.Term() && !tooSoon {
			s.WantsSeat = c.Term().Number
		}
	}
	m.peers.byID[m.cfg.Self].Stance = *s
}
