package doctor

import (
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/pion/stun/v4"

	"github.com/dunlin/dunlin/internal/platform/rtc"
	"github.com/dunlin/dunlin/signaling"
)

// maxTargets bounds the URLs that are checked, which all are at once.
const maxTargets = 32

// target is one URL of a STUN or TURN server, with its credentials.
type target struct {
	url string
	stun.URI
}

func (t target) address() string { return net.JoinHostPort(t.Host, strconv.Itoa(t.Port)) }
func (t target) relays() bool {
	return t.Scheme == stun.SchemeTypeTURN || t.Scheme == stun.SchemeTypeTURNS
}
func (t target) overUDP() bool { return t.Proto == stun.ProtoTypeUDP }

// listTargets returns the URLs that can be checked, and a finding for each of the rest.
func listTargets(servers []signaling.ICEServer, loopback bool) (targets []target, skipped []Finding) {
	for _, server := range servers {
		for _, url := range server.URLs {
			subject := "STUN"
			if strings.HasPrefix(url, "turn") {
				subject = "TURN"
			}
			if len(targets)+len(skipped) == maxTargets {
				return targets, append(skipped, Finding{Warning, subject, fmt.Sprintf("only the first %d URLs were checked", maxTargets), ""})
			}
			t, err := parseTarget(server, url)
			switch {
			case err != nil:
				skipped = append(skipped, Finding{Warning, subject, fmt.Sprintf("%s: %v", url, err), "Correct the signal server's --ice-urls or --turn-secret."})
			case loopback && !net.ParseIP(t.Host).IsLoopback():
				skipped = append(skipped, Finding{Warning, subject, url + " was not checked, because of --loopback", ""})
			case t.Scheme == stun.SchemeTypeSTUNS || t.Scheme == stun.SchemeTypeTURNS && t.overUDP():
				skipped = append(skipped, Finding{Warning, subject, url + " was not checked: the doctor has no STUN over TLS, or TURN over DTLS", ""})
			default:
				targets = append(targets, t)
			}
		}
	}
	return targets, skipped
}

func parseTarget(server signaling.ICEServer, url string) (target, error) {
	server.URLs = []string{url}
	if err := rtc.CheckServer(server); err != nil { // pion's parser is not safe on any text
		return target{}, err
	}
	uri, err := stun.ParseURI(url)
	if err != nil {
		return target{}, err
	}
	uri.Username, uri.Password = server.Username, server.Credential
	return target{url, *uri}, nil
}
