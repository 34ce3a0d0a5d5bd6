package charter

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
)

const (
	// MaxApplication bounds what a newcomer tells a host that screens.
	MaxApplication = 8 << 10
	maxReason      = 256
)

// Why a room will not have a peer.
var (
	ErrRoomFull    = errors.New("room is full")
	ErrRoomClosed  = errors.New("room is closed to newcomers")
	ErrRefused     = errors.New("refused by the host")
	ErrKicked      = errors.New("removed from the room by its host")
	ErrReplaced    = errors.New("another peer joined with this key")
	ErrNoAuthority = errors.New("room does not accept this peer as its authority")
)

// refusal is the host's game turning a newcomer away.
type refusal struct {
	id     ID
	reason string
}

// Applicant is a newcomer that waits for the host's game to admit or refuse it.
type Applicant struct {
	ID          ID
	Player      lww.Player
	Subject     string
	Application []byte

	taken, admitted bool
}

// applicants has at most one entry for each reachable peer.
type applicants []Applicant

func (as applicants) find(id ID) *Applicant {
	if i := slices.IndexFunc(as, func(a Applicant) bool { return a.ID == id }); i >= 0 {
		return &as[i]
	}
	return nil
}

// admits reports whether the host may seat a peer that asks.
func (m *Machine) admits(c *Charter, p *Peer) bool {
	if !m.credible(p) || c.full(p.Player) || c.Expelled(p.ID, p.Player) || c.bans(p.Player, p.Subject) {
		return false
	}
	a := m.applicants.find(p.ID)
	return !c.newcomer(p.Player) || !c.Closed && (!m.cfg.Screens || a != nil && a.admitted)
}

// checkWelcome stops this peer if a charter shows that it has no place in the room.
func (m *Machine) checkWelcome(c *Charter) {
	s, refused := c.Seat(m.cfg.Self), slices.IndexFunc(c.refusals, func(r refusal) bool { return r.id == m.cfg.Self })
	switch {
	case s != nil && s.Standing == Kicked, m.banned(c):
		m.fail(ErrKicked)
	case s != nil && s.Standing == Replaced:
		m.fail(ErrReplaced)
	case s != nil && m.cfg.Authority && s.Domain != lww.AuthorityDomain && !m.stance.Returning:
		m.fail(fmt.Errorf("%w: start the authority first, or set AcceptAuthority on the clients", ErrNoAuthority))
	case s != nil && s.Standing == Left:
	case c.full(m.cfg.Player):
		m.fail(fmt.Errorf("%w (%d of %d)", ErrRoomFull, c.occupancy(), c.limit))
	case c.Closed && c.newcomer(m.cfg.Player):
		m.fail(ErrRoomClosed)
	case refused >= 0:
		m.fail(fmt.Errorf("%w: %s", ErrRefused, strings.ToValidUTF8(c.refusals[refused].reason, "")))
	}
}

// banned reports whether a charter keeps this peer out. A member that shares a subject with a banned player keeps its seat.
func (m *Machine) banned(c *Charter) bool {
	return c.bans(m.cfg.Player, "") || c.Seat(m.cfg.Self) == nil && c.bans(m.cfg.Player, m.peers.byID[m.cfg.Self].Subject)
}

// kickedUnawares reports whether this peer's last host put it out just as they lost touch, and it has played alone since.
func (m *Machine) kickedUnawares(c *Charter) bool {
	s, mine := c.Seat(m.cfg.Self), m.charter
	if s == nil || s.Standing != Kicked || s.unheard || mine == nil || mine.Host != m.cfg.Self || len(m.followers(mine)) > 1 {
		return false
	}
	reigns := mine.Lineage
	return len(reigns) > 1 && reigns[len(reigns)-2].Host == c.Host
}

func (m *Machine) fail(err error) { m.err = cmp.Or(m.err, err) }

// apply sends this peer's application, once to each host that screens.
func (m *Machine) apply() {
	if c := m.charter; c != nil && c.screened && c.Host != m.appliedTo && c.newcomer(m.cfg.Player) && m.peers.reachable(c.Host) {
		m.appliedTo = c.Host
		m.send(c.Host, wire.Start(wire.Application).Bytes(m.cfg.Application))
	}
}

func (m *Machine) onApplication(from ID, r wire.Reader) error {
	application := r.Bytes(MaxApplication)
	m.applicants = slices.DeleteFunc(m.applicants, func(a Applicant) bool { return !m.peers.reachable(a.ID) || m.charter.Seat(a.ID) != nil })
	if r.End() == nil && m.cfg.Screens && m.Hosting() && m.applicants.find(from) == nil {
		m.applicants = append(m.applicants, Applicant{ID: from, Application: bytes.Clone(application)})
	}
	return r.Err()
}

// TakeApplicants returns the newcomers that the game has yet to be asked about. Each needs [Machine.Admit] or [Machine.Refuse].
func (m *Machine) TakeApplicants() (fresh []Applicant) {
	for i := range m.applicants {
		a := &m.applicants[i]
		if p := m.peers.byID[a.ID]; !a.taken && p != nil && p.Proved {
			a.Player, a.Subject, a.taken = p.Player, p.Subject, true
			fresh = append(fresh, *a)
		}
	}
	return fresh
}

// Admit lets an applicant have a seat, if there is still room when it asks.
func (m *Machine) Admit(id ID) {
	if a := m.applicants.find(id); a != nil {
		a.admitted = true
	}
}

// Refuse turns an applicant away, with a reason that it is shown.
func (m *Machine) Refuse(now time.Duration, id ID, reason string) error {
	return m.decree(now, func(c *Charter) error {
		c.refusals = appendBounded(c.refusals, refusal{id, reason[:min(len(reason), maxReason)]}, maxRefusals)
		return nil
	})
}
