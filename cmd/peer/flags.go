package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/dunlin/dunlin/internal/front/cli"
	"github.com/dunlin/dunlin/internal/front/stdio"
	"github.com/dunlin/dunlin/internal/platform/rtc"
	"github.com/dunlin/dunlin/lan"
	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/signaling"
)

// meshFlags are the flags that every command takes. A zero leaves the choice to the peer.
type meshFlags struct {
	Loopback bool       `help:"Keep ICE on loopback addresses, with no STUN and no mDNS."`
	Degree   int        `help:"Backbone links to aim for (6)." placeholder:"N"`
	MaxLinks int        `help:"The most links of all kinds (16)." placeholder:"N"`
	Name     string     `help:"What other members see." placeholder:"NAME"`
	Inspect  string     `help:"Serve the inspector page here. With no host, it listens on loopback." placeholder:"ADDR"`
	LogLevel slog.Level `help:"The least level to log: debug, info, warn or error (warn)." default:"warn" placeholder:"LEVEL"`
}

// demoCommand is the flags of peer demo.
type demoCommand struct {
	Peers    int           `help:"How many peers to run (${default})." default:"12" placeholder:"N"`
	Duration time.Duration `help:"How long they play (${default})." default:"20s" placeholder:"D"`
	JSON     bool          `help:"Print the report as JSON."`
}

// AfterApply turns the demo's inspector on, at a free port unless one is named.
func (*demoCommand) AfterApply(mesh *meshFlags) error {
	mesh.Inspect = cmp.Or(mesh.Inspect, ":0")
	return nil
}

// roomFlags say which room to join, and on what terms.
type roomFlags struct {
	URL string `arg:"" optional:"" help:"ws://host:port/room, wss://host:port/room, or lan://host:port/room with any peer in the room as host:port."`

	LANAddr     string        `name:"lan-addr" group:"Joining" help:"This peer's own address, for lan://. The first peer names itself in the URL." placeholder:"ADDR"`
	LANSecret   string        `name:"lan-secret" group:"Joining" help:"Keep out LAN peers that do not know this." placeholder:"S"`
	Token       string        `group:"Joining" help:"An access token, for a signal server that demands one." placeholder:"T"`
	ICEServer   []string      `name:"ice-server" group:"Joining" help:"A STUN or TURN server: stun:host:port, or turn:user:password@host:port." placeholder:"URL"`
	RelayOnly   bool          `group:"Joining" help:"Send everything through TURN, which hides this peer's address."`
	JoinTimeout time.Duration `group:"Joining" help:"Give up joining after this long." placeholder:"D"`

	Build            string  `group:"The room" help:"Play only with peers of this build." placeholder:"ID"`
	TickRate         int     `group:"The room" help:"Ticks a second, the same for every member (60)." placeholder:"N"`
	StreamRate       int     `group:"The room" help:"How many times a second streamed values are sent (20)." placeholder:"N"`
	PositionStep     float64 `group:"The room" help:"Round the positions that this peer writes, which makes them smaller (no rounding)." placeholder:"S"`
	MaxMembers       int     `group:"The room" help:"The most members, if this peer founds the room (32)." placeholder:"N"`
	Topology         string  `group:"The room" help:"The shape of the links: partial, full, or a star around the host (${default})." enum:"partial,full,star" default:"partial" placeholder:"SHAPE"`
	Range            float64 `group:"The room" help:"How near a player must be to take a proximity entity (no limit)." placeholder:"R"`
	Fallback         string  `group:"The room" help:"What becomes of one that no player is near: stay, host or sleep (${default})." enum:"stay,host,sleep" default:"stay" placeholder:"WHAT"`
	MaxHeld          int     `group:"The room" help:"The most proximity entities that this peer takes while others can (no limit)." placeholder:"N"`
	InterestRadius   float64 `group:"The room" help:"Beyond this, positions come about once a second (no limit)." placeholder:"R"`
	RangeEvents      bool    `group:"The room" help:"Report entities as they come within --interest-radius, and leave it."`
	SleepEmptyScopes bool    `group:"The room" help:"Put to sleep what is in a scope that nobody is in or watches."`

	LinkTimeout  time.Duration `group:"Timeouts" help:"The silence after which a link is dead (1s)." placeholder:"D"`
	StallTimeout time.Duration `group:"Timeouts" help:"How long the game may stall before its leases are handed on (1s)." placeholder:"D"`
	HideAfter    time.Duration `group:"Timeouts" help:"How long a member is unreachable before it has left (5s)." placeholder:"D"`
	DropAfter    time.Duration `group:"Timeouts" help:"How long its entities are kept for its restart (2m)." placeholder:"D"`
	CallTimeout  time.Duration `group:"Timeouts" help:"How long a request or a message waits for its answer (10s)." placeholder:"D"`
	AloneAfter   time.Duration `group:"Timeouts" help:"How long a side with no quorum waits before it confirms alone (10s for two, else 30s). Negative is never." placeholder:"D"`
}

