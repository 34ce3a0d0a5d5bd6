package mesh

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// A peer that has lost every link suspects its socket too, if the server has been silent this long since.
const suspectSocketAfter = 700 * time.Millisecond

var errSocketSuspect = errors.New("every link and the socket fell silent together")

// Connect dials the signal server, and keeps redialling it.
func (m *Mesh) Connect(now time.Duration) {
	m.server.connect()
	m.join.progressed(now)
	m.tendServer(now)
}

// Progressed reports that the download of the world moved at some time. A join times out only once it stops.
func (m *Mesh) Progressed(at time.Duration) { m.join.progressed(at) }

// SocketOpened reports that a dial succeeded, under this socket id.
func (m *Mesh) SocketOpened(now time.Duration, id string) {
	m.server.opened(now, id)
	m.join.waitUntil(now + m.cfg.FoundAfter + min(4*m.server.roundTrip, 2*time.Second))
	m.adverts.schedule(now, false)
	for _, p := range m.roster.all {
		if p.quiet != nil && !p.reachable {
			m.strangers.seek(now, p)
		}
	}
}

// SocketGreeted reports what the server said as the socket opened.
func (m *Mesh) SocketGreeted(now time.Duration, g Greeting) {
	m.server.greeting = g
	if g.Settling > 0 {
		m.join.waitUntil(m.join.foundAt + g.Settling)
	}
	m.prover.prove(now, m.roster.self, g.Subject)
}

// SocketClosed reports that a dial failed or the socket ended. If final, the
// server refused this peer. Either way, a member stays in the room.
func (m *Mesh) SocketClosed(now time.Duration, err error, final bool) {
	first := m.server.closed(now, err, final)
	m.strangers.reset(now)
	switch {
	case m.Charter() != nil:
	case final:
		m.fail(err)
	case first && !errors.Is(err, ErrServerBusy):
		m.fail(fmt.Errorf("%w: %w", ErrServerUnreachable, err))
	}
}

// SocketJoined reports another socket in the room.
func (m *Mesh) SocketJoined(now time.Duration, id string) {
	m.server.heardAt = now
	m.strangers.joined(now, id, m.server.greeting.Settling > 0)
	m.strangers.tend(now, false)
}

// SocketLeft reports that another socket closed.
func (m *Mesh) SocketLeft(now time.Duration, id string) {
	m.server.heardAt = now
	if m.strangers.left(now, id) {
		m.join.waitUntil(now + m.cfg.FoundAfter)
	}
}

// SocketNamed reports the subject that the server has stamped on a socket's next data.
func (m *Mesh) SocketNamed(now time.Duration, id, subject string) {
	if s := m.strangers.note(now, id); s != nil {
		s.subject = subject
	}
}

// SocketData takes what another socket sent. What is not Dunlin's is ignored.
func (m *Mesh) SocketData(now time.Duration, from string, data []byte) {
	m.server.heardAt = now
	st, ok := parseStep(data)
	if !ok {
		return
	}
	switch s := m.strangers.heard(now, from, st); {
	case s == nil:
	case st.Kind == claim:
		m.prover.onClaim(now, s, st.Text)
	default:
		m.dialler.onStep(now, from, nil, st)
	}
}

func (m *Mesh) tendServer(now time.Duration) {
	if m.standing.leaving {
		return
	}
	if m.socketSuspect(now) {
		m.SocketClosed(now, errSocketSuspect, false)
		m.server.connect()
	}
	m.server.tend(now)
	stranded := false
	if m.server.wanted && !m.standing.seated {
		v := m.joinView()
		found, err := m.join.decide(now, v)
		m.fail(err)
		if found {
			m.Found(now)
		}
		stranded = !found && m.join.stranded(v)
	}
	m.strangers.tend(now, stranded)
}

// socketSuspect reports whether this peer seems to have a new address. Then its
// links and its socket all fall silent, and its offers to the others go unanswered.
func (m *Mesh) socketSuspect(now time.Duration) bool {
	if m.server.id == "" || len(m.routes.reached) > 1 {
		return false
	}
	return slices.ContainsFunc(m.links.all, func(c *conn) bool {
		return c.stage == quiet && c.peer.socketLeft != c.peer.advert.socket && m.server.heardAt < c.changedAt &&
			now-c.peer.changedAt >= suspectSocketAfter+3*m.server.roundTrip
	})
}

func (m *Mesh) joinView() joinView {
	v := joinView{
		online: m.server.id != "", dialFailure: m.server.failure, first: m.routes.selfRank == 0, largestRoom: m.strangers.largestRoom(),
		occupied: slices.ContainsFunc(m.strangers.order, (*socket).precedes) ||
			slices.ContainsFunc(m.routes.reached, func(p *member) bool { return p.advert.Host != 0 }),
	}
	switch {
	case m.room.Stance().WantsSeat != 0:
		v.stage = awaitingSeat
	case m.Charter() != nil:
		v.stage = downloading
	case len(m.routes.reached) > 1:
		v.stage = seekingHost
	case m.server.id != "":
		v.stage = linking
	}
	return v
}
