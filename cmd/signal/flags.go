package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/dunlin/dunlin/internal/platform/iceurl"
	"github.com/dunlin/dunlin/signaling/server"
)

type serve struct {
	Addr string `arg:"" optional:"" env:"DUNLIN_ADDR,HOST" default:"${addr}" help:"Where to listen, by default ${addr}."`

	ClientServer bool          `help:"Make the first socket in each room its host, which alone meets the others."`
	AdminAddr    string        `placeholder:"ADDR" help:"Also listen here, for /metrics, /ready and /debug/pprof/. Keep it private."`
	DrainTimeout time.Duration `default:"5s" help:"How long open sockets are kept after SIGTERM."`
	LogLevel     slog.Level    `default:"info" help:"debug (every socket and refusal), info, warn or error."`
	LogFormat    string        `enum:"text,json" default:"text" help:"text or json."`

	MaxConnections int           `group:"Limits" default:"100000" help:"Sockets on this node. Past it, an upgrade gets 503."`
	MaxRoomSize    int           `group:"Limits" default:"2048" help:"Sockets in a room. Past it, an upgrade gets 409."`
	MaxRooms       int           `group:"Limits" default:"100000" help:"Occupied rooms. Past it, a new room gets 503."`
	MaxLobbies     int           `group:"Limits" default:"10000" help:"Lobbies. Past it, a new lobby gets 503."`
	MaxMessage     int           `group:"Limits" default:"65536" help:"Bytes in a message. A larger one closes its sender."`
	MaxQueue       int           `group:"Limits" default:"2097152" help:"Bytes waiting for a socket. A slower reader is dropped."`
	IdleTimeout    time.Duration `group:"Limits" default:"30s" help:"Evict a socket that sends no frame and answers no ping for this long."`
	SeatHold       time.Duration `group:"Limits" default:"1m" help:"Keep a Dunlin player's seat in a lobby or a match for this long once its socket is lost."`
	MaxPerAddress  int           `group:"Limits" default:"1024" help:"Sockets from one address. Past it, an upgrade gets 429."`
	RequestRate    int           `group:"Limits" default:"50" help:"Upgrades and API calls a second from one address."`
	MessageRate    int           `group:"Limits" default:"100" help:"Messages a second from one socket. A faster sender is slowed."`
	LimitLoopback  bool          `group:"Limits" help:"Apply the last three limits to loopback clients too."`

	TokenSecret    string        `group:"Access" placeholder:"S" help:"Demand a JWT signed with this. \"signal token\" mints one."`
	TokenAudience  string        `group:"Access" placeholder:"NAME" help:"Demand this in each token's aud claim. Otherwise a token that has one must name \"dunlin\"."`
	AllowGuests    bool          `group:"Access" help:"With --token-secret, also admit clients that have no token."`
	Origins        []string      `group:"Access" placeholder:"ORIGIN" help:"Web pages that may connect, such as https://*.example.com. The default is all."`
	TrustedProxies []prefix      `group:"Access" placeholder:"CIDR" help:"Proxies whose X-Forwarded-For is believed. The default is one on this machine."`
	TLSCert        string        `group:"Access" placeholder:"FILE" and:"tls" help:"Serve TLS with this PEM certificate, which is reloaded when it changes."`
	TLSKey         string        `group:"Access" placeholder:"FILE" and:"tls" help:"The certificate's key."`
	Secret         string        `group:"Access" placeholder:"S" help:"Seals lobby tickets. In a cluster, the cluster secret does."`
	SecretFile     string        `group:"Access" placeholder:"FILE" default:"${secret_file}" help:"Where a secret is kept if none is given. The first lobby creates it."`
	TicketTTL      time.Duration `group:"Access" default:"24h" help:"How long a lobby ticket lasts."`

	ICEURLs            []string      `group:"STUN and TURN" name:"ice-urls" placeholder:"URL" help:"Outside stun:, turn: and turns: servers to offer."`
	TURNSecret         string        `group:"STUN and TURN" placeholder:"S" help:"Signs TURN credentials: coturn's static-auth-secret."`
	TURNTTL            time.Duration `group:"STUN and TURN" name:"turn-ttl" default:"1h" help:"How long a TURN credential can open new relays."`
	TURNAddr           string        `group:"STUN and TURN" placeholder:"ADDR" help:"Run a STUN and TURN server on this address, for UDP, TCP and, with --tls-cert, TLS."`
	TURNPublicIP       netip.Addr    `group:"STUN and TURN" placeholder:"IP" help:"Where players reach it, unless --turn-addr says."`
	TURNHost           string        `group:"STUN and TURN" placeholder:"NAME" help:"Its name for TURN over TLS. The default is the certificate's first."`
	TURNPorts          portRange     `group:"STUN and TURN" default:"49152-65535" help:"The UDP ports that it relays on."`
	TURNMaxAllocations int           `group:"STUN and TURN" default:"16000" help:"Relayed ports in all."`
	TURNMaxPerAddress  int           `group:"STUN and TURN" default:"2048" help:"Relayed ports for one address."`
	TURNBandwidth      int           `group:"STUN and TURN" default:"1048576" help:"Bytes a second through one relayed port."`
	TURNAllowPrivate   bool          `group:"STUN and TURN" help:"Relay to private and loopback addresses too."`

	ClusterAddr          string        `group:"Cluster" placeholder:"ADDR" help:"Listen here, on TCP and UDP, for other signal nodes."`
	ClusterJoin          []string      `group:"Cluster" placeholder:"ADDR" help:"Cluster addresses of other nodes."`
	ClusterSecret        string        `group:"Cluster" placeholder:"S" help:"Encrypts the cluster. It is the same on every node."`
	ClusterAdvertise     string        `group:"Cluster" placeholder:"ADDR" help:"Where other nodes reach --cluster-addr, if that differs."`
	ClusterProbeInterval time.Duration `group:"Cluster" default:"500ms" help:"A crashed node is noticed in about eight of these."`
}

