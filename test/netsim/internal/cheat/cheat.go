// Package cheat turns a simulated peer into a troll.
//
// A cheater is the ordinary node, handled from outside: it sits between that
// node and its driver, where it can alter any packet, and it calls the node's
// exported parts to sign and send what no game could. The node has no switch for any of this.
package cheat

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/link"
	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/internal/platform/driver"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// Interval is how often [Cheater.Act] should be called.
const Interval = 100 * time.Millisecond

// Graffiti is a component that a cheater writes only where it has no right to.
const Graffiti = "graffiti"

// remembered is how many packets, and how many messages, a cheater keeps to use again.
const remembered = 256

// trick is one way to cheat. Each part is optional, and counts what it really did.
type trick struct {
	// act runs once an Interval, with the number of times that it has before.
	act func(now time.Duration, round int)
	// sending and receiving may change a packet in place.
	sending, receiving func(id mesh.LinkID, packet []byte)
	round              int
}

var tricks = map[string]func(*Cheater) trick{
	"clock": lieAboutTime, "forge": forge, "steal": steal, "flood": flood, "drop": drop, "garbage": garbage,
	"snapshot": forgeSnapshots, "repair": forgeRepairs, "sybil": sybilWriters, "impersonate": speakForOthers,
}

// Cheater is a driver that passes everything through until [Cheater.Begin].
type Cheater struct {
	driver.Driver

	node     *node.Node
	random   *rand.Rand
	tricks   []trick
	attempts int
	// packets are some that it has sent, and messages some that it has received.
	packets  []packet
	messages [][]byte
}

type packet struct {
	link  mesh.LinkID
	bytes []byte
}

// New returns an honest driver that can be turned.
func New(d driver.Driver, seed uint64) *Cheater {
	return &Cheater{Driver: d, random: rand.New(rand.NewPCG(seed, 0x6368656174))}
}

// Begin adds a kind of cheat, by its name in scenarios. n is the node that the driver runs.
func (c *Cheater) Begin(n *node.Node, how string) {
	c.Lock()
	defer c.Unlock()
	c.node = n
	c.tricks = append(c.tricks, tricks[how](c))
}

// Act does a round of mischief. It returns in how many packets and decisions the
// cheater has misbehaved since the last call, and whether it is still in the room.
func (c *Cheater) Act() (attempts int, running bool) {
	now := c.Lock()
	defer c.Unlock()
	running = c.node.Err() == nil
	for i := range c.tricks {
		if t := &c.tricks[i]; t.act != nil && running {
			t.act(now, t.round)
			t.round++
		}
	}
	attempts, c.attempts = c.attempts, 0
	return attempts, running
}

// Start implements [driver.Driver].
func (c *Cheater) Start(m driver.Machine) { c.Driver.Start(machine{m, c}) }

// Send implements [mesh.Network].
func (c *Cheater) Send(id mesh.LinkID, p []byte) bool {
	if len(c.tricks) > 0 {
		p = bytes.Clone(p)
		for _, t := range c.tricks {
			if t.sending != nil {
				t.sending(id, p)
			}
		}
		c.packets = keep(c.random, c.packets, packet{id, p})
	}
	return c.Driver.Send(id, p)
}

type machine struct {
	driver.Machine
	cheater *Cheater
}

func (m machine) Packet(now time.Duration, id mesh.LinkID, p []byte) {
	if c := m.cheater; len(c.tricks) > 0 {
		p = bytes.Clone(p)
		for _, t := range c.tricks {
			if t.receiving != nil {
				t.receiving(id, p)
			}
		}
		eachMessage(p, func(msg []byte) { c.messages = keep(c.random, c.messages, msg) })
	}
	m.Machine.Packet(now, id, p)
}

// keep adds to a sample, in which some entries grow old.
func keep[T any](random *rand.Rand, sample []T, v T) []T {
	if len(sample) < remembered {
		return append(sample, v)
	}
	sample[random.IntN(1+random.IntN(remembered))] = v
	return sample
}

func pick[T any](random *rand.Rand, among []T) (v T, ok bool) {
	if len(among) == 0 {
		return v, false
	}
	return among[random.IntN(len(among))], true
}

// eachMessage calls f with each message in a packet, or with its first fragment. f may change it.
func eachMessage(p []byte, f func(msg []byte)) {
	link.Dissect(p, func(msg []byte, first bool) {
		if first {
			f(msg)
		}
	})
}

// tell sends a message to every neighbour.
func (c *Cheater) tell(now time.Duration, msg []byte) {
	for _, id := range slices.Collect(c.node.Mesh.Neighbours()) {
		c.count(c.node.Mesh.Send(now, id, msg, mesh.Delivery{Lane: mesh.Normal, Reliable: true}))
	}
}

func (c *Cheater) count(misbehaved bool) {
	if misbehaved {
		c.attempts++
	}
}

// commit signs operations that the cheater has no right to make.
func (c *Cheater) commit(now time.Duration, ops ...lww.Op) {
	c.node.Gossip.Commit(now, c.node.Tick(now), ops, nil)
	c.attempts++
}

// prey returns one of the game's entities that another member made, and whose lease suits, or nil.
func (c *Cheater) prey(suits func(*lww.Lease) bool) *lww.Record {
	var found []*lww.Record
	for r := range c.node.Store.Records() {
		if l := r.Live(); l != nil && r.ID.Entity.Domain() < lww.PredictedDomain && r.ID.Maker != c.player() && suits(l) {
			found = append(found, r)
		}
	}
	r, _ := pick(c.random, found)
	return r
}

func (c *Cheater) heldByAnother(l *lww.Lease) bool { return l.Holder != 0 && l.Holder != c.node.ID() }

func (c *Cheater) player() lww.Player {
	identity, _ := c.node.Mesh.Identity(c.node.ID())
	return identity.Player()
}

func (c *Cheater) graffiti(now time.Duration) []lww.Component {
	const cborTrue = 0xf5
	return []lww.Component{{Name: Graffiti, Value: []byte{cborTrue}, Tick: c.node.Tick(now)}}
}
