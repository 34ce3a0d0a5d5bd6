package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/dunlin/dunlin/internal/front/cli"
	"github.com/dunlin/dunlin/signaling/relay"
	"github.com/dunlin/dunlin/signaling/server"
)

const defaultAddr = "0.0.0.0:3536"

func (c *serve) Run(ctx context.Context, parsed *kong.Context, std cli.Streams) error {
	if err := c.check(parsed); err != nil {
		return cli.Usage(err)
	}
	log := c.logger(std)
	config := c.config(log)

	var tlsConfig *tls.Config
	var leaf *x509.Certificate
	if c.TLSCert != "" {
		cert, err := loadCertificate(c.TLSCert, c.TLSKey, log)
		if err != nil {
			return cli.Usage(err)
		}
		tlsConfig = &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: cert.get}
		leaf = cert.current.Leaf
	}
	// Listening comes first, so that a busy port fails before a cluster is joined.
	public, err := listen(ctx, cmp.Or(c.Addr, defaultAddr), tlsConfig)
	if err != nil {
		return err
	}
	defer public.Close()

	var turn *relay.Server
	if c.TURNAddr != "" {
		config.TURNSecret = cmp.Or(config.TURNSecret, rand.Text())
		relayConfig := c.relayConfig(config.TURNSecret, log)
		if leaf != nil {
			relayConfig.TLSHost, err = c.relayName(leaf)
			switch {
			case err == nil:
				relayConfig.TLS = tlsConfig
			case c.TURNHost != "":
				return cli.Usage(err)
			default:
				log.Warn("TURN over TLS is off", "err", err)
			}
		}
		turn, err = relay.Listen(ctx, relayConfig)
		if err != nil {
			return err
		}
		defer turn.Close()
		config.ICEURLs = append(turn.URLs(), config.ICEURLs...)
		log.Info("relay listening", "urls", turn.URLs())
	}

	s := server.New(config)
	defer s.Close()
	if c.ClusterAddr != "" {
		addr, err := s.JoinCluster(ctx, server.Cluster{
			Addr: c.ClusterAddr, Advertise: c.ClusterAdvertise, Seeds: c.ClusterJoin, ProbeInterval: c.ClusterProbeInterval,
		})
		if err != nil {
			return err
		}
		log.Info("cluster listening", "addr", addr)
	}

	failed := make(chan error, 2)
	if c.AdminAddr != "" {
		admin, err := listen(ctx, c.AdminAddr, nil)
		if err != nil {
			return err
		}
		defer serveHTTP(admin, adminHandler(s, turn), log, failed).Close()
		log.Info("admin listening", "addr", admin.Addr().String())
	}
	defer serveHTTP(public, s, log, failed).Close()
	log.Info("listening", "addr", public.Addr().String(), "tls", tlsConfig != nil, "version", cli.Version())

	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	if errors.Is(context.Cause(ctx), cli.ErrTerminated) {
		log.Info("draining", "timeout", c.DrainTimeout.String())
		deadline, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.DrainTimeout)
		defer cancel()
		if s.Drain(deadline) != nil {
			log.Info("closing the sockets that remain")
		}
	}
	log.Info("stopping")
	return nil
}

func (c *serve) logger(std cli.Streams) *slog.Logger {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	if c.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(std.Err, options))
	}
	return slog.New(slog.NewTextHandler(std.Err, options))
}

func (c *serve) relayConfig(secret string, log *slog.Logger) relay.Config {
	return relay.Config{
		Addr:           c.TURNAddr,
		Secret:         secret,
		PublicIP:       c.TURNPublicIP,
		MinPort:        c.TURNPorts.min,
		MaxPort:        c.TURNPorts.max,
		AllowPrivate:   c.TURNAllowPrivate,
		MaxAllocations: c.TURNMaxAllocations,
		MaxPerAddress:  c.TURNMaxPerAddress,
		Bandwidth:      c.TURNBandwidth,
		Logger:         log,
	}
}

// relayName picks the name by which players reach the relay over TLS, which
// must be one that they will find in the certificate.
func (c *serve) relayName(leaf *x509.Certificate) (string, error) {
	if c.TURNHost != "" {
		if err := leaf.VerifyHostname(c.TURNHost); err != nil {
			return "", fmt.Errorf("--turn-host: %w", err)
		}
		return c.TURNHost, nil
	}
	address, _, _ := net.SplitHostPort(c.TURNAddr)
	if c.TURNPublicIP.IsValid() {
		address = c.TURNPublicIP.String()
	}
	for _, name := range append([]string{address}, leaf.DNSNames...) {
		if !strings.Contains(name, "*") && leaf.VerifyHostname(name) == nil {
			return name, nil
		}
	}
	return "", errors.New("the certificate names no single host; give --turn-host")
}

func listen(ctx context.Context, addr string, tlsConfig *tls.Config) (net.Listener, error) {
	// The server's own pings find dead sockets, so TCP's would be waste.
	config := net.ListenConfig{KeepAlive: -1}
	listener, err := config.Listen(ctx, "tcp", addr)
	if err != nil || tlsConfig == nil {
		return listener, err
	}
	return tls.NewListener(listener, tlsConfig), nil
}

func serveHTTP(listener net.Listener, handler http.Handler, log *slog.Logger, failed chan<- error) *http.Server {
	s := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       20 * time.Second,
		WriteTimeout:      time.Minute,
		IdleTimeout:       30 * time.Second,
		MaxHeaderBytes:    32 << 10,
		ErrorLog:          slog.NewLogLogger(httpLog{log.Handler()}, slog.LevelWarn),
	}
	go func() { failed <- s.Serve(listener) }()
	return s
}

// httpLog demotes failed TLS handshakes, which any port scanner causes, and
// keeps net/http's other complaints, such as running out of descriptors.
type httpLog struct{ slog.Handler }

func (h httpLog) Handle(ctx context.Context, record slog.Record) error {
	if strings.HasPrefix(record.Message, "http: TLS handshake error") {
		record.Level = slog.LevelDebug
	}
	if !h.Enabled(ctx, record.Level) {
		return nil
	}
	return h.Handler.Handle(ctx, record)
}
