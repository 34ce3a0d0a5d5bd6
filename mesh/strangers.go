package mesh

import (
	"math/rand/v2"
	"slices"
	"time"
)

const (
	maxSockets = 4 * MaxMembers
	// firstOfferers members offer to a stranger at once. Each further one waits stepIn longer.
	firstOfferers = 3
	stepIn        = 200 * time.Millisecond
	// thinWait lets members that are not thin offer first.
	thinWait = 500 * time.Millisecond
	// maxWelcoming bounds the newcomers that this peer is bringing in. Each brings in others in its turn.
	maxWelcoming = 3
)

// earlyOffers says to which of the sockets that follow it a peer in no room offers. They are spaced so that routes are short.
var earlyOffers = []int{1, 4, 13, 40, 121}

// socket is another socket in the server's room.
type socket struct {
	id   string
	hash uint64
	// subject is who the server says is behind it, and run the peer that has claimed it.
	subject string
	run     ID
	// listed means that the server has vouched for it, and not only an old advert.
	listed bool
	// later means that it came after this peer's.
	later bool
	// spoke means that it has sent a Dunlin signal. The last said that it is waiting for a room, or how large its room is.
	spoke, waiting bool
	room           int
	// foreign means that it cannot play in this room, and lost that it was in the mesh once.
	foreign, lost bool
	// idleSince is when this peer last had no reason to offer to it.
	idleSince time.Duration
	backoff
}

// precedes reports whether the socket's peer has a room, or has the better right to found one.
func (s *socket) precedes() bool { return s.spoke && (!s.waiting || !s.later) }

// strangers offers links to the sockets that no reachable peer advertises. Such
// a socket is a newcomer, a peer on the far side of a partition, or a room
// founded apart, and all three are met in the same way.
type strangers struct {
	rand     *rand.Rand
	standing *standing
	routes   *router
	links    *linkSet
	server   *server
	dialler  *dialler

	sockets map[string]*socket
	// order has the sockets as they were first seen.
	order []*socket
	// unknown has the strangers among them, by the routes of generation sifted.
	unknown []*socket
	sifted  uint64
	// greeted counts the later arrivals on this socket.
	greeted int
}

// note returns the entry for a socket, making one if it can, and else nil.
func (t *strangers) note(now time.Duration, id string) *socket {
	if s := t.sockets[id]; s != nil || t.server.id == "" || id == t.server.id || id == "" || len(t.order) >= maxSockets {
		return s
	}
	s := &socket{id: id, hash: hash64([]byte(id)), idleSince: now}
	t.sockets[id], t.order, t.sifted = s, append(t.order, s), 0
	return s
}

func (t *strangers) forget(s *socket) {
	delete(t.sockets, s.id)
	t.sifted = 0
	t.order = slices.DeleteFunc(slices.Clone(t.order), func(other *socket) bool { return other == s })
}

// reset forgets every socket, because this peer's own has ended.
func (t *strangers) reset(now time.Duration) {
	for _, c := range t.links.all {
		// An answer would go to the old socket, and waiting for it would hold up a new offer.
		if c.opening() && c.socket != "" && !c.described {
			t.links.close(now, c)
		}
	}
	clear(t.sockets)
	t.order, t.sifted, t.greeted = nil, 0, 0
}

// joined takes in a socket that has come after this peer's.
func (t *strangers) joined(now time.Duration, id string, settling bool) {
	s := t.note(now, id)
	if s == nil {
		return
	}
	s.listed, s.later = true, true
	// The two sockets before a newcomer speak up whether or not they are members
	// yet, so of peers that start together only the first founds a room. After a
	// restart any later socket may be a member, which hears of this one in no other way.
	t.greeted++
	if t.greeted <= 2 || t.speaksFirst(s) || settling && t.standing.charter == nil {
		t.dialler.send(now, id, nil, step{Kind: occupied})
	}
	if t.linksEarly() && t.dialler.makeRoom(now, forStranger) {
		t.dialler.offer(now, id, nil, true)
	}
}

// linksEarly reports whether a peer that is in no room yet offers to the socket that has just come.
// Players who start together would otherwise be brought in by generations, a handshake each.
func (t *strangers) linksEarly() bool {
	return t.standing.charter == nil && t.links.cfg.Topology == Partial && slices.Contains(earlyOffers, t.greeted) &&
		len(t.links.all) < t.links.cfg.Degree && t.largestRoom() <= t.links.cfg.Degree
}

// largestRoom returns the most peers that another socket has said its room has.
func (t *strangers) largestRoom() (peers int) {
	for _, s := range t.order {
		peers = max(peers, s.room)
	}
	return peers
}

// heard takes in a step from a socket, and returns its entry, or nil.
func (t *strangers) heard(now time.Duration, id string, st step) *socket {
	s := t.note(now, id)
	if s == nil {
		return nil
	}
	if st.Kind == occupied && st.Waiting && !s.spoke && t.speaksFirst(s) {
		t.dialler.send(now, id, nil, step{Kind: occupied}) // It came first, and is about to found a room.
	}
	s.spoke, s.listed = true, true
	if st.Kind != claim {
		s.waiting, s.room = st.Waiting, int(st.Room)
	}
	return s
}

func (t *strangers) speaksFirst(s *socket) bool {
	return t.standing.charter != nil && t.rank(s) < 2*firstOfferers
}

