// Package scenario is the format in which people describe a simulation.
//
// The struct tags are the one description of it. Reading, writing and the JSON
// Schema all follow them: key is the name in a file, range bounds a value, and
// doc is what an editor shows.
package scenario

import (
	"cmp"
	"time"

	"github.com/dunlin/dunlin/test/netsim/internal/netmodel"
)

// Limits on a whole scenario, beyond those on single values.
const (
	MaxRoom   = 512       // peers at one time
	MaxPeers  = 8192      // peers ever
	maxCopies = 2_000_000 // peers times entities, as each peer holds them all
)

// Scenario is a room, its network, its workload and its faults.
type Scenario struct {
	Name        string        `key:"name" doc:"What the report calls this scenario. The default is the file's name."`
	Description string        `key:"description" doc:"One line on what it tries."`
	Seed        uint64        `key:"seed" doc:"The same seed gives the same run."`
	Peers       int           `key:"peers" range:"1..512" doc:"Peers at the start, numbered from 0. Peer 0 founds the room."`
	Duration    time.Duration `key:"duration" range:"1ms..24h" doc:"How long the workload runs. The peers then have 30 s to agree."`
	Warmup      time.Duration `key:"warmup" range:"0s..24h" doc:"Rates and percentiles leave this out; invariants never do."`
	JoinOver    time.Duration `key:"join_over" range:"0s..24h" doc:"The peers join in order within this time. With 0s they all start at once."`
	Topology    Topology      `key:"topology" doc:"A full mesh and a star ignore the link cap."`
	Mesh        Mesh          `key:"mesh" doc:"Settings of every peer's mesh."`
	Network     Network       `key:"network" doc:"The whole network: a profile's name, or settings."`
	Access      []Access      `key:"access" doc:"Single peers' own connections, on top of the network."`
	Clocks      Clocks        `key:"clocks" doc:"How wrong the peers' own clocks are."`
	World       World         `key:"world" doc:"The workload."`
	Events      []Event       `key:"events" doc:"What happens, and when."`
	Expect      Expectations  `key:"expect" doc:"Bounds on fields of the report, such as \"<= 8\". One without samples fails."`

	// File is where it came from, for error messages.
	File string
	Origin
}

// Mesh holds the peers' mesh settings. Zero means the peer's own default.
type Mesh struct {
	Degree   int `key:"degree" range:"0..511" doc:"Backbone links that each peer aims for."`
	MaxLinks int `key:"max_links" range:"0..511" doc:"The most links of all kinds."`
	Origin
}

// Clocks says how wrong the peers' clocks are.
type Clocks struct {
	Offset time.Duration `key:"offset" range:"0s..100000h" doc:"Each clock is off by up to plus or minus this."`
	Drift  Drift         `key:"drift" range:"0ppm..100000ppm" doc:"Each clock runs fast or slow by up to this."`
}

// World is the workload.
type World struct {
	Size           float64 `key:"size" range:"1..1000000" doc:"The side of a square."`
	NPCs           int     `key:"npcs" range:"0..20000" doc:"Proximity entities, spawned by peer 0."`
	Speed          float64 `key:"speed" range:"0..100000" doc:"Units a second for avatars. NPCs move at half of it."`
	TickRate       int     `key:"tick_rate" range:"5..60" doc:"Frames a second. Fewer make a long run cheaper."`
	UpdateRate     int     `key:"update_rate" range:"1..60" doc:"Streamed updates a second, and at most one in a tick."`
	InterestRadius float64 `key:"interest_radius" range:"0..10000000" doc:"With 0, every peer wants everything at the full rate."`
	Transactions   float64 `key:"transactions" range:"0..60" doc:"Reliable transactions a second from each peer."`
	Rooms          int     `key:"rooms" range:"0..64" doc:"Cuts the world into strips, each a scope that avatars and NPCs enter as they walk."`
	Shared         int     `key:"shared" range:"0..1000" doc:"Shared entities. Each transaction also writes one."`
	Items          int     `key:"items" range:"0..1000" doc:"Request entities. With each transaction a peer asks for one, or writes and releases it."`
	Litter         int     `key:"litter" range:"0..100" doc:"Each transaction also spawns an entity, and despawns the peer's oldest beyond this many."`
	Chests         int     `key:"chests" range:"0..100" doc:"With each transaction a peer asks for a chest, or moves gold into it with Atomically and may pass it on."`
	Economy        int     `key:"economy" range:"0..1000" doc:"Scarce items. With each transaction a peer also picks one up, drops one, or trades one for gold."`
	Messages       float64 `key:"messages" range:"0..60" doc:"Calls and reliable messages a second from each peer. Each names an entity or a value just written."`
	Carts          int     `key:"carts" range:"0..100" doc:"Predicted entities. The first eight peers send them commands, and with each transaction a peer asks for one."`
	Seats          int     `key:"seats" range:"0..512" doc:"The room's MaxMembers. With 0 there is room for all."`
	Authority      bool    `key:"authority" doc:"Peer 0 is the room's authority."`
	Validate       bool    `key:"validate" doc:"Every peer has a rule for values, and with each transaction tries to break it."`
}

// Default returns the scenario of an empty file, which still lacks its peers.
func Default() Scenario {
	return Scenario{
		Seed:     1,
		Duration: time.Minute,
		Warmup:   10 * time.Second,
		JoinOver: 2 * time.Second,
		Topology: Partial,
		World:    World{Size: 1000, NPCs: 100, Speed: 20, TickRate: 60, UpdateRate: 20, Transactions: 2},
	}
}

// Topology is the shape of the mesh.
type Topology string

// The topologies.
const (
	Partial Topology = "partial"
	Full    Topology = "full"
	Star    Topology = "star"
)

func (Topology) choices() []string { return []string{string(Partial), string(Full), string(Star)} }

// Conditions returns the network that the run starts with.
func (s *Scenario) Conditions() netmodel.Conditions { return s.Network.Over(profiles["clean"]) }

// TotalPeers counts those at the start and all who join later.
func (s *Scenario) TotalPeers() int {
	total := s.Peers
	for _, e := range s.Events {
		total += e.Join
	}
	return total
}

// MostAtOnce bounds the peers that run at one time. One that an event names by its role may be anybody, and so still counts.
func (s *Scenario) MostAtOnce() int {
	most, started, gone := s.Peers, s.Peers, map[int]bool{}
	for _, e := range s.Events {
		started += e.Join
		for _, peer := range append(e.Crash.Numbers(started), e.Leave.Numbers(started)...) {
			gone[peer] = true
		}
		for _, peer := range e.Restart.Numbers(started) {
			delete(gone, peer)
		}
		most = max(most, started-len(gone))
	}
	return most
}

// Seats is how many members the room may have.
func (s *Scenario) Seats() int {
	return cmp.Or(s.World.Seats, min(max(s.TotalPeers(), 32), MaxRoom))
}

// JoinTime is when one of the first peers starts. Peer 0 has a head start, in
// which to found the room.
func (s *Scenario) JoinTime(peer int) time.Duration {
	if peer == 0 {
		return 0
	}
	headStart := s.JoinOver / 2
	return headStart + (s.JoinOver-headStart)*time.Duration(peer-1)/time.Duration(s.Peers-1)
}
