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
	guesses  map[string]*rate.Limiter // wrong passwords, by lobby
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
		a.usage[key] = &usage{
			requests: rate.NewLimiter(rate.Limit(perSecond), burstSeconds*perSecond),
			guesses:  map[string]*rate.Limiter{},
		}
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

// owe charges addr for work that has already been done.
func (a *addresses) owe(addr netip.Addr, cost int, now time.Time) {
	if a.exempt(addr) {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if u := a.lookUp(addr); u != nil {
		u.requests.ReserveN(now, cost)
	}
}

// maxGuessRate is the most wrong passwords a second from one address for one lobby.
const maxGuessRate = 2

// mayGuess reports whether addr may learn if its password for a lobby is right.
// Only a wrong one is charged, so any number of players at one address get in.
func (a *addresses) mayGuess(addr netip.Addr, code string, right bool, now time.Time) bool {
	if a.exempt(addr) {
		return true
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	u := a.lookUp(addr)
	switch {
	case u == nil:
		return false
	case right:
		return u.guesses[code] == nil || u.guesses[code].TokensAt(now) >= 1
	case u.guesses[code] == nil:
		perSecond := min(maxGuessRate, float64(a.config.RequestRate)/10)
		u.guesses[code] = rate.NewLimiter(rate.Limit(perSecond), max(1, int(burstSeconds*perSecond)))
	}
	return u.guesses[code].AllowN(now, 1)
}

// identifies reports whether a request's address says anything about who sent
// it. It does not if it is a proxy's that has not named its client, or whose word
// is not taken.
func (a *addresses) identifies(r request) bool {
	forwarded := r.Header.Get("X-Forwarded-For") != "" && r.addr == parseAddr(r.RemoteAddr)
	return !a.exempt(r.addr) && (!forwarded || !r.addr.IsPrivate())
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
	rested := func(l *rate.Limiter) bool { return l.TokensAt(now) >= float64(l.Burst()) }
	maps.DeleteFunc(a.usage, func(_ netip.Prefix, u *usage) bool {
		maps.DeleteFunc(u.guesses, func(_ string, l *rate.Limiter) bool { return rested(l) })
		return u.sockets == 0 && len(u.guesses) == 0 && rested(u.requests)
	})
}
