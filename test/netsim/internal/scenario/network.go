package scenario

import (
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/test/netsim/internal/netmodel"
)

const ms = time.Millisecond

// Profile names a kind of network.
type Profile string

var profiles = map[Profile]netmodel.Conditions{
	"clean":            {MinLatency: 10 * ms, MaxLatency: 60 * ms},
	"lan":              {MinLatency: ms / 5, MaxLatency: ms, Jitter: ms / 5},
	"broadband":        {MinLatency: 10 * ms, MaxLatency: 40 * ms, Jitter: 5 * ms, Loss: 0.005, Uplink: 1_250_000},
	"wifi":             {MinLatency: 15 * ms, MaxLatency: 60 * ms, Jitter: 20 * ms, Loss: 0.02, Burst: 3, Uplink: 625_000},
	"mobile":           {MinLatency: 40 * ms, MaxLatency: 120 * ms, Jitter: 40 * ms, Loss: 0.03, Burst: 4, Duplicate: 0.005, Uplink: 250_000},
	"intercontinental": {MinLatency: 40 * ms, MaxLatency: 180 * ms, Jitter: 10 * ms, Loss: 0.01, Burst: 2, Uplink: 1_250_000},
}

func (Profile) choices() []string {
	var names []string
	for name := range maps.Keys(profiles) {
		names = append(names, string(name))
	}
	slices.Sort(names)
	return names
}

// Network changes network conditions. What it leaves nil stays as it was.
type Network struct {
	Profile      Profile        `key:"profile" doc:"Settings to start from."`
	Latency      *Span          `key:"latency" range:"0s..1m" doc:"One way. Peers sit on a plane, and distance spreads the pairs over this range."`
	Jitter       *time.Duration `key:"jitter" range:"0s..1m" doc:"Uniform from 0 to this, for each packet."`
	Loss         *Share         `key:"loss" doc:"The share of packets that are lost."`
	Burst        *float64       `key:"burst" range:"0..10000" doc:"The mean length of a run of lost packets."`
	Duplicate    *Share         `key:"duplicate" doc:"The share of packets that arrive twice."`
	Uplink       *Rate          `key:"uplink" doc:"For each peer. 0 is unlimited."`
	Downlink     *Rate          `key:"downlink" doc:"For each peer. 0 is unlimited."`
	Queue        *time.Duration `key:"queue" range:"1ms..1m" doc:"The longest wait for an uplink or a downlink, past which it drops packets. The default is 250ms."`
	BlockedPairs *Share         `key:"blocked_pairs" doc:"The share of pairs that can never link, as behind strict NATs."`
}

// Over returns c with these changes.
func (n *Network) Over(c netmodel.Conditions) netmodel.Conditions {
	if profile, ok := profiles[n.Profile]; ok {
		profile.Blocked = c.Blocked
		c = profile
	}
	if n.Latency != nil {
		c.MinLatency, c.MaxLatency = n.Latency.Min, n.Latency.Max
	}
	override(&c.Jitter, n.Jitter)
	override(&c.Loss, (*float64)(n.Loss))
	override(&c.Burst, n.Burst)
	override(&c.Duplicate, (*float64)(n.Duplicate))
	override(&c.Uplink, (*int)(n.Uplink))
	override(&c.Downlink, (*int)(n.Downlink))
	override(&c.Queue, n.Queue)
	override(&c.Blocked, (*float64)(n.BlockedPairs))
	return c
}

// Access changes some peers' own connections. What it leaves nil stays as it was.
type Access struct {
	Peers    Selection      `key:"peers" doc:"Whose connection this is."`
	Latency  *time.Duration `key:"latency" range:"0s..1m" doc:"Added to every path to and from the peer."`
	Jitter   *time.Duration `key:"jitter" range:"0s..1m" doc:"Added to the network's jitter."`
	Loss     *Share         `key:"loss" doc:"Lost on top of the network's loss, both ways."`
	Uplink   *Rate          `key:"uplink" doc:"Replaces the network's uplink. 0 goes back to it."`
	Downlink *Rate          `key:"downlink" doc:"Replaces the network's downlink. 0 goes back to it."`
	MTU      *int           `key:"mtu" range:"720..65535" doc:"The largest IP packet that gets through. Larger ones vanish."`
	Browser  *bool          `key:"browser" doc:"The peer's links use the data channel, and cost 145 bytes a packet."`
	NAT      NAT            `key:"nat" doc:"Two peers behind strict NATs cannot link with each other."`
	Origin
}

// NAT is what stands between a peer and the internet.
type NAT string

// StrictNAT gives each destination a port of its own, so that STUN is no help.
const StrictNAT NAT = "strict"

func (NAT) choices() []string { return []string{"open", string(StrictNAT)} }

// Over returns old with these changes.
func (a *Access) Over(old netmodel.Access) netmodel.Access {
	override(&old.Latency, a.Latency)
	override(&old.Jitter, a.Jitter)
	override(&old.Loss, (*float64)(a.Loss))
	override(&old.Uplink, (*int)(a.Uplink))
	override(&old.Downlink, (*int)(a.Downlink))
	override(&old.Browser, a.Browser)
	override(&old.MTU, a.MTU)
	if a.NAT != "" {
		old.StrictNAT = a.NAT == StrictNAT
	}
	return old
}

func override[T any](value, change *T) {
	if change != nil {
		*value = *change
	}
}

// Model returns the network that the run starts with.
func (s *Scenario) Model() *netmodel.Model {
	model := netmodel.New(s.Seed, s.Conditions())
	s.Restore(model)
	return model
}

// Restore undoes every event's changes to the model's conditions.
func (s *Scenario) Restore(model *netmodel.Model) {
	model.Set(s.Conditions())
	model.ResetAccess()
	for _, a := range s.Access {
		for _, peer := range a.Peers.Numbers(s.TotalPeers()) {
			model.SetAccess(peer, a.Over(model.Access(peer)))
		}
	}
}
