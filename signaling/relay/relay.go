// Package relay is a STUN and TURN server, on pion/turn, for the pairs of
// players that NATs keep apart. It takes the short-lived credentials that a
// signal server with the same secret hands out.
//
// It speaks UDP only, and will not relay into the network that it stands in.
package relay

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha1"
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
	// Addr is the UDP host:port to listen on. The usual port is 3478.
	Addr string
	// Secret is the signal server's TURNSecret.
	Secret string
	// PublicIP is where players reach this machine. It may be left out if Addr
	// names that address.
	PublicIP netip.Addr
	// MinPort and MaxPort bound the relayed ports, for a firewall's sake. Zero
	// means 49152 and 65535.
	MinPort, MaxPort uint16
	// AllowPrivate lets clients reach private, loopback and link-local addresses,
	// and this machine's own ports. Anyone with a credential can then send UDP
	// to the network behind the relay.
	AllowPrivate bool
	// MaxAllocations is the most relayed ports in all. A peer takes one for each
	// link. Zero means 4,096.
	MaxAllocations int
	// MaxPerAddress is the most for one IPv4 address or IPv6 /64, loopback
	// aside. Zero means 256.
	MaxPerAddress int
	// Bandwidth is the bytes a second that one allocation may carry, both ways
	// together. The excess is dropped. Zero means 1 MiB.
	Bandwidth int
	// Logger may be nil.
	Logger *slog.Logger
}

// Server is a running relay.
type Server struct {
	turn   *turn.Server
	ports  *ports
	public netip.AddrPort
}

// Listen starts a relay.
func Listen(ctx context.Context, config Config) (*Server, error) {
	config.MinPort, config.MaxPort = cmp.Or(config.MinPort, 49152), cmp.Or(config.MaxPort, 65535)
	config.MaxAllocations = cmp.Or(config.MaxAllocations, 4096)
	config.MaxPerAddress = cmp.Or(config.MaxPerAddress, 256)
	config.Bandwidth = cmp.Or(config.Bandwidth, 1<<20)
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	switch {
	case config.Secret == "":
		return nil, errors.New("relay: a secret is required")
	case config.MinPort > config.MaxPort:
		return nil, fmt.Errorf("relay: the port range %d-%d is empty", config.MinPort, config.MaxPort)
	}
	network := "udp"
	if config.PublicIP.Is4() {
		network = "udp4" // pion takes a relay's family from its listener's
	}
	conn, err := new(net.ListenConfig).ListenPacket(ctx, network, config.Addr)
	if err != nil {
		return nil, fmt.Errorf("relay: %w", err)
	}
	local := addrPort(conn.LocalAddr())
	config.PublicIP = cmp.Or(config.PublicIP, local.Addr())
	if config.PublicIP.IsUnspecified() {
		_ = conn.Close()
		return nil, fmt.Errorf("relay: %s does not say where players reach this machine; give its public IP", config.Addr)
	}

	// pion logs a client's mistakes as errors, along with its user name.
	quiet := &logging.DefaultLoggerFactory{Writer: io.Discard}
	s := &Server{ports: newPorts(config, local.Addr()), public: netip.AddrPortFrom(config.PublicIP, local.Port())}
	s.turn, err = turn.NewServer(turn.ServerConfig{
		Realm:         "dunlin",
		LoggerFactory: quiet,
		AuthHandler:   authenticator(config.Secret),
		QuotaHandler:  s.ports.withinQuota,
		EventHandler:  s.ports.events(),
		PacketConnConfigs: []turn.PacketConnConfig{{
			PacketConn:            conn,
			RelayAddressGenerator: s.ports,
			PermissionHandler:     s.ports.permit,
		}},
	})
	if err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("relay: %w", err)
	}
	return s, nil
}

// URLs returns the relay's STUN and TURN URLs, for a signal server's ICEURLs.
func (s *Server) URLs() []string {
	return []string{"stun:" + s.public.String(), "turn:" + s.public.String() + "?transport=udp"}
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
