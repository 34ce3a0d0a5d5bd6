// Package doctor finds out why a player cannot connect. It checks the signal server, STUN, TURN and
// the kind of NAT, and contacts only the servers that the signal server or its caller names.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/pion/transport/v5"
	"github.com/pion/transport/v5/stdnet"

	"github.com/dunlin/dunlin/signaling"
)

// Config says what to examine.
type Config struct {
	// URL is a room's, on which Dialer opens one socket for a moment.
	URL    string
	Dialer signaling.Dialer
	// ICEServers are checked beside those that the signal server offers.
	ICEServers []signaling.ICEServer
	// Loopback leaves out the STUN and TURN servers that are not named by a loopback address.
	Loopback bool
	// Timeout bounds each of the three steps: the server, STUN and TURN. Zero means 5 s.
	Timeout time.Duration
	// Net replaces the machine's network for STUN and TURN.
	Net transport.Net
}

// Examine runs every check that it can. Its error means that it was stopped, or could not begin.
func Examine(ctx context.Context, config Config) (Report, error) {
	config.Timeout = cmp.Or(config.Timeout, 5*time.Second)
	if config.Net == nil {
		machine, err := stdnet.NewNet()
		if err != nil {
			return nil, fmt.Errorf("list this machine's addresses: %w", err)
		}
		config.Net = machine
	}
	server, offered := checkServer(ctx, config)
	targets, skipped := listTargets(slices.Concat(config.ICEServers, offered), config.Loopback)
	report := append(Report{server}, skipped...)
	if server.Verdict == Failed && len(targets) == 0 {
		return report, context.Cause(ctx)
	}

	p, err := newProbe(config.Net, config.Timeout)
	if err != nil {
		return nil, fmt.Errorf("open a UDP socket: %w", err)
	}
	defer p.close()
	bindings := p.bindAll(ctx, targets)
	allocations := p.allocateAll(ctx, targets, bindings)
	return append(report, diagnose(bindings, allocations, p.ownAddresses())...), context.Cause(ctx)
}

func checkServer(ctx context.Context, config Config) (Finding, []signaling.ICEServer) {
	ctx, cancel := context.WithTimeout(ctx, config.Timeout)
	defer cancel()
	host := "the signal server"
	if u, err := url.Parse(config.URL); err == nil {
		host = u.Host // The rest may hold a token, and players paste this report in public.
	}
	began := time.Now()
	conn, err := config.Dialer.Dial(ctx, config.URL)
	if err != nil {
		return Finding{Failed, "server", fmt.Sprintf("%s: %v", host, err), serverAdvice(err)}, nil
	}
	defer func() { _ = conn.Close() }()
	return Finding{OK, "server", fmt.Sprintf("%s answered in %d ms", host, time.Since(began).Milliseconds()), ""}, conn.ICEServers()
}

func serverAdvice(err error) string {
	if _, refused := errors.AsType[*signaling.RefusedError](err); refused {
		return "Check the room's name, ws:// or wss://, and --token or the lobby's password."
	}
	if _, busy := errors.AsType[*signaling.UnavailableError](err); busy {
		return "The server, or a proxy before it, is busy or restarting. Try again in a minute."
	}
	return "Check the host, the port, and ws:// or wss://, that the server is running, and that no firewall or proxy stops WebSockets."
}
