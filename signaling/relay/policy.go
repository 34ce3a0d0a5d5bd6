package relay

import (
	"net/netip"
	"slices"
)

// notPublic is the special-purpose space that netip has no predicate for. The
// IPv6 transition ranges are here because they can spell any IPv4 address.
var notPublic = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),     // "this network"
	netip.MustParsePrefix("100.64.0.0/10"), // carrier NAT, and many overlays
	netip.MustParsePrefix("192.0.0.0/24"),  // protocol assignments
	netip.MustParsePrefix("198.18.0.0/15"), // benchmarking
	netip.MustParsePrefix("240.0.0.0/4"),   // reserved
	netip.MustParsePrefix("2001::/32"),     // Teredo
	netip.MustParsePrefix("2002::/16"),     // 6to4
}

// globalIPv6 leaves out NAT64, site-local and the IPv4-compatible addresses.
var globalIPv6 = netip.MustParsePrefix("2000::/3")

// public reports whether addr is somewhere on the internet.
func public(addr netip.Addr) bool {
	addr = addr.Unmap()
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && (addr.Is4() || globalIPv6.Contains(addr)) &&
		!slices.ContainsFunc(notPublic, func(p netip.Prefix) bool { return p.Contains(addr) })
}
