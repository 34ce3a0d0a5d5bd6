package confirm

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/dunlin/dunlin/internal/core/confirm/ledger"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// sim is a room of replicas in memory. The mesh is a stand-in: a peer notices a change in who
// is reachable about a second late, and a side's host is its earliest member or that of a larger side.
type sim struct {
	t      testing.TB
	now    time.Duration
	rand   *rand.Rand
	peers  []*testPeer
	byID   map[mesh.ID]*testPeer
	flying []packet
	// loss is the share of messages that never arrive.
	loss       float64
	aloneAfter time.Duration
	bodies     map[lww.ID]Body
	// sent counts the messages, and trace sums them up.
	sent  int
	trace [sha256.Size]byte
	// tap, if set, sees each letter, and may drop it.
	tap func(from, to *testPeer, msg []byte) (keep bool)
}

type packet struct {
	at       time.Duration
	from, to *testPeer
	msg      []byte
	bulletin bool
}

type testPeer struct {
	*Replica
	sim      *sim
	number   int
	identity mesh.Identity
	id       mesh.ID

	side                  int
	crashed, left, frozen bool
	// reached and host are what it believed when it last looked.
	reached map[mesh.ID]bool
	host    *testPeer
	lookAt  time.Duration

	onResult   func(Result)
	onRollback func()
}

const step = 20 * time.Millisecond

func newSim(t testing.TB, seed uint64, aloneAfter time.Duration) *sim {
	return &sim{
		t: t, now: time.Second, rand: rand.New(rand.NewPCG(seed, 0)), aloneAfter: aloneAfter,
		byID: map[mesh.ID]*testPeer{}, bodies: map[lww.ID]Body{},
	}
}

// join adds a run of a player. A player that has a run already is restarted.
func (s *sim) join(player, side int) *testPeer {
	p := &testPeer{sim: s, number: len(s.peers) + 1, side: side}
	p.identity[0], p.identity[len(p.identity)-1] = byte(player), byte(p.number)
	p.id = p.identity.ID()
	p.Replica = New(s.now, Config{
		Self: p.id, Room: p, World: p, Keys: p, Network: p, AloneAfter: s.aloneAfter,
		Valid: func(_ string, value []byte) bool { return string(value) != "invalid" },
	})
	for _, other := range s.peers {
		if other.identity.Player() == p.identity.Player() {
			other.crashed, other.left = true, true
		}
		if s.connected(other, p) {
			other.reached[p.id] = true
			p.host = cmp.Or(p.host, other.host)
			if other.Begun() {
				p.Hint(s.now)
			}
		}
	}
	s.peers, s.byID[p.id] = append(s.peers, p), p
	p.look()
	return p
}

func (p *testPeer) running() bool { return !p.crashed && !p.frozen }

func (s *sim) connected(a, b *testPeer) bool { return a.side == b.side && a.running() && b.running() }

func (s *sim) live() []*testPeer {
	return slices.DeleteFunc(slices.Clone(s.peers), func(p *testPeer) bool { return p.crashed })
}

func (p *testPeer) look() {
	s := p.sim
	p.lookAt = s.now + 500*time.Millisecond + time.Duration(s.rand.Int64N(int64(time.Second)))
	p.reached = map[mesh.ID]bool{}
	followers := map[*testPeer]int{}
	var side []*testPeer
	for _, other := range s.peers {
		if s.connected(p, other) {
			p.reached[other.id], side = true, append(side, other)
			followers[other.host]++
		}
	}
	p.host = slices.MaxFunc(side, func(a, b *testPeer) int {
		return cmp.Or(cmp.Compare(followers[a], followers[b]), cmp.Compare(b.number, a.number))
	})
}

func (s *sim) run(d time.Duration) {
	for end := s.now + d; s.now < end; {
		s.now += step
		flying := s.flying
		s.flying = nil
		for _, m := range flying {
			if m.at > s.now {
				s.flying = append(s.flying, m)
			} else if m.to.side == m.from.side && m.to.running() {
				s.deliver(m)
			}
		}
		for _, p := range s.peers {
			if p.running() {
				p.frame()
			}
		}
	}
}

func (s *sim) deliver(m packet) {
	take := m.to.Message
	if m.bulletin {
		take = m.to.Bulletin
	}
	if err := take(s.now, m.from.id, m.msg); err != nil {
		s.t.Fatalf("%d cannot read %x from %d: %v", m.to.number, m.msg[0], m.from.number, err)
	}
}