// check refuses settings that would otherwise be ignored, or fail later.
func (c *serve) check(parsed *kong.Context) error {
	if err := c.checkSecrets(parsed); err != nil {
		return err
	}
	for _, flag := range parsed.Flags() {
		if flag.Target.CanInt() && flag.Target.Int() <= 0 && flag.Name != "log-level" &&
			(flag.Name != "drain-timeout" || flag.Target.Int() < 0) {
			return fmt.Errorf("--%s must be more than zero", flag.Name)
		}
	}
	if c.Addr == os.Getenv("HOST") && !strings.Contains(c.Addr, ":") && c.Addr != "" {
		return fmt.Errorf("$HOST is %q, which is not host:port; unset it, or give an address", c.Addr)
	}
	addrs := slices.Concat([]string{c.Addr, c.AdminAddr, c.TURNAddr, c.ClusterAddr, c.ClusterAdvertise}, c.ClusterJoin)
	for _, addr := range addrs {
		_, port, _ := net.SplitHostPort(addr)
		if _, err := strconv.ParseUint(port, 10, 16); err != nil && addr != "" {
			return fmt.Errorf("%q is not an address: want host:port, such as %s", addr, defaultAddr)
		}
	}
	for _, origin := range c.Origins {
		if u, err := url.Parse(origin); origin != "*" && origin != "null" && (err != nil || u.Host == "" || len(u.Path) > 1) {
			return fmt.Errorf("--origins: %q is not an origin, such as https://example.com", origin)
		}
	}
	for _, raw := range c.ICEURLs {
		ice, err := iceurl.Parse(raw)
		if err != nil {
			return fmt.Errorf("--ice-urls: %q is not like stun:host:port or turn:host:port: %w", raw, err)
		}
		if ice.TURN && c.TURNSecret == "" {
			return fmt.Errorf("--ice-urls: %s needs --turn-secret", raw)
		}
	}
	turnHost, _, _ := net.SplitHostPort(c.TURNAddr)
	switch {
	case c.ClusterAddr != "" && c.ClusterSecret == "":
		return errors.New("--cluster-addr needs --cluster-secret")
	case c.ClusterAddr == "" && (len(c.ClusterJoin) > 0 || c.ClusterAdvertise != ""):
		return errors.New("joining a cluster needs --cluster-addr")
	case c.ClusterSecret != "" && c.Secret != "" && c.Secret != c.ClusterSecret:
		return errors.New("--secret and --cluster-secret are the same thing: give one")
	case c.TokenAudience != "" && c.TokenSecret == "":
		return errors.New("--token-audience needs --token-secret")
	case c.TURNHost != "" && (c.TURNAddr == "" || c.TLSCert == ""):
		return errors.New("--turn-host needs --turn-addr and --tls-cert")
	case c.AllowGuests && c.TokenSecret == "":
		return errors.New("--allow-guests needs --token-secret")
	case c.TURNAddr != "" && !c.TURNPublicIP.IsValid() && (turnHost == "" || net.ParseIP(turnHost).IsUnspecified()):
		return fmt.Errorf("--turn-addr %s needs --turn-public-ip, to tell players where the relay is", c.TURNAddr)
	}
	return nil
}

