package mesh

import (
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
)

const (
	// A pulse rides on a packet that leaves up to this long before it is due.
	pulseEarly = 70 * time.Millisecond
	// checkInterval is how often a pulse carries a hash of the sender's adverts.
	checkInterval = 2 * time.Second
)

// pulsing schedules a link's pulses. A pulse is its keep-alive, its clock
// probe, and a statement of its role.
type pulsing struct {
	due, sentAt time.Duration
	// asking has the pulses ask for an answer, because the link has gone quiet.
	asking bool

	checkAt time.Duration
	// mismatch is the pair of advert hashes that differed at the last check.
	mismatch   [2]uint32
	advertsDue time.Duration
}

// role says what a link is for. Either end may change it, and the later change wins.
type role struct {
	// backbone links are advertised and relay. The others are spares.
	backbone bool
	serial   uint8
	// A spare is kept while either end wants it. needed marks one that this end
	// is using, and does not just expect to.
	wanted, needed bool
	wantedAt       time.Duration
}

func (m *Mesh) pulseNow(now time.Duration, c *conn) {
	c.pulse.due = min(c.pulse.due, max(now, c.pulse.sentAt+upkeepInterval/2))
	m.schedule(c)
}

func (m *Mesh) nextPulse(now time.Duration, c *conn) []byte {
	p := &c.pulse
	if now < p.due-min(pulseEarly, (p.due-p.sentAt)/3) {
		return nil
	}
	check := c.role.backbone && now >= p.checkAt
	w := wire.Writer(m.riderBytes[:0]).Byte(byte(wire.Pulse)).Byte(c.role.serial).
		Flags(c.role.backbone, c.role.wanted, p.asking, check)
	if check {
		p.checkAt = now + checkInterval
		w = w.Uint32(m.routes.hash)
	}
	p.sentAt, p.due = now, now+m.cfg.LinkTimeout/4
	if m.keepsTime(c) {
		w = m.clock.AppendProbe(w, now, c.source())
		p.due = min(p.due, max(m.clock.Due(c.source()), now+time.Millisecond))
	}
	m.riderBytes = w
	return w
}

// keepsTime reports whether a link carries clock probes. A spare is too
// short-lived to repay its first burst of them, unless it leads to the authority.
func (m *Mesh) keepsTime(c *conn) bool {
	return c.role.backbone || m.cfg.Authority || c.peer.advert.Authority
}

func (m *Mesh) onPulse(now time.Duration, c *conn, r wire.Reader) error {
	var backbone, wanted, asking, check bool
	var hash uint32
	serial := r.Byte()
	if r.Flags(&backbone, &wanted, &asking, &check); check {
		hash = r.Uint32()
	}
	if err := r.Err(); err != nil {
		return err
	}
	if !r.More() {
		m.clock.Drop(c.source())
	} else if err := m.clock.Observe(now, c.source(), r.Rest()); err != nil {
		return err
	} else if m.keepsTime(c) {
		c.pulse.due = min(c.pulse.due, max(m.clock.Due(c.source()), c.pulse.sentAt+upkeepInterval/2))
	}
	if asking {
		m.pulseNow(now, c)
	}
	if wanted {
		c.role.wantedAt = now
	}
	if ahead := int8(serial - c.role.serial); ahead > 0 || ahead == 0 && !backbone {
		c.role.serial = serial
		m.setRole(now, c, backbone)
		if c.role.backbone && m.backboneCount() > m.backboneLimit() {
			m.changeRole(now, c, false)
		}
	}
	if check {
		// Adverts in flight make hashes differ for a moment. The same difference twice is a gap.
		pair := [2]uint32{m.routes.hash, hash}
		if hash != m.routes.hash && pair == c.pulse.mismatch {
			m.listAdverts(now, c)
		}
		c.pulse.mismatch = pair
	}
	return nil
}

// changeRole promotes or demotes a link, and tells the other end.
func (m *Mesh) changeRole(now time.Duration, c *conn, backbone bool) {
	c.role.serial++
	m.setRole(now, c, backbone)
	m.pulseNow(now, c)
}

func (m *Mesh) setRole(now time.Duration, c *conn, backbone bool) {
	if c.role.backbone == backbone {
		return
	}
	// A demoted link lingers as a spare, so traffic on the old routes still arrives.
	c.role.backbone, c.role.wantedAt = backbone, now
	m.readvertise(now, !c.peer.reachable)
	if backbone {
		m.introduce(now, c)
	}
}

// introduce starts the exchange of adverts and charters on a new backbone link.
func (m *Mesh) introduce(now time.Duration, c *conn) {
	m.listAdverts(now, c)
	if m.Charter() != nil {
		m.tellCharter(now, c, m.Charter(), len(m.Charter().Signed) <= smallCharter || !c.peer.reachable)
	}
}
