// Package relay is a STUN and TURN server, on pion/turn, for the pairs of
// players that NATs keep apart. It takes the short-lived credentials that a
// signal server with the same secret hands out.
//
// Clients reach it by UDP, TCP or TLS, all on one port. It will not relay into
// the network that it stands in.
package relay

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha1"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/pion/logging"
	"github.com/pion/stun/v4"
	"github.com/pion/turn/v5"
)

// Config holds a relay's settings. Addr and Secret are required.
type Config struct {
	// Addr is the host:port to listen on, for UDP and TCP. The usual port is 3478.
	Addr string
	// Secret is the signal server's TURNSecret.
	Secret string
	// PublicIP is where players reach this machine. It may be left out if Addr
	// names that address.
	PublicIP netip.Addr
	// TLS, if set, lets clients use TLS too. TLSHost is a name in its certificate
	// that leads to this machine. Empty means PublicIP.
	TLS     *tls.Config
	TLSHost string
	// MinPort and MaxPort bound the relayed ports, for a firewall's sake. Zero
	// means 49152 and 65535.
	MinPort, MaxPort uint16
	// AllowPrivate lets clients reach private, loopback and link-local addresses,
	// and this machine's own ports. Anyone with a credential can then send UDP
	// to the network behind the relay.
	AllowPrivate bool
	// MaxAllocations is the most relayed ports in all. A link takes one for each
	// of UDP, TCP and TLS while it is being set up. Zero means 16,000.
	MaxAllocations int
	// MaxPerAddress is the most for one IPv4 address or IPv6 /64, loopback
	// aside. Zero means 2,048: thirty players, with sixteen links each. Both limits
	// apply to TCP connections too.
	MaxPerAddress int
	// Bandwidth is the bytes a second that one allocation may carry, both ways
	// together. The excess is dropped. Zero means 1 MiB.
	Bandwidth int
	// Logger may be nil.
	Logger *slog.Logger
}

// allows reports whether there is room for one more of something, given how many
// there are in all and at the client's address.
func (c Config) allows(inAll int, home netip.Prefix, atHome int) bool {
	return inAll < c.MaxAllocations && (home.Addr().IsLoopback() || atHome < c.MaxPerAddress)
}

// Server is a running relay.
type Server struct {
	turn    *turn.Server
	ports   *ports
	streams *streams // nil if the TCP port is another program's
	public  netip.AddrPort
}

// Listen starts a relay.
func Listen(ctx context.Context, config Config) (*Server, error) {
	config.MinPort, config.MaxPort = cmp.Or(config.MinPort, 49152), cmp.Or(config.MaxPort, 65535)
	config.MaxAllocations = cmp.Or(config.MaxAllocations, 16_000)
	config.MaxPerAddress = cmp.Or(config.MaxPerAddress, 2048)
	config.Bandwidth = cmp.Or(config.Bandwidth, 1<<20)
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	switch {
	case config.Secret == "":
		return nil, errors.New("relay: a secret is required")
	case config.MinPort > config.MaxPort:
		return nil, fmt.Errorf("relay: the port range %d-%d is empty", config.MinPort, config.MaxPort)
	}
	conn, listener, err := listen(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("relay: %w", err)
	}
	abandon := func() {
		_ = conn.Close()
		if listener != nil {
			_ = listener.Close()
		}
	}
	local := addrPort(conn.LocalAddr())
	config.PublicIP = cmp.Or(config.PublicIP, local.Addr())
	if config.PublicIP.IsUnspecified() {
		abandon()
		return nil, fmt.Errorf("relay: %s does not say where players reach this machine; give its public IP", config.Addr)
	}

	// pion logs a client's mistakes as errors, along with its user name.
	quiet := &logging.DefaultLoggerFactory{Writer: io.Discard}
	s := &Server{ports: newPorts(config, local.Addr()), public: netip.AddrPortFrom(config.PublicIP, local.Port())}
	settings := turn.ServerConfig{
		Realm:         "dunlin",
		LoggerFactory: quiet,
		AuthHandler:   authenticator(config.Secret),
		QuotaHandler:  s.ports.withinQuota,
		EventHandler: turn.EventHandler{
			OnAllocationCreated: func(client, _ net.Addr, _, _, _ string, _ net.Addr, _ int) { s.allocated(client, 1) },
			OnAllocationDeleted: func(client, _ net.Addr, _, _, _ string) { s.allocated(client, -1) },
		},
		PacketConnConfigs: []turn.PacketConnConfig{{PacketConn: conn, RelayAddressGenerator: s.ports}},
	}
	if listener != nil {
		s.streams = newStreams(listener, config)
		settings.ListenerConfigs = []turn.ListenerConfig{{Listener: s.streams, RelayAddressGenerator: s.ports}}
	}
	s.turn, err = turn.NewServer(settings)
	if err != nil {
		abandon()
		return nil, fmt.Errorf("relay: %w", err)
	}
	return s, nil
}

