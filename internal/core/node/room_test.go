package node_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/ownership"
)

// step is how long anything takes to get from one node to another.
const step = 10 * time.Millisecond

// room runs bare nodes on a perfect network. It is small enough to set up for
// each input of a fuzzer, and a test may make any node say anything.
type room struct {
	t       testing.TB
	now     time.Duration
	members []*member
	// inFlight has what arrives in the next step.
	inFlight []func()
}

// member is a node, and its mesh.Network.
type member struct {
	*node.Node
	room   *room
	socket string
	ends   map[mesh.LinkID]end
	// answered counts the offers that it has taken up.
	answered int
	// tap, if set, sees each packet that it sends. It drops one by returning false.
	tap func(to *member, packet []byte) bool
}

// end is the far end of a link.
type end struct {
	*member
	link mesh.LinkID
}

// newRoom returns a room in which every pair is linked. The first member is the host.
func newRoom(t testing.TB, size int, options ...func(*node.Config)) *room {
	t.Helper()
	r := &room{t: t, now: time.Hour}
	for range size {
		m := r.start(options...)
		r.until("a join", func() bool {
			return !slices.ContainsFunc(r.members, func(other *member) bool {
				return other.Leases.Here(m.ID()) == nil || other != m && !other.Mesh.Backbone(m.ID())
			})
		})
	}
	return r
}

func (r *room) start(options ...func(*node.Config)) *member {
	number := len(r.members)
	cfg := node.Config{
		Mesh:       mesh.Config{Key: keys[number], Rand: rand.New(rand.NewPCG(1, uint64(number))), Verify: verify},
		Ownership:  ownership.Config{StallTimeout: time.Second, DropAfter: 2 * time.Minute},
		StreamRate: 20,
	}
	for _, option := range options {
		option(&cfg)
	}
	m := &member{room: r, socket: strconv.Itoa(number), ends: map[mesh.LinkID]end{}}
	m.Node, r.members = node.New(r.now, cfg, network{m}), append(r.members, m)
	if number == 0 {
		m.Found(r.now)
	}
	m.Connect(r.now)
	return m
}

var keys = func() (keys [8]ed25519.PrivateKey) {
	for i := range keys {
		keys[i] = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{byte(i + 1)}, ed25519.SeedSize))
	}
	return keys
}()

// verified spares a fuzzer checking the same joins for each input. No test here runs in parallel.
var verified = map[[sha256.Size]byte]bool{}

func verify(key ed25519.PublicKey, message, signature []byte) bool {
	name := sha256.Sum256(slices.Concat(key, signature, message))
	if _, known := verified[name]; !known {
		if len(verified) > 1<<16 {
			clear(verified)
		}
		verified[name] = ed25519.Verify(key, message, signature)
	}
	return verified[name]
}

// gullible has a node accept every signature.
func gullible(c *node.Config) {
	c.Mesh.Verify = func(ed25519.PublicKey, []byte, []byte) bool { return true }
}

func (r *room) later(f func()) { r.inFlight = append(r.inFlight, f) }

func (r *room) run(d time.Duration) {
	for end := r.now + d; r.now < end; {
		r.now += step
		arriving := r.inFlight
		r.inFlight = nil
		for _, arrive := range arriving {
			arrive()
		}
		for _, m := range r.members {
			m.HandOn(r.now, m.Tick(r.now))
			m.Commit(r.now, node.Frame{Tick: m.Tick(r.now)})
			m.Advance(r.now)
			if m.Deadline() <= r.now {
				r.t.Fatalf("node %s would spin: its deadline is still %v at %v", m.socket, m.Deadline(), r.now)
			}
		}
	}
}

// until returns how long it took for done to hold.
func (r *room) until(what string, done func() bool) time.Duration {
	r.t.Helper()
	start := r.now
	for ; !done(); r.run(step) {
		if r.now-start > time.Minute {
			r.t.Fatalf("waited a minute for %s", what)
		}
	}
	return r.now - start
}

type network struct{ *member }

func (n network) Dial() {
	n.room.later(func() {
		n.SocketOpened(n.room.now, n.socket)
		for _, earlier := range n.room.members[:slices.Index(n.room.members, n.member)] {
			earlier.SocketJoined(n.room.now, n.socket)
		}
	})
}