// checkSecrets refuses a secret that is set and empty. That is a deploy whose
// secret failed to arrive, and taking it for unset would open the server to all.
func (c *serve) checkSecrets(parsed *kong.Context) error {
	for _, flag := range parsed.Flags() {
		if !strings.HasSuffix(flag.Name, "secret") || strings.TrimSpace(flag.Target.String()) != "" {
			continue
		}
		if slices.ContainsFunc(parsed.Path, func(p *kong.Path) bool { return p.Flag == flag }) {
			return fmt.Errorf("--%s is empty; give a secret, or leave the flag out", flag.Name)
		}
		for _, name := range flag.Envs {
			if _, set := os.LookupEnv(name); set {
				return fmt.Errorf("$%s is set and empty; give a secret, or unset it", name)
			}
		}
	}
	if c.Secret != "" || c.ClusterSecret != "" {
		return nil
	}
	if content, err := os.ReadFile(c.SecretFile); err == nil && len(bytes.TrimSpace(content)) == 0 {
		return fmt.Errorf("the secret file %s is empty; put the secret back, or delete the file to have a new one made", c.SecretFile)
	}
	return nil
}

func (c *serve) config(log *slog.Logger) server.Config {
	config := server.Config{
		ClientServer:   c.ClientServer,
		MaxConnections: c.MaxConnections,
		MaxRooms:       c.MaxRooms,
		MaxLobbies:     c.MaxLobbies,
		MaxRoomSize:    c.MaxRoomSize,
		MaxMessage:     c.MaxMessage,
		MaxQueue:       c.MaxQueue,
		IdleTimeout:    c.IdleTimeout,
		MaxPerAddress:  c.MaxPerAddress,
		RequestRate:    c.RequestRate,
		MessageRate:    c.MessageRate,
		LimitLoopback:  c.LimitLoopback,
		Origins:        c.Origins,
		TokenSecret:    c.TokenSecret,
		TokenAudience:  c.TokenAudience,
		SeatHold:       c.SeatHold,
		AllowGuests:    c.AllowGuests,
		Secret:         cmp.Or(c.ClusterSecret, c.Secret),
		SecretFile:     c.SecretFile,
		TicketTTL:      c.TicketTTL,
		ICEURLs:        c.ICEURLs,
		TURNSecret:     c.TURNSecret,
		TURNTTL:        c.TURNTTL,
		Logger:         log,
	}
	for _, p := range c.TrustedProxies {
		config.TrustedProxies = append(config.TrustedProxies, netip.Prefix(p))
	}
	return config
}

// prefix is a CIDR block, or one address.
type prefix netip.Prefix

func (p *prefix) UnmarshalText(text []byte) error {
	block, err := netip.ParsePrefix(string(text))
	if addr, addrErr := netip.ParseAddr(string(text)); addrErr == nil {
		block, err = addr.Prefix(addr.BitLen())
	}
	if err != nil {
		return fmt.Errorf("%q is not an address or a block, such as 10.0.0.0/8", text)
	}
	*p = prefix(block)
	return nil
}

type portRange struct{ min, max uint16 }

func (r *portRange) UnmarshalText(text []byte) error {
	if _, err := fmt.Sscanf(string(text)+"\n", "%d-%d\n", &r.min, &r.max); err != nil || r.min == 0 || r.min > r.max {
		return fmt.Errorf("%q is not a range of ports, such as 49152-65535", text)
	}
	return nil
}
