// Package lan lets native peers meet with no signal server. They find each
// other through hashicorp/memberlist, exchange their offers directly, and then
// form the usual mesh.
//
// A URL is lan://host:port/room, where host:port is any peer that is already in
// the room. The first peer names itself:
//
//	first := lan.Dialer{Addr: "192.168.1.20:7946"} // dials lan://192.168.1.20:7946/den
//	other := lan.Dialer{}                          // dials the same URL
//
// The package is separate so that a game that does not use it, and any browser
// build, does not link memberlist.
package lan

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/dunlin/dunlin/internal/platform/cluster"
	"github.com/dunlin/dunlin/signaling"
)

// Dialer is a [signaling.Dialer] for lan:// URLs. The zero value joins a room
// that another peer has opened.
type Dialer struct {
	// Addr is this peer's own host:port, for TCP and UDP. A peer whose Addr is
	// the one in the URL opens the room, and any peer's Addr is a way in for
	// others. Empty means a free port on the interface that leads to the room.
	Addr string

	// Secret keeps out those who do not know it. Without one, anyone who knows
	// the room's name can join it.
	Secret string

	// Timeout is how long to keep trying the peer in the URL, which may still be
	// starting. Zero means 5 s.
	Timeout time.Duration

	// Logger hears of peers coming and going. Nil means silence.
	Logger *slog.Logger
}

// Dial opens or joins the room. A wrong secret or room name is a
// [*signaling.RefusedError].
func (d Dialer) Dial(ctx context.Context, rawURL string) (signaling.Conn, error) {
	u, err := url.Parse(rawURL)
	if err != nil || u.Scheme != "lan" || u.Hostname() == "" || u.Port() == "" {
		return nil, errors.New("bad LAN URL: want lan://host:port/room")
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(d.Timeout, 5*time.Second))
	defer cancel()
	seeds, err := cluster.Resolve(ctx, u.Host)
	if err != nil {
		return nil, fmt.Errorf("find the peer in the URL: %w", err)
	}
	bind, advertise, err := d.addresses(ctx, seeds[0])
	if err != nil {
		return nil, fmt.Errorf("choose this peer's LAN address: %w", err)
	}

	r := newRoom(signaling.PeerID(uuid.NewString()))
	r.node, err = cluster.Start(cluster.Config{
		Name:      string(r.id),
		Bind:      bind,
		Advertise: advertise,
		Seeds:     []string{seeds[0].String()},
		Label:     fmt.Sprintf("dunlin-lan/1/%.8x", sha256.Sum256([]byte(strings.TrimPrefix(u.Path, "/")))),
		Secret:    d.Secret,
		MaxQueue:  maxQueue,
		Logger:    d.Logger,
	}, (*roomHandler)(r))
	if err != nil {
		return nil, err
	}
	if r.node.Addr() == seeds[0] {
		r.found()
	} else if err := r.enter(ctx, u.Host); err != nil {
		_ = r.Close()
		return nil, err
	}
	return r, nil
}

// addresses works out where to listen, and what address to give the others.
func (d Dialer) addresses(ctx context.Context, seed netip.AddrPort) (bind, advertise netip.AddrPort, err error) {
	if d.Addr != "" {
		addrs, err := cluster.Resolve(ctx, d.Addr)
		if err != nil {
			return bind, advertise, err
		}
		bind = addrs[0]
		if !bind.Addr().IsUnspecified() {
			return bind, bind, nil
		}
	}
	// Connecting a UDP socket sends nothing, but makes the kernel pick a route.
	route, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(seed))
	if err != nil {
		return bind, advertise, err
	}
	defer route.Close()
	local, err := netip.ParseAddrPort(route.LocalAddr().String())
	advertise = netip.AddrPortFrom(local.Addr(), bind.Port())
	return cmp.Or(bind, advertise), advertise, err
}

// enter waits until a member of the room has said hello.
func (r *room) enter(ctx context.Context, via string) error {
	cause := errors.New("no answer")
	for rejections := 0; ; {
		switch err := r.node.Join(ctx); {
		case errors.Is(err, cluster.ErrRejected):
			// A peer that is just closing looks the same, once.
			rejections++
			if rejections > 1 {
				return &signaling.RefusedError{Reason: "the peer at " + via + " is in another room, or has another secret"}
			}
		case err != nil && ctx.Err() == nil:
			cause = err
		}
		select {
		case <-r.ranked:
			return nil
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			return fmt.Errorf("reach a LAN peer at %s (to open the room, make that this peer's own address): %w: %w", via, cause, ctx.Err())
		}
	}
}