// config checks the flags of a peer that needs a room, and turns them into its settings.
func (f *roomFlags) config(mesh *meshFlags, std cli.Streams) (peer.Config, error) {
	if f.URL == "" {
		return peer.Config{}, cli.Usage(errors.New(`expected "<url>", such as ws://localhost:3536/room`))
	}
	return f.offlineConfig(mesh, std)
}

// offlineConfig is config for a peer that may have no room yet.
func (f *roomFlags) offlineConfig(mesh *meshFlags, std cli.Streams) (peer.Config, error) {
	config := peer.Config{
		Name: mesh.Name, Degree: mesh.Degree, MaxLinks: mesh.MaxLinks, Loopback: mesh.Loopback,
		Build: f.Build, TickRate: f.TickRate, MaxMembers: f.MaxMembers, Range: f.Range,
		InterestRadius: f.InterestRadius, RelayOnly: f.RelayOnly, JoinTimeout: f.JoinTimeout, MaxHeld: f.MaxHeld,
		LinkTimeout: f.LinkTimeout, StallTimeout: f.StallTimeout, HideAfter: f.HideAfter, DropAfter: f.DropAfter, CallTimeout: f.CallTimeout,
		AloneAfter: f.AloneAfter, StreamRate: f.StreamRate, PositionStep: f.PositionStep,
		RangeEvents: f.RangeEvents, SleepEmptyScopes: f.SleepEmptyScopes,
		Fallback: map[string]peer.Fallback{"stay": peer.StayPut, "host": peer.ToHost, "sleep": peer.Sleep}[f.Fallback],
		Topology: map[string]peer.Topology{"partial": peer.Partial, "full": peer.Full, "star": peer.Star}[f.Topology],
		Logger:   slog.New(slog.NewTextHandler(std.Err, &slog.HandlerOptions{Level: mesh.LogLevel})),
	}
	for _, text := range f.ICEServer {
		server, err := parseICEServer(text)
		if err != nil {
			return config, cli.Usage(err)
		}
		config.ICEServers = append(config.ICEServers, server)
	}
	var err error
	config.Signaling, err = f.dialer(config.Logger)
	return config, cli.Usage(err)
}

func (f *roomFlags) dialer(logger *slog.Logger) (signaling.Dialer, error) {
	if f.URL != "" {
		if err := stdio.CheckURL(f.URL); err != nil {
			return nil, err
		}
		if f.LANAddr != "" && !isLAN(f.URL) {
			return nil, errors.New("--lan-addr needs a lan:// URL")
		}
	}
	return schemeDialer{lan.Dialer{Addr: f.LANAddr, Secret: f.LANSecret, Logger: logger}, signaling.WebSocket{Token: f.token}}, nil
}

func (f *roomFlags) token(context.Context) (string, error) { return f.Token, nil }

// schemeDialer chooses at each dial, since an offline peer learns its URL only later.
type schemeDialer struct{ lan, webSocket signaling.Dialer }

func (d schemeDialer) Dial(ctx context.Context, url string) (signaling.Conn, error) {
	if isLAN(url) {
		return d.lan.Dial(ctx, url)
	}
	return d.webSocket.Dial(ctx, url)
}

func isLAN(url string) bool { return strings.HasPrefix(strings.ToLower(url), "lan:") }

func parseICEServer(text string) (server signaling.ICEServer, err error) {
	scheme, address, _ := strings.Cut(text, ":")
	if at := strings.LastIndex(address, "@"); at >= 0 {
		// A TURN REST user name holds a colon of its own.
		colon := strings.LastIndex(address[:at], ":")
		server.Username, server.Credential = address[:max(colon, 0)], address[colon+1:at]
		address = address[at+1:]
	}
	server.URLs = []string{scheme + ":" + address}
	if err := rtc.CheckServer(server); err != nil {
		return server, fmt.Errorf("--ice-server %s: %w; want stun:host:port or turn:user:password@host:port", server.URLs[0], err)
	}
	return server, nil
}

// joinFailure gives a failed join its exit status. An interrupt is a clean stop.
func joinFailure(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return nil //nolint:nilerr // see above
	case errors.Is(err, peer.ErrInvalid):
		return cli.Usage(err)
	default:
		return err
	}
}
