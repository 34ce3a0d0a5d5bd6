package mesh

import (
	"cmp"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
)

const (
	// A pulse rides on a packet that leaves up to this share of its interval early.
	pulseEarly = 3
	// checkInterval is how often a pulse carries a hash of the sender's adverts.
	checkInterval = 2 * time.Second
)

// pulsing schedules a link's pulses. A pulse is its keep-alive, its clock
// probe, and a statement of its role.
type pulsing struct {
	due, sentAt time.Duration

	checkAt time.Duration
	// mismatch is the pair of advert hashes that differed at the last check.
	mismatch [2]uint32
}

// pulseAfter has the next pulse follow the last by no more than gap.
func (s *linkSet) pulseAfter(now time.Duration, c *conn, gap time.Duration) {
	c.pulse.due = min(c.pulse.due, max(now, c.pulse.sentAt+gap))
	s.schedule(c)
}

func (s *linkSet) askIfSilent(now time.Duration, c *conn) {
	if every := c.liveness.askEvery(now, c.Timeout()); every > 0 {
		s.pulseAfter(now, c, every)
	}
}

// nextPulse returns the pulse for a packet that is leaving now, or nil if it is too soon for one.
func (s *linkSet) nextPulse(now time.Duration, c *conn) []byte {
	p := &c.pulse
	if now < p.due-(p.due-p.sentAt)/pulseEarly {
		return nil
	}
	askEvery, check := c.liveness.askEvery(now, c.Timeout()), c.relays() && now >= p.checkAt
	w := wire.Writer(s.rider[:0]).Byte(byte(wire.Pulse)).Byte(c.role.serial).
		Flags(c.role.backbone, c.role.wanted, askEvery > 0, check)
	if check {
		p.checkAt = now + checkInterval
		w = w.Uint32(s.events.advertHash())
	}
	p.sentAt, p.due = now, now+cmp.Or(askEvery, c.liveness.pulseInterval(!c.role.backbone))
	if s.keepsTime(c) {
		w = s.clock.AppendProbe(w, now, c.source())
		p.due = min(p.due, max(s.clock.Due(c.source()), now+s.probeGap()))
	}
	s.rider = w
	return w
}

// keepsTime reports whether a link carries clock probes. A spare is too
// short-lived to repay its first burst of them, unless it leads to the authority.
func (s *linkSet) keepsTime(c *conn) bool {
	return c.up() && (c.role.backbone || s.cfg.Authority || c.peer.advert.Authority)
}

// probeGap is the least time between clock probes. On a thin uplink a burst of them would only measure its own queue.
func (s *linkSet) probeGap() time.Duration {
	if s.strained() {
		return askGently
	}
	return time.Millisecond
}

func (s *linkSet) onPulse(now time.Duration, c *conn, r wire.Reader) error {
	var backbone, wanted, asking, check bool
	var hash uint32
	serial := r.Byte()
	r.Flags(&backbone, &wanted, &asking, &check)
	if check {
		hash = r.Uint32()
	}
	if err := r.Err(); err != nil {
		return err
	}
	c.liveness.sparse = !backbone
	if asking {
		s.pulseAfter(now, c, askUrgently)
	}
	if !c.up() {
		return nil
	}
	if err := s.onProbe(now, c, r.Rest()); err != nil {
		return err
	}
	if wanted {
		c.role.wantedAt = now
	}
	if ahead := int8(serial - c.role.serial); ahead > 0 || ahead == 0 && !backbone {
		c.role.serial = serial
		s.setRole(now, c, backbone)
	}
	if check {
		// Adverts in flight make hashes differ for a moment. The same difference twice is a gap.
		pair := [2]uint32{s.events.advertHash(), hash}
		if pair[0] != pair[1] && pair == c.pulse.mismatch {
			s.events.advertsDiffer(now, c)
		}
		c.pulse.mismatch = pair
	}
	return nil
}

func (s *linkSet) onProbe(now time.Duration, c *conn, probe []byte) error {
	if len(probe) == 0 {
		s.clock.Drop(c.source())
		return nil
	}
	err := s.clock.Observe(now, c.source(), probe)
	if err == nil && s.keepsTime(c) {
		c.pulse.due = min(c.pulse.due, max(s.clock.Due(c.source()), c.pulse.sentAt+max(askUrgently, s.probeGap())))
	}
	return err
}

// changeRole promotes or demotes a link, and tells the other end.
func (s *linkSet) changeRole(now time.Duration, c *conn, backbone bool) {
	c.role.serial++
	s.setRole(now, c, backbone)
}

func (s *linkSet) setRole(now time.Duration, c *conn, backbone bool) {
	if c.role.backbone == backbone {
		return
	}
	// A demoted link lingers as a spare, so traffic on the old routes still arrives.
	c.role.backbone, c.role.wantedAt = backbone, now
	s.pulseAfter(now, c, askUrgently)
	s.events.roleChanged(now, c)
}
