package doctor

import (
	"fmt"
	"net/netip"
	"slices"
)

// sighting is the probe's address, as one destination saw it.
type sighting struct{ by, as netip.AddrPort }

// sightings returns those that can be compared: one for each destination, in one family. IPv4 comes first, as NATs are there.
func sightings(bindings []binding, allocations []allocation) []sighting {
	var all []sighting
	add := func(by, as netip.AddrPort) {
		if as.IsValid() && !slices.ContainsFunc(all, func(s sighting) bool { return s.by == by }) {
			all = append(all, sighting{by, as})
		}
	}
	for _, b := range bindings {
		add(b.server, b.seen)
	}
	for _, a := range allocations {
		add(a.relayed, a.seen)
	}
	// A server on this side of the NAT sees the machine's own address, whatever the NAT does.
	all = prefer(all, func(s sighting) bool { return isPublic(s.by.Addr()) })
	return prefer(all, func(s sighting) bool { return s.as.Addr().Is4() })
}

// prefer returns the sightings that are good, or all if none is.
func prefer(all []sighting, good func(sighting) bool) []sighting {
	if !slices.ContainsFunc(all, good) {
		return all
	}
	return slices.DeleteFunc(all, func(s sighting) bool { return !good(s) })
}

// natFinding names the NAT by how it maps ports (RFC 4787, section 4.1), which decides whether links can be direct.
func natFinding(seen []sighting, own []netip.AddrPort, relayWorks bool) Finding {
	if len(seen) == 0 {
		if relayWorks {
			return Finding{Warning, "NAT", "unknown, as no STUN server answered over UDP. Links beyond this network will use the relay", ""}
		}
		return Finding{Warning, "NAT", "unknown, as no STUN server answered", ""}
	}
	first := seen[0].as
	other := slices.IndexFunc(seen, func(s sighting) bool { return s.as != first })
	switch {
	case other >= 0:
		found := fmt.Sprintf("symmetric: one socket appears as %s and as %s. ", first, seen[other].as)
		if relayWorks {
			return Finding{OK, "NAT", found + "Most links will use the relay", ""}
		}
		return Finding{Warning, "NAT", found + "Most links need a relay, and none works", "Set up TURN, or play from another network."}
	case slices.Contains(own, first):
		return Finding{OK, "NAT", fmt.Sprintf("none on the way to %s: %s is this machine's own address", seen[0].by.Addr(), first.Addr()), ""}
	case len(seen) == 1:
		return Finding{OK, "NAT", fmt.Sprintf("present, at %s. To tell its kind takes a relay or a second STUN server", first.Addr()), ""}
	}
	return Finding{OK, "NAT", fmt.Sprintf("cone: %d destinations all see %s. Most links will be direct", len(seen), first), ""}
}