// listen opens one port for UDP and TCP. The listener is nil if another program
// has the TCP port, which may be a coturn that is there to serve it.
func listen(ctx context.Context, config Config) (net.PacketConn, net.Listener, error) {
	family := ""
	if config.PublicIP.Is4() {
		family = "4" // pion takes a relay's family from its listener's
	}
	var sockets net.ListenConfig
	for tries := 10; ; tries-- {
		conn, err := sockets.ListenPacket(ctx, "udp"+family, config.Addr)
		if err != nil {
			return nil, nil, err
		}
		listener, err := sockets.Listen(ctx, "tcp"+family, conn.LocalAddr().String())
		if err == nil {
			return conn, listener, nil
		}
		if tries == 0 || !strings.HasSuffix(config.Addr, ":0") {
			config.Logger.Warn("the relay will not serve players whose networks block UDP", "err", err)
			return conn, nil, nil
		}
		_ = conn.Close() // any port will do, so draw another
	}
}

func (s *Server) allocated(client net.Addr, change int) {
	s.ports.tally(client, change)
	if s.streams != nil {
		s.streams.allocated(client, change > 0)
	}
}

// URLs returns the relay's STUN and TURN URLs, for a signal server's ICEURLs.
func (s *Server) URLs() []string {
	urls := []string{"stun:" + s.public.String(), "turn:" + s.public.String() + "?transport=udp"}
	if s.streams == nil {
		return urls
	}
	urls = append(urls, "turn:"+s.public.String()+"?transport=tcp")
	if config := s.streams.config; config.TLS != nil {
		host := cmp.Or(config.TLSHost, s.public.Addr().String())
		urls = append(urls, "turns:"+net.JoinHostPort(host, strconv.Itoa(int(s.public.Port())))+"?transport=tcp")
	}
	return urls
}

// Allocations counts the relayed ports in use.
func (s *Server) Allocations() int { return s.ports.count() }

// RelayedBytes counts the payload carried so far, both ways.
func (s *Server) RelayedBytes() int64 { return s.ports.relayed.Load() }

// Close stops the relay, and cuts the links that run through it.
func (s *Server) Close() error { return s.turn.Close() }

// authenticator checks credentials of the TURN REST scheme. Expiry only stops
// new allocations: a client renews one with the credential that it began with,
// so pion's own check would cut every relayed link when that ran out.
func authenticator(secret string) turn.AuthHandler {
	return func(request *turn.RequestAttributes) (user string, key []byte, ok bool) {
		stamp, _, _ := strings.Cut(request.Username, ":")
		expires, err := strconv.ParseInt(stamp, 10, 64)
		if err != nil || request.Method == stun.MethodAllocate && time.Now().Unix() > expires {
			return "", nil, false
		}
		mac := hmac.New(sha1.New, []byte(secret))
		mac.Write([]byte(request.Username))
		password := base64.StdEncoding.EncodeToString(mac.Sum(nil))
		return request.Username, turn.GenerateAuthKey(request.Username, request.Realm, password), true
	}
}
