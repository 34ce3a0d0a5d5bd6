package mesh

import (
	"cmp"
	"crypto/ed25519"
	"math/rand/v2"
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
)

// MaxMembers is the most that a room can hold.
const MaxMembers = charter.MaxMembers

// Topology is the shape that a room's links take.
type Topology uint8

// The topologies. Full and Star ignore Degree and MaxLinks.
const (
	// Partial keeps a few links for each peer, and relays the rest.
	Partial Topology = iota
	// Full links every pair.
	Full
	// Star links every peer to the host alone.
	Star
)

// Config sets up a Mesh. Key and Rand are required; peer.Config explains the rest.
type Config struct {
	Key  ed25519.PrivateKey
	Rand *rand.Rand
	// Verify checks signatures. Nil means ed25519.Verify.
	Verify func(key ed25519.PublicKey, message, signature []byte) bool

	// Trace, if set, sees every packet during the call.
	Trace func(peer ID, sent bool, packet []byte)

	Build    string
	TickRate int

	Topology         Topology
	Degree, MaxLinks int
	MaxMembers       int
	Uplink           int

	Authority, AcceptAuthority, NoClientSpawns bool
	// Screens and Application are as in [charter.Config].
	Screens     bool
	Application []byte

	LinkTimeout, JoinTimeout, FoundAfter, DropAfter time.Duration
}

func (c Config) withDefaults() Config {
	if c.Verify == nil {
		c.Verify = ed25519.Verify
	}
	c.TickRate = cmp.Or(c.TickRate, 60)
	c.MaxMembers = cmp.Or(c.MaxMembers, 32)
	c.Degree = cmp.Or(c.Degree, 6)
	c.MaxLinks = cmp.Or(c.MaxLinks, max(16, c.Degree+2))
	// One link is kept free, for newcomers and for finding the other side of a partition.
	c.Degree = max(min(c.Degree, c.MaxLinks-1), 1)
	if c.Topology != Partial {
		c.Degree, c.MaxLinks = maxAdvertLinks, maxAdvertLinks
	}
	c.LinkTimeout = cmp.Or(c.LinkTimeout, time.Second)
	c.JoinTimeout = cmp.Or(c.JoinTimeout, 20*time.Second)
	c.FoundAfter = cmp.Or(c.FoundAfter, 400*time.Millisecond)
	c.DropAfter = cmp.Or(c.DropAfter, 2*time.Minute)
	return c
}
