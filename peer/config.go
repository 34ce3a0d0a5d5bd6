package peer

import (
	"cmp"
	"crypto/ed25519"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"time"

	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/internal/platform/driver"
	"github.com/dunlin/dunlin/internal/platform/rtc"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/ownership"
	"github.com/dunlin/dunlin/signaling"
)

// Topology is the shape that a room's links take. Every member must use the same.
type Topology uint8

// The topologies. Full and Star ignore Degree and MaxLinks.
const (
	// Partial keeps a few links for each peer, and relays the rest.
	Partial Topology = Topology(mesh.Partial)
	// Full links every pair: the least latency, and the most packets.
	Full Topology = Topology(mesh.Full)
	// Star links every peer to the host alone, which suits an authoritative server.
	Star Topology = Topology(mesh.Star)
)

// Fallback says what becomes of a proximity entity with no player in range.
type Fallback uint8

// The fallbacks.
const (
	// StayPut leaves it with its holder.
	StayPut Fallback = Fallback(ownership.StayPut)
	// ToHost gives it to its scope's supervisor, which at the root is the host.
	ToHost Fallback = Fallback(ownership.ToHost)
	// Sleep leaves it with its holder, and out of the Held iterators, until a player comes.
	Sleep Fallback = Fallback(ownership.Sleep)
)