// left takes in a socket that has closed, and reports whether it had spoken.
// That says nothing of its peer, whose links may be fine.
func (t *strangers) left(now time.Duration, id string) (spoke bool) {
	for _, p := range t.links.roster.all {
		if p.advert.socket == id {
			p.socketLeft = id
		}
	}
	if c := t.dialler.handshakeWith(id, nil); c != nil && !c.greeting.begun() {
		t.links.close(now, c)
	}
	s := t.sockets[id]
	if s == nil {
		return false
	}
	t.forget(s)
	return s.spoke
}

// seek notes the socket of a peer that is out of reach. The server gives a
// newcomer no roster, so an advert is the only way to learn an earlier socket.
func (t *strangers) seek(now time.Duration, p *member) {
	if p.advert.left || p.socketLeft == p.advert.socket {
		return
	}
	if s := t.note(now, p.advert.socket); s != nil {
		s.lost, s.idleSince, s.backoff = true, now, backoff{}
		s.foreign = t.standing.expelled(p)
	}
}

// rank is this peer's place in the queue to offer to a socket. Members that see
// the same room get different ranks without a word between them.
func (t *strangers) rank(s *socket) int {
	n := uint64(len(t.routes.reached))
	return int((uint64(t.routes.selfRank) + s.hash%n) % n)
}

// linked and failed take in the end of a handshake through the server.
func (t *strangers) linked(now time.Duration, c *conn) {
	if s := t.sockets[c.socket]; s != nil {
		s.backoff, s.idleSince = backoff{}, now
	}
}

func (t *strangers) failed(now time.Duration, c *conn) {
	switch s := t.sockets[c.socket]; {
	case s == nil || !c.offered:
	case !s.listed && s.failures >= 1:
		t.forget(s)
	case s.foreign:
		s.fail(now, t.rand, time.Minute, 10*time.Minute)
	default:
		// The wait grows with the room, so the room as a whole retries at a steady rate.
		s.fail(now, t.rand, 200*time.Millisecond, time.Duration(len(t.routes.reached))*500*time.Millisecond)
	}
}

func (t *strangers) sift() []*socket {
	if t.sifted != t.routes.generation {
		t.sifted = t.routes.generation
		t.unknown = slices.DeleteFunc(append(t.unknown[:0], t.order...), func(s *socket) bool { return t.routes.sockets[s.id] })
	}
	return t.unknown
}

// turn is when this peer may offer to s.
func (t *strangers) turn(s *socket) time.Duration {
	turn := max(s.idleSince, t.standing.since)
	if t.links.cfg.Topology != Star {
		turn += time.Duration(max(0, t.rank(s)+1-firstOfferers)) * stepIn
	}
	if t.links.strained() && len(t.routes.reached) > 1 {
		turn += thinWait
	}
	return turn
}

// next returns the newcomer and the lost peer to offer to next, of those that suit. Either may be nil.
func (t *strangers) next(now time.Duration, suits func(*socket) bool) (newcomer, lost *socket) {
	self := uint64(t.links.roster.self.id)
	for _, s := range t.sift() {
		underWay := func(c *conn) bool { return c.socket == s.id && c.stage != quiet }
		if now < t.turn(s) || !s.ready(now) || !suits(s) || slices.ContainsFunc(t.links.all, underWay) {
			continue
		}
		// Of those that are due, try the least tried, in an order of this peer's own.
		best := &lost
		if !s.lost && s.failures == 0 {
			best = &newcomer
		}
		if b := *best; b == nil || s.failures < b.failures || s.failures == b.failures && mix(s.hash^self) < mix(b.hash^self) {
			*best = s
		}
	}
	return newcomer, lost
}

// tend makes the next offer, if there is one to make. A peer in no room makes
// none, unless it is stranded: then it looks for others that are in none.
func (t *strangers) tend(now time.Duration, stranded bool) {
	cfg := t.links.cfg
	if !stranded && (!t.standing.active() || cfg.Topology == Star && t.standing.acting != t.links.roster.self.id) {
		return
	}
	offering := func(c *conn) bool { return c.offered && c.socket != "" && c.opening() }
	for _, c := range t.links.all {
		if offering(c) && c.stalled(now) && !c.greeting.begun() && t.routes.sockets[c.socket] {
			t.links.close(now, c) // The cut has healed by another link.
		}
	}
	newcomer, lost := t.next(now, func(s *socket) bool { return !stranded || s.waiting || !s.spoke })
	// Offers across a cut only time out, so they have their own allowance and never hold up a newcomer.
	welcoming := t.links.count(func(c *conn) bool {
		return c.offered && c.socket != "" && !c.early && now-c.changedAt < c.patience() && (c.opening() || c.up() && t.standing.arriving(c.peer))
	})
	welcome, retry := maxWelcoming, max(2, min(cfg.Degree, 8)+2-t.links.count((*conn).relays))
	if t.links.strained() {
		welcome, retry = 1, 2
	}
	switch {
	case newcomer != nil && (welcoming < welcome || cfg.Topology != Partial) && t.dialler.makeRoom(now, forStranger):
		t.dialler.offer(now, newcomer.id, nil, true)
	case lost != nil && t.links.count(offering) < retry && t.dialler.makeRoom(now, forStranger):
		t.dialler.offer(now, lost.id, nil, true)
	}
}
