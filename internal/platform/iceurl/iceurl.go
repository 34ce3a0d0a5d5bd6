// Package iceurl checks the URLs of STUN and TURN servers (RFC 7064 and 7065).
//
// pion and browsers refuse a whole connection for one bad URL, and pion's own
// parser recurses for ever on a host like "[::1]x". So none reaches them unchecked.
package iceurl

import (
	"errors"
	"net/netip"
	"strconv"
	"strings"
)

// URL is what decides whether a server can be used.
type URL struct {
	// TURN is set for turn: and turns:, which need credentials.
	TURN bool
	// Host has no port and no brackets.
	Host string
}

// Parse takes scheme:host[:port], and for TURN an optional ?transport=udp or tcp.
func Parse(text string) (URL, error) {
	scheme, rest, _ := strings.Cut(text, ":")
	host, query, hasQuery := strings.Cut(rest, "?")
	turn := scheme == "turn" || scheme == "turns"
	switch {
	case !turn && scheme != "stun" && scheme != "stuns":
		return URL{}, errors.New("the scheme must be stun, stuns, turn or turns")
	case hasQuery && (!turn || query != "transport=udp" && query != "transport=tcp"):
		return URL{}, errors.New("only a TURN URL takes a query, which is transport=udp or transport=tcp")
	}
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		if port, err := strconv.ParseUint(host[colon+1:], 10, 16); err != nil || port == 0 {
			return URL{}, errors.New("the port must be from 1 to 65535")
		}
		host = host[:colon]
	}
	if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		if addr, err := netip.ParseAddr(host[1 : len(host)-1]); err == nil && addr.Is6() && addr.Zone() == "" {
			return URL{TURN: turn, Host: addr.String()}, nil
		}
	}
	const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._"
	if host == "" || strings.Trim(host, nameCharacters) != "" {
		return URL{}, errors.New("the host must be a name, an IPv4 address, or an IPv6 address in brackets")
	}
	return URL{TURN: turn, Host: host}, nil
}