// Config holds a peer's settings. The zero value works.
type Config struct {
	// Name and Meta are what other members see, until [Peer.Describe]. Name is at most 128 bytes, and Meta 4 KiB.
	Name string
	Meta map[string]string
	// Key is the player's identity. A peer that restarts with the same key gets
	// its domain and its pinned entities back. Nil makes a new one, and [KeyFile] keeps one.
	Key ed25519.PrivateKey
	// Build names the game's version. Peers with different builds refuse each other.
	Build string

	// TickRate is the room's ticks a second, the same for every member. Zero means 60.
	TickRate int
	// StreamRate is how many times a second streamed components are sent. More is
	// fresher and costs upload. Zero means 20.
	StreamRate int
	// MaxMembers caps the room, at up to 512. The founder's value counts. Zero means 32.
	MaxMembers int

	// Degree is the number of backbone links to keep. More links shorten routes
	// and cost upload. Zero means 6.
	Degree int
	// MaxLinks caps the links of all kinds. Those beyond Degree go to nearby players. Zero means 16.
	MaxLinks int
	// Topology is the shape of the links. Zero means Partial.
	Topology Topology
	// Uplink is how many bytes a second this peer may send. Under 100,000, it is
	// spared relaying. Zero means that it finds out from delay and loss.
	Uplink int

	// InterestRadius is how far from its [Focus] this peer wants streams at the
	// full rate. Beyond it they come once a second. Zero means everywhere.
	InterestRadius float64
	// RangeEvents turns on Approached and Receded, which need an InterestRadius too.
	RangeEvents bool
	// SleepEmptyScopes puts to sleep all that is in a scope which no member is in or
	// watches, so that [Peer.Held] passes over it. Every peer should say the same.
	SleepEmptyScopes bool
	// PositionStep rounds the positions that this peer writes, which then
	// travel as small differences. Zero means no rounding.
	PositionStep float64

	// Range is how near a player must be to be given a proximity entity, and
	// Fallback is what happens if none is. Zero means any distance.
	Range    float64
	Fallback Fallback
	// Distance replaces the straight line, for proximity. It may be called on any
	// goroutine, and must not call the peer.
	Distance func(entity, player Vec) float64
	// MinHold is how long a holder keeps a proximity entity before a nearer player
	// can have it. Less follows the players closely, and makes more handoffs. Zero means 1 s.
	MinHold time.Duration
	// MaxHeld caps the proximity entities that this peer takes, while others can. Zero means no cap.
	MaxHeld int
	// Approve is asked, inside Update, before a requested lease is granted. Nil grants all.
	Approve func(e Entity, asker Domain) bool

	// Admit is asked on the host, inside Update, about each newcomer, which has no Domain yet. An error
	// turns it away with ErrRefused and the first 256 bytes of the error's text. A member that comes back after
	// dropping out is not asked about. Set it on every peer, since any may become host. Nil admits all.
	Admit func(newcomer Member) error

	// Validate judges every value of [Position] or a game's component, from any member. A
	// transaction with a value that it rejects is void on every peer, and its
	// author is reported. So that all agree, the answer must depend on the two
	// arguments alone. It may be called on any goroutine, and must not call the peer.
	Validate func(component string, value Raw) error

	// Authority makes this peer the room's server: it takes domain 0 and hosts, and
	// everyone follows its clock. It must found the room, or find a host with AcceptAuthority.
	Authority bool
	// AcceptAuthority lets this peer, as host, hand the room to anyone who claims to be its authority.
	AcceptAuthority bool
	// NoClientSpawns, set by the authority, keeps everyone else from spawning.
	NoClientSpawns bool

	// JoinTimeout bounds each step of a join, and a download that makes no progress. Zero means 20 s.
	JoinTimeout time.Duration
	// FoundAfter is how long a newcomer listens for others, beyond twice its dial's
	// time, before it founds the room. Less starts sooner, and more often founds a
	// second room that must then merge. Zero means 400 ms.
	FoundAfter time.Duration
	// LeaveTimeout is how long a polite leave goes on waiting once the others have
	// stopped taking what this peer committed. Zero means 10 s.
	LeaveTimeout time.Duration
	// LinkTimeout is the silence after which routes avoid a link, on a good path. A slow or jittery one
	// gets up to 2 s more, and the link is kept for 30 s in case packets return. Less finds crashes
	// sooner, and takes more hiccups for crashes. Zero means 1 s.
	LinkTimeout time.Duration
	// StallTimeout is how long the game may go without Update before its leases are handed on. Zero means 1 s.
	StallTimeout time.Duration
	// HideAfter is how long a member is unreachable before it is reported as Left,
	// and its destroy-on-leave entities as Despawned. Zero means 5 s.
	HideAfter time.Duration
	// DropAfter is how long those entities are kept for its restart. Zero means 2 min.
	DropAfter time.Duration
	// CallTimeout bounds the wait for a [Call]. Zero means 10 s.
	CallTimeout time.Duration
	// AloneAfter is how long a side with no quorum waits before it goes on confirming alone, at the
	// risk of a rollback. Zero means 10 s in a room of two and 30 s in any other. Negative means never.
	AloneAfter time.Duration

	// Signaling opens the socket to the room. Nil means a WebSocket.
	Signaling signaling.Dialer
	// ICEServers are the STUN and TURN servers to use, beside any that the signal server offers. There are no built-in ones.
	ICEServers []signaling.ICEServer
	// Loopback keeps links on loopback addresses, for tests. RelayOnly sends them through TURN, which hides this peer's address.
	Loopback, RelayOnly bool
	// Logger gets the host's decisions and the causes of failed links, at the debug level. Nil discards them.
	Logger *slog.Logger
	// Driver runs the peer. Nil means real WebRTC; package netsim supplies the other.
	Driver driver.Driver
}

