package server

import (
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// clientAddr is the address that limits apply to. Each proxy appends its own
// peer to X-Forwarded-For, so the client is the last entry that no trusted
// proxy has. Whatever comes before that is the client's own invention.
func clientAddr(r *http.Request, trusted []netip.Prefix) netip.Addr {
	addr := parseAddr(r.RemoteAddr)
	if !addr.IsValid() { // a Unix socket
		addr = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	hops := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
	for _, hop := range slices.Backward(hops) {
		earlier := parseAddr(strings.TrimSpace(hop))
		if !earlier.IsValid() || !slices.ContainsFunc(trusted, func(p netip.Prefix) bool { return p.Contains(addr) }) {
			break
		}
		addr = earlier
	}
	return addr
}

// parseAddr takes an address with or without a port. It is invalid if s is.
func parseAddr(s string) netip.Addr {
	withPort, err := netip.ParseAddrPort(s)
	addr := withPort.Addr()
	if err != nil {
		addr, _ = netip.ParseAddr(s)
	}
	return addr.Unmap().WithZone("")
}

// household is the block of addresses that one subscriber can pick from.
func household(addr netip.Addr) netip.Prefix {
	prefix, _ := addr.Prefix(min(addr.BitLen(), 64))
	return prefix
}

// maxAddresses bounds the table. Past it, new addresses wait for a sweep.
const maxAddresses = 1 << 20

// addresses enforces the limits on each address.
type addresses struct {
	config *Config
	mu     sync.Mutex
	usage  map[netip.Prefix]*usage
}

type usage struct {
	sockets  int
	requests *rate.Limiter
}

func newAddresses(config *Config) *addresses {
	return &addresses{config: config, usage: map[netip.Prefix]*usage{}}
}

func (a *addresses) exempt(addr netip.Addr) bool {
	return addr.IsLoopback() && !a.config.LimitLoopback
}

// lookUp returns nil if the table is full.
func (a *addresses) lookUp(addr netip.Addr) *usage {
	key := household(addr)
	if a.usage[key] == nil && len(a.usage) < maxAddresses {
		perSecond := a.config.RequestRate
		a.usage[key] = &usage{requests: rate.NewLimiter(rate.Limit(perSecond), burstSeconds*perSecond)}
	}
	return a.usage[key]
}

// spend reports whether addr may make requests worth cost.
func (a *addresses) spend(addr netip.Addr, cost int, now time.Time) bool {
	if a.exempt(addr) {
		return true
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	u := a.lookUp(addr)
	return u != nil && u.requests.AllowN(now, cost)
}

func (a *addresses) open(addr netip.Addr) error {
	if a.exempt(addr) {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	u := a.lookUp(addr)
	if u == nil || u.sockets >= a.config.MaxPerAddress {
		return errTooMany
	}
	u.sockets++
	return nil
}

func (a *addresses) close(addr netip.Addr) {
	if a.exempt(addr) {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.usage[household(addr)].sockets--
}

// sweep forgets the addresses that are as good as new.
func (a *addresses) sweep(now time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	maps.DeleteFunc(a.usage, func(_ netip.Prefix, u *usage) bool {
		return u.sockets == 0 && u.requests.TokensAt(now) >= float64(u.requests.Burst())
	})
}
