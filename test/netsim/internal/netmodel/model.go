// Package netmodel decides what a network does to each packet: how long it
// queues and travels, and whether it is lost, doubled or cut off. It keeps no
// packets and reads no clock, so the virtual and the live engine share it.
//
// Peers are sites, numbered from zero. A site's place on the plane, and the
// pairs that are blocked, depend only on the seed and the sites' numbers.
package netmodel

import (
	"math"
	"math/rand/v2"
	"time"
)

// DefaultQueue is how much traffic an uplink or a downlink holds before it drops packets.
const DefaultQueue = 250 * time.Millisecond

// Conditions describe the whole network.
type Conditions struct {
	// MinLatency and MaxLatency are the one-way delays between two sites in
	// the same place, and in opposite corners of the square that they sit in.
	MinLatency, MaxLatency time.Duration
	// Jitter is the most that is added, uniformly, to each packet's delay.
	Jitter time.Duration
	// Loss, Duplicate and Blocked are shares: of packets, of packets and of pairs.
	Loss, Duplicate, Blocked float64
	// Burst is the mean length of a run of losses. Up to 1, they are independent.
	Burst float64
	// Uplink and Downlink are each site's bytes a second. Zero is unlimited.
	Uplink, Downlink int
	// Queue bounds the wait for either. Zero means [DefaultQueue].
	Queue time.Duration
}

// Access is one site's own connection. Its delay and loss come on top of the
// network's, in both directions, and its rates replace the network's.
type Access struct {
	Latency, Jitter  time.Duration
	Loss             float64
	Uplink, Downlink int
	// MTU, unless zero, is the largest IP packet that gets through. Larger ones vanish.
	MTU int
	// Browser makes the site's links use the data channel.
	Browser bool
	// StrictNAT keeps the site from linking with another that has it too.
	StrictNAT bool
}

type site struct {
	Access
	x, y     float64
	side     int
	up, down bottleneck
	losing   []bool // by destination: a run of losses is under way
}

// Model is a network. It is not safe for concurrent use.
type Model struct {
	conditions Conditions
	seed       uint64
	rand       *rand.Rand
	sites      []*site
	cuts       map[[2]int]bool
	split      bool
}

// New returns a network whose every choice follows from seed.
func New(seed uint64, c Conditions) *Model {
	return &Model{conditions: c, seed: seed, rand: rand.New(rand.NewPCG(seed, 0x6e6574)), cuts: map[[2]int]bool{}}
}

// Conditions returns the conditions in force.
func (m *Model) Conditions() Conditions { return m.conditions }

// Set changes the conditions for packets sent from now on.
func (m *Model) Set(c Conditions) { m.conditions = c }

// Access returns a site's own connection.
func (m *Model) Access(i int) Access { return m.site(i).Access }

// SetAccess changes a site's own connection.
func (m *Model) SetAccess(i int, a Access) { m.site(i).Access = a }

func (m *Model) site(i int) *site {
	for n := len(m.sites); n <= i; n++ {
		m.sites = append(m.sites, &site{x: m.fixed(n, -1), y: m.fixed(n, -2)})
	}
	return m.sites[i]
}

// fixed is a number in [0, 1) that depends on the seed, a and b alone.
func (m *Model) fixed(a, b int) float64 {
	var source rand.PCG
	source.Seed(m.seed, uint64(a)<<32|uint64(uint32(b)))
	source.Uint64() // the first output of neighbouring seeds is poorly mixed
	return float64(source.Uint64()>>11) / (1 << 53)
}

// Latency is the one-way delay between two sites, without jitter or queueing.
func (m *Model) Latency(a, b int) time.Duration { return m.latency(m.site(a), m.site(b)) }

// ServerLatency is the one-way delay to the signal server, which sits in the middle.
func (m *Model) ServerLatency(i int) time.Duration {
	return m.latency(m.site(i), &site{x: 0.5, y: 0.5})
}

func (m *Model) latency(a, b *site) time.Duration {
	dx, dy := a.x-b.x, a.y-b.y
	share := math.Sqrt((float64(dx*dx) + float64(dy*dy)) / 2)
	c := &m.conditions
	return c.MinLatency + time.Duration(share*float64(c.MaxLatency-c.MinLatency)) + a.Latency + b.Latency
}

// Jitter is the most that a packet between two sites is delayed beyond their latency.
func (m *Model) Jitter(a, b int) time.Duration {
	return m.conditions.Jitter + m.site(a).Jitter + m.site(b).Jitter
}

// ResetAccess takes away every site's own settings.
func (m *Model) ResetAccess() {
	for _, s := range m.sites {
		s.Access = Access{}
	}
}