// checked returns the config with the defaults that this package needs, or what is wrong with it.
func (c Config) checked() (Config, error) {
	c.TickRate = cmp.Or(c.TickRate, 60)
	c.StreamRate = cmp.Or(c.StreamRate, min(20, c.TickRate))
	c.HideAfter = cmp.Or(c.HideAfter, 5*time.Second)
	c.Meta = maps.Clone(c.Meta)

	if err := c.description().check(); err != nil {
		return c, fmt.Errorf("peer config: %w", err)
	}
	length := func(v float64) bool { return v >= 0 && !math.IsInf(v, 1) }
	for _, rule := range []struct {
		ok   bool
		want string
	}{
		{c.Key == nil || len(c.Key) == ed25519.PrivateKeySize, "Key must be an Ed25519 private key"},
		{len(c.Build) <= mesh.MaxBuild, "Build must be at most 128 bytes"},
		{1 <= c.TickRate && c.TickRate <= 1000, "TickRate must be from 1 to 1000"},
		{1 <= c.StreamRate && c.StreamRate <= c.TickRate, "StreamRate must be from 1 to TickRate"},
		{0 <= c.MaxMembers && c.MaxMembers <= mesh.MaxMembers, "MaxMembers must be from 1 to 512"},
		{c.Degree == 0 || 2 <= c.Degree && c.Degree <= mesh.MaxMembers, "Degree must be from 2 to 512"},
		{c.MaxLinks == 0 || max(c.Degree, 3) <= c.MaxLinks && c.MaxLinks <= mesh.MaxMembers, "MaxLinks must be from 3 to 512, and at least Degree"},
		{c.Topology <= Star && c.Fallback <= Sleep, "Topology and Fallback must be among their constants"},
		{c.Uplink == 0 || c.Uplink >= 8000, "Uplink must be at least 8000 bytes a second"},
		{length(c.InterestRadius) && length(c.PositionStep) && length(c.Range), "InterestRadius, PositionStep and Range must be finite and not negative"},
		{c.MaxHeld >= 0, "MaxHeld must not be negative"},
		{c.Authority || !c.NoClientSpawns, "NoClientSpawns needs Authority"},
		{c.LinkTimeout == 0 || c.LinkTimeout >= 200*time.Millisecond, "LinkTimeout must be at least 200ms"},
		{min(c.JoinTimeout, c.FoundAfter, c.LeaveTimeout) >= 0, "JoinTimeout, FoundAfter and LeaveTimeout must not be negative"},
		{min(c.HideAfter, c.DropAfter) >= 0, "HideAfter and DropAfter must not be negative"},
		{min(c.StallTimeout, c.CallTimeout, c.MinHold) >= 0, "StallTimeout, CallTimeout and MinHold must not be negative"},
	} {
		if !rule.ok {
			return c, fmt.Errorf("peer config: %w: %s", ErrInvalid, rule.want)
		}
	}
	for i, server := range c.ICEServers {
		if err := rtc.CheckServer(server); err != nil {
			return c, fmt.Errorf("peer config: %w: ICEServers[%d]: %w", ErrInvalid, i, err)
		}
	}
	return c, nil
}

func (c Config) description() description { return description{Name: c.Name, Meta: c.Meta} }

func (c Config) node() node.Config {
	n := node.Config{
		Mesh: mesh.Config{
			Key: c.Key, Build: c.Build, TickRate: c.TickRate,
			Topology: mesh.Topology(c.Topology), Degree: c.Degree, MaxLinks: c.MaxLinks, MaxMembers: c.MaxMembers, Uplink: c.Uplink,
			Authority: c.Authority, AcceptAuthority: c.AcceptAuthority, NoClientSpawns: c.NoClientSpawns,
			Screens: c.Admit != nil, Application: c.description().application(),
			LinkTimeout: c.LinkTimeout, JoinTimeout: c.JoinTimeout, FoundAfter: c.FoundAfter, DropAfter: c.DropAfter,
		},
		Ownership: ownership.Config{
			Range: c.Range, Fallback: ownership.Fallback(c.Fallback), MinHold: c.MinHold,
			StallTimeout: c.StallTimeout, HideAfter: c.HideAfter, DropAfter: c.DropAfter,
		},
		Presence:     ownership.Presence{Name: c.Name, Meta: c.Meta, Radius: c.InterestRadius, Capacity: c.MaxHeld},
		StreamRate:   c.StreamRate,
		LeaveTimeout: c.LeaveTimeout, CallTimeout: c.CallTimeout, AloneAfter: c.AloneAfter,
		Logger: c.Logger,
	}
	if c.Distance != nil {
		n.Ownership.Distance = func(entity, player ownership.Vec) float64 { return c.Distance(Vec(entity), Vec(player)) }
	}
	if c.Validate != nil {
		n.Validate = func(name string, value []byte) error { return c.Validate(name, unnamed(value)) }
	}
	return n
}
