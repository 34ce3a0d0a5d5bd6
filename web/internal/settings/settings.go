// Package settings reads the options that a page gives to the JavaScript binding.
package settings

import (
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/dunlin/dunlin/internal/front/stdio"
	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/signaling"
)

// options is Options in dunlin.d.ts, less its functions.
type options struct {
	Name, Build string
	Meta        map[string]string
	Key         []byte

	TickRate, StreamRate, MaxMembers int
	Degree, MaxLinks, Uplink         int
	Topology, Fallback               string

	InterestRadius, PositionStep, Range float64
	MaxHeld                             int

	Authority, AcceptAuthority, NoClientSpawns bool
	RangeEvents, SleepEmptyScopes              bool

	MinHold, JoinTimeout, FoundAfter, LeaveTimeout, LinkTimeout milliseconds
	StallTimeout, HideAfter, DropAfter, CallTimeout, AloneAfter milliseconds

	ICEServers          []signaling.ICEServer
	Loopback, RelayOnly bool
}

// milliseconds is how JavaScript gives a duration.
type milliseconds float64

// duration stops at a century, so that a page's "for ever" does not overflow.
func (ms milliseconds) duration() time.Duration {
	const century = 100 * 365 * 24 * time.Hour
	return time.Duration(max(-1, min(float64(ms)*float64(time.Millisecond), float64(century))))
}

var (
	topologies = map[string]peer.Topology{"": peer.Partial, "partial": peer.Partial, "full": peer.Full, "star": peer.Star}
	fallbacks  = map[string]peer.Fallback{"": peer.StayPut, "stay": peer.StayPut, "host": peer.ToHost, "sleep": peer.Sleep}
)

// Parse turns a page's options, as JSON, into a peer's settings.
func Parse(text string) (peer.Config, error) {
	var o options
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&o); err != nil {
		return peer.Config{}, fmt.Errorf("bad options: %w", stdio.Explain(err))
	}
	topology, knownTopology := topologies[o.Topology]
	fallback, knownFallback := fallbacks[o.Fallback]
	switch {
	case !knownTopology:
		return peer.Config{}, fmt.Errorf("bad options: unknown topology %.40q; want partial, full or star", o.Topology)
	case !knownFallback:
		return peer.Config{}, fmt.Errorf("bad options: unknown fallback %.40q; want stay, host or sleep", o.Fallback)
	case o.Key != nil && len(o.Key) != ed25519.SeedSize:
		return peer.Config{}, fmt.Errorf("bad options: a key is %d bytes, not %d", ed25519.SeedSize, len(o.Key))
	}
	config := o.config()
	config.Topology, config.Fallback = topology, fallback
	if o.Key != nil {
		config.Key = ed25519.NewKeyFromSeed(o.Key)
	}
	return config, nil
}

func (o *options) config() peer.Config {
	return peer.Config{
		Name: o.Name, Build: o.Build, Meta: o.Meta,
		TickRate: o.TickRate, StreamRate: o.StreamRate, MaxMembers: o.MaxMembers,
		Degree: o.Degree, MaxLinks: o.MaxLinks, Uplink: o.Uplink,
		InterestRadius: o.InterestRadius, PositionStep: o.PositionStep, Range: o.Range, MaxHeld: o.MaxHeld,
		Authority: o.Authority, AcceptAuthority: o.AcceptAuthority, NoClientSpawns: o.NoClientSpawns,
		MinHold: o.MinHold.duration(), JoinTimeout: o.JoinTimeout.duration(), FoundAfter: o.FoundAfter.duration(),
		LeaveTimeout: o.LeaveTimeout.duration(), LinkTimeout: o.LinkTimeout.duration(), StallTimeout: o.StallTimeout.duration(),
		HideAfter: o.HideAfter.duration(), DropAfter: o.DropAfter.duration(), CallTimeout: o.CallTimeout.duration(),
		RangeEvents: o.RangeEvents, SleepEmptyScopes: o.SleepEmptyScopes, AloneAfter: o.AloneAfter.duration(),
		ICEServers: o.ICEServers, Loopback: o.Loopback, RelayOnly: o.RelayOnly,
	}
}
