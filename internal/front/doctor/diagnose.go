package doctor

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"syscall"

	"github.com/pion/stun/v4"
)

const startRelay = "Start signal with --turn-addr :3478 and --turn-public-ip, or name servers with its --ice-urls or with --ice-server."

// diagnose turns what was measured into findings. One dead URL is a warning while another way in works.
func diagnose(bindings []binding, allocations []allocation, own []netip.AddrPort) []Finding {
	relayWorks := slices.ContainsFunc(allocations, allocation.works)
	stunWorks := slices.ContainsFunc(bindings, func(b binding) bool { return b.err == nil })

	var findings []Finding
	if len(bindings) == 0 {
		findings = append(findings, Finding{Warning, "STUN", "no server to check. Without one, players behind NATs cannot link directly", startRelay})
	}
	for _, b := range bindings {
		findings = append(findings, b.finding(stunWorks || relayWorks))
	}
	if len(allocations) == 0 {
		findings = append(findings, Finding{Warning, "TURN", "no server to check. Without one, a symmetric NAT or a block on UDP can keep a player out", startRelay})
	}
	for _, a := range allocations {
		findings = append(findings, a.finding(relayWorks))
	}
	return append(findings, natFinding(sightings(bindings, allocations), own, relayWorks))
}

func severity(otherwiseWorks bool) Verdict {
	if otherwiseWorks {
		return Warning
	}
	return Failed
}

func (b binding) finding(otherwiseWorks bool) Finding {
	if b.err != nil {
		return Finding{severity(otherwiseWorks), "STUN", fmt.Sprintf("%s: %v", b.url, b.err), advice(b.target, b.err)}
	}
	return Finding{OK, "STUN", fmt.Sprintf("%s sees this machine as %s, in %d ms", b.url, b.seen, b.took.Milliseconds()), ""}
}

func (a allocation) works() bool { return a.err == nil && (!a.knocked || a.seen.IsValid()) }

func (a allocation) finding(otherwiseWorks bool) Finding {
	if a.err != nil {
		return Finding{severity(otherwiseWorks), "TURN", fmt.Sprintf("%s: %v", a.url, a.err), advice(a.target, a.err)}
	}
	found := fmt.Sprintf("%s gave %s in %d ms", a.url, a.relayed, a.took.Milliseconds())
	switch {
	case !a.works():
		// It is no failure: this network may block only the probe, and two relayed ports can still reach each other.
		return Finding{Warning, "TURN", found + ", but nothing sent there came through",
			"Open the relay's range of UDP ports in its firewall, and check its --turn-public-ip."}
	case a.knocked:
		found += ", and relayed a datagram"
	}
	return Finding{OK, "TURN", found, ""}
}

func advice(t target, err error) string {
	if _, unknown := errors.AsType[*net.DNSError](err); unknown {
		return "Check the server's name, and this machine's DNS."
	}
	if errors.Is(err, syscall.ENETUNREACH) {
		return "This machine has no route to that address. If its network has only IPv6, it needs a STUN and TURN server that has IPv6 too."
	}
	if refusal, ok := errors.AsType[*stun.TurnError](err); ok {
		if code := refusal.ErrorCodeAttr.Code; code == stun.CodeAllocQuotaReached || code == stun.CodeInsufficientCapacity {
			return "The relay is full. Raise its limits, or add another."
		}
		return "Check the user name and password, or that the relay and the signal server share a secret and agree on the time."
	}
	switch {
	case t.overUDP():
		return fmt.Sprintf("Open UDP port %d at the server. If other players reach it, this network blocks UDP, and needs TURN over TCP or TLS.", t.Port)
	case t.Scheme == stun.SchemeTypeTURNS:
		return fmt.Sprintf("Open TCP port %d at the server, and check that its certificate names %s.", t.Port, t.Host)
	}
	return fmt.Sprintf("Open TCP port %d at the server. Some networks allow only port 443.", t.Port)
}
