package mesh

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/link"
	"github.com/dunlin/dunlin/internal/core/wire"
)

const (
	maxAdvertLinks = MaxMembers + 64
	maxSocketID    = 128
	maxLatency     = 10 * time.Second
	// assumedLatency stands in for a link's latency until it has been measured.
	assumedLatency = 40 * time.Millisecond
	// A peer that can send less than this many bytes a second asks not to relay.
	thinUplink = 100_000
	// A link to a peer that does not relay is advertised as shunCost longer, for shunFor.
	shunCost = time.Second
	shunFor  = time.Minute
)

// advert is a peer's signed statement of its links, and of what it asks of the host.
type advert struct {
	seq uint64
	charter.Stance
	thin, left bool
	socket     string
	// links are sorted by peer.
	links []advertLink
}

type advertLink struct {
	peer    ID
	latency time.Duration
}

func (a *advert) find(peer ID) (int, bool) {
	return slices.BinarySearchFunc(a.links, peer, func(l advertLink, id ID) int { return cmp.Compare(l.peer, id) })
}

func (a *advert) lists(peer ID) bool {
	_, ok := a.find(peer)
	return ok
}

func (a *advert) encode(who *Identity) wire.Writer {
	w := a.Append(wire.Start(wire.Advert).Raw(who[:]).Uvarint(a.seq)).Flags(a.thin, a.left).Text(a.socket).Count(len(a.links))
	for _, l := range a.links {
		w = w.Uint64(uint64(l.peer)).Count(int(l.latency / time.Millisecond))
	}
	return w
}

// decode reads what follows an advert's identity and sequence number.
func (a *advert) decode(r *wire.Reader) error {
	a.Stance = charter.ReadStance(r)
	r.Flags(&a.thin, &a.left)
	a.socket = string(r.Bytes(maxSocketID))
	a.links = make([]advertLink, r.Count(maxAdvertLinks))
	for i := range a.links {
		a.links[i] = advertLink{ID(r.Uint64()), time.Duration(r.Count(int(maxLatency/time.Millisecond))) * time.Millisecond}
		if i > 0 && a.links[i-1].peer >= a.links[i].peer {
			r.Fail()
		}
	}
	return r.End()
}

// advertising paces this peer's own adverts.
type advertising struct {
	due, sentAt time.Duration
	stale       bool
	leaving     bool
	thin        bool
	thinSince   time.Duration
}

// readvertise schedules a new advert. Every peer pays for each one, so those
// that change nobody's reachability wait longer in a larger room.
func (m *Mesh) readvertise(now time.Duration, urgent bool) {
	pause := 30*time.Millisecond + time.Duration(len(m.routes.reached))*time.Millisecond/2
	soonest := now
	if !urgent {
		pause, soonest = 8*pause, now+2*pause
	}
	m.adverts.stale, m.adverts.due = true, min(m.adverts.due, max(soonest, m.adverts.sentAt+pause))
}

func (m *Mesh) publish(now time.Duration) {
	m.adverts.due, m.adverts.stale = link.Never, false
	a := advert{
		seq: m.self.advert.seq, Stance: m.room.Stance(),
		thin: m.adverts.thin, left: m.adverts.leaving, socket: m.server.id[:min(len(m.server.id), maxSocketID)],
	}
	for _, c := range m.links {
		if c.up() && c.role.backbone && c.closeAt == 0 {
			if c.latency == 0 && c.BaseRoundTrip() > 0 {
				c.latency, c.latencyAt = oneWay(c), now
			}
			latency := cmp.Or(c.latency, assumedLatency)
			if c.shunnedAt != 0 {
				latency = min(latency+shunCost, maxLatency)
			}
			a.links = append(a.links, advertLink{c.peer.id, latency})
		}
	}
	slices.SortFunc(a.links, func(a, b advertLink) int { return cmp.Compare(a.peer, b.peer) })
	if bytes.Equal(a.encode(&m.self.identity), Unsigned(m.self.signed)) {
		return
	}
	a.seq++
	m.adverts.sentAt = now
	m.accept(now, m.self, a, m.Sign(a.encode(&m.self.identity)), nil)
}

func oneWay(c *conn) time.Duration {
	return min(max((c.BaseRoundTrip()/2).Truncate(time.Millisecond), time.Millisecond), maxLatency)
}

// Shun steers the room's routes off the link to a neighbour, for a while. The
// slower claim about a link counts, so this takes nobody's word or consent.
func (m *Mesh) Shun(now time.Duration, id ID) {
	if m.Linked(id) && m.members[id].link.shunnedAt == 0 {
		m.members[id].link.shunnedAt = now | 1
		m.readvertise(now, true)
	}
}

// reviewLatency readvertises a link whose latency has changed a good deal, and
// not lately, so that routes do not churn.
func (m *Mesh) reviewLatency(now time.Duration, c *conn) {
	if c.shunnedAt != 0 && now-c.shunnedAt > shunFor {
		c.shunnedAt = 0
		m.readvertise(now, false)
	}
	if !c.role.backbone || c.BaseRoundTrip() == 0 {
		return
	}
	if change := (oneWay(c) - c.latency).Abs(); c.latency == 0 ||
		change > 15*time.Millisecond && change > c.latency/2 && now-c.latencyAt > 5*time.Second {
		c.latency = 0
		m.readvertise(now, false)
	}
}

// reviewUplink readvertises when the uplink turns out thin, or has long stopped being so.
func (m *Mesh) reviewUplink(now time.Duration) {
	a := &m.adverts
	if thin := m.uplink.Rate() < thinUplink; thin == a.thin {
		a.thinSince = now
	} else if thin && (m.cfg.Uplink > 0 || now-a.thinSince > 2*time.Second) || now-a.thinSince > 30*time.Second {
		a.thin = thin
		m.readvertise(now, false)
	}
}
