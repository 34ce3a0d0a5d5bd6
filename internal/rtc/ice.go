package rtc

import (
	"encoding/json"
	"net/netip"
	"slices"
	"strings"

	"github.com/dunlin/dunlin/signaling"
)

// allows reports whether a candidate, as JSON, is worth trying. The markers
// that end a list of candidates, null and the empty string, are not.
func (c Config) allows(candidate string) bool {
	var parsed struct{ Candidate string }
	if json.Unmarshal([]byte(candidate), &parsed) != nil {
		return false
	}
	const address = 4 // foundation, component, transport, priority, address
	fields := strings.Fields(parsed.Candidate)
	return len(fields) > address && (!c.Loopback || isLoopback(fields[address]))
}

// usable returns the ICE servers that this configuration may contact.
func (c Config) usable(servers []signaling.ICEServer) []signaling.ICEServer {
	var kept []signaling.ICEServer
	for _, server := range servers {
		server.URLs = slices.DeleteFunc(slices.Clone(server.URLs), func(url string) bool {
			scheme, rest, _ := strings.Cut(url, ":")
			host, _, _ := strings.Cut(rest, "?")
			return c.Loopback && (!c.RelayOnly || !strings.HasPrefix(scheme, "turn") || !isLoopback(host))
		})
		if len(server.URLs) > 0 {
			kept = append(kept, server)
		}
	}
	return kept
}

// isLoopback takes an IP address, with or without a port.
func isLoopback(host string) bool {
	if withPort, err := netip.ParseAddrPort(host); err == nil {
		return withPort.Addr().IsLoopback()
	}
	addr, err := netip.ParseAddr(host)
	return err == nil && addr.IsLoopback()
}