func (p *testPeer) frame() {
	if p.sim.now >= p.lookAt {
		p.look()
	}
	p.Advance(p.sim.now)
	if p.TakeRollback() && p.onRollback != nil {
		p.onRollback()
	}
	for _, result := range p.TakeResults() {
		if p.onResult != nil {
			p.onResult(result)
		}
	}
}

func (s *sim) send(m packet) {
	s.sent++
	s.trace = sha256.Sum256(fmt.Appendf(s.trace[:], "%d %d %d", s.now, m.to.number, len(m.msg)))
	if m.from.side != m.to.side || s.rand.Float64() < s.loss || s.tap != nil && !m.bulletin && !s.tap(m.from, m.to, m.msg) {
		return
	}
	m.at = s.now + step
	if s.loss > 0 {
		m.at += time.Duration(s.rand.Int64N(int64(4 * step)))
	}
	s.flying = append(s.flying, m)
}

func (p *testPeer) Send(_ time.Duration, to mesh.ID, msg []byte) {
	if len(msg) > mesh.MaxMail {
		p.sim.t.Fatalf("%d posts %d bytes, which the mesh would refuse", p.number, len(msg))
	}
	p.sim.send(packet{from: p, to: p.sim.byID[to], msg: msg})
}

func (p *testPeer) Publish(_ time.Duration, msg []byte) {
	for _, to := range p.sim.live() {
		if to != p {
			p.sim.send(packet{from: p, to: to, msg: msg, bulletin: true})
		}
	}
}

func (p *testPeer) ID() uint64                           { return 1 }
func (p *testPeer) Host() mesh.ID                        { return p.host.id }
func (p *testPeer) Time(now time.Duration) time.Duration { return now }
func (p *testPeer) Seated(id mesh.ID) bool               { return p.Reachable(id) }
func (p *testPeer) Reachable(id mesh.ID) bool            { return p.reached[id] && !p.Gone(id) }
func (p *testPeer) Gone(id mesh.ID) bool                 { return p.sim.byID[id] != nil && p.sim.byID[id].left }
func (p *testPeer) Distance(id mesh.ID) time.Duration    { return time.Duration(p.sim.byID[id].number) }
func (p *testPeer) Body(entity lww.ID) Body              { return p.sim.bodies[entity] }
func (p *testPeer) MaySpawn(mesh.ID) bool                { return true }

func (p *testPeer) Members() (ids []mesh.ID) {
	for _, other := range p.sim.peers {
		if p.Reachable(other.id) {
			ids = append(ids, other.id)
		}
	}
	return ids
}

func (p *testPeer) Identity(id mesh.ID) (mesh.Identity, bool) {
	if other := p.sim.byID[id]; other != nil {
		return other.identity, true
	}
	return mesh.Identity{}, false
}

// A signature here is a hash of the signer and the message, which is much cheaper than a real one.
func seal(who *mesh.Identity, msg []byte) []byte {
	sum := sha256.Sum256(slices.Concat(who[:], msg))
	return sum[:]
}

func (p *testPeer) Sign(msg []byte) []byte { return append(msg, seal(&p.identity, msg)...) }

func (p *testPeer) Verify(who *mesh.Identity, signed []byte) bool {
	n := len(signed) - sha256.Size
	return n > 0 && slices.Equal(signed[n:], seal(who, signed[:n]))
}

// entity returns an ordinary entity, which is shared unless a test gives it a holder.
func (s *sim) entity(n int) lww.ID {
	id := lww.ID{Maker: 1, Entity: lww.MakeEntity(1, uint32(n+1))}
	if _, ok := s.bodies[id]; !ok {
		s.bodies[id] = Body{Live: true}
	}
	return id
}

func (p *testPeer) value(entity lww.ID) string { return string(p.Ledger().Account(entity).Value("v")) }

// swap returns a transaction that replaces the value which p sees.
func (p *testPeer) swap(entity lww.ID, value string) ledger.Tx {
	return ledger.Tx{
		Seen:   p.Index(),
		Reads:  []ledger.Read{{Entity: entity, Values: []ledger.Sample{p.Ledger().Account(entity).Sample("v")}}},
		Writes: []ledger.Write{{Entity: entity, Values: []ledger.Value{{Name: "v", Data: []byte(value)}}}},
	}
}