func (n network) Tell(socket string, data []byte) {
	data = bytes.Clone(data)
	for _, to := range n.room.members {
		if to.socket == socket {
			n.room.later(func() { to.SocketData(n.room.now, n.socket, data) })
		}
	}
}

func (n network) Offer(id mesh.LinkID) {
	n.room.later(func() {
		n.LinkSignal(n.room.now, id, mesh.Signal{Kind: mesh.Offer, Text: fmt.Sprint(n.socket, " ", id)})
	})
}

func (n network) Answer(mesh.LinkID) { n.answered++ }

// Apply opens a link as soon as its offer has come.
func (n network) Apply(id mesh.LinkID, s mesh.Signal) {
	var number uint
	var far end
	if _, err := fmt.Sscan(s.Text, &number, &far.link); err != nil || s.Kind != mesh.Offer || number >= uint(len(n.room.members)) {
		return
	}
	far.member = n.room.members[number]
	if far.ends[far.link].member != nil {
		return
	}
	n.ends[id], far.ends[far.link] = far, end{n.member, id}
	n.room.later(func() {
		n.LinkOpened(n.room.now, id, []byte("fingerprints"), 0)
		far.LinkOpened(n.room.now, far.link, []byte("fingerprints"), 0)
	})
}

func (n network) Close(id mesh.LinkID) { delete(n.ends, id) }

func (n network) Send(id mesh.LinkID, packet []byte) bool {
	if far, open := n.ends[id]; open && (n.tap == nil || n.tap(far.member, packet)) {
		packet = bytes.Clone(packet)
		n.room.later(func() { far.Packet(n.room.now, far.link, packet) })
	}
	return true
}

// tell sends any message to a neighbour.
func (m *member) tell(to *member, msg []byte) {
	m.Mesh.Send(m.room.now, to.ID(), msg, mesh.Delivery{Lane: mesh.Urgent, Reliable: true})
}

func (m *member) identity() mesh.Identity {
	identity, _ := m.Mesh.Identity(m.ID())
	return identity
}

// commit signs any operations.
func (m *member) commit(ops ...lww.Op) { m.Gossip.Commit(m.room.now, m.Tick(m.room.now), ops, nil) }

// spawning returns the operation that makes a new entity.
func (m *member) spawning(policy lww.Policy, state ...lww.Component) lww.Op {
	id, err := m.Leases.Mint(m.room.now)
	if err != nil {
		m.room.t.Fatal(err)
	}
	return lww.Op{Kind: lww.Spawn, ID: id, Components: state, Traits: &lww.Traits{Policy: policy, Born: m.Mesh.Charter().Term()}}
}

func (m *member) spawn(policy lww.Policy, state ...lww.Component) lww.ID {
	op := m.spawning(policy, state...)
	m.commit(op)
	return op.ID
}

// lease returns an entity's live lease, or nil.
func (m *member) lease(id lww.ID) *lww.Lease {
	if r := m.Store.Record(id); r != nil {
		return r.Live()
	}
	return nil
}

// value returns a component as text, or "".
func (m *member) value(id lww.ID, name string) string {
	if m.lease(id) == nil {
		return ""
	}
	value, _ := m.Streams.Value(m.Store.Record(id), name)
	return string(value)
}

func component(name, value string) lww.Component {
	return lww.Component{Name: name, Value: []byte(value)}
}

// seal ends a transaction message in m's signature, whatever it says.
func (m *member) seal(unsigned []byte) []byte {
	_, r := wire.Open(unsigned)
	sum := sha256.Sum256(unsigned)
	proof := m.Mesh.Sign(wire.Start(wire.Transaction).Uint64(r.Uint64()).Uvarint(r.Uvarint()).Raw(sum[:]))
	return slices.Concat(unsigned, proof[len(mesh.Unsigned(proof)):])
}

// transaction returns a message that m has signed and not applied, under any number after an author's first.
func (m *member) transaction(author mesh.ID, seq uint64, tx lww.Tx) []byte {
	tx.Tick = m.Tick(m.room.now)
	return m.seal(wire.Start(wire.Transaction).Uint64(uint64(author)).Uvarint(seq).Raw(tx.EncodeBody()))
}
