package rtc

import (
	"encoding/json"
	"errors"
	"net/netip"
	"slices"
	"strings"

	"github.com/dunlin/dunlin/internal/platform/iceurl"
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

// inlineCandidates takes the candidates out of a description, and returns them as
// JSON. Left in, they would reach ICE with no filter and no limit.
func inlineCandidates(sdp string) (rest string, candidates []string) {
	var kept []string
	for _, line := range strings.FieldsFunc(sdp, func(r rune) bool { return r == '\r' || r == '\n' }) {
		// A browser would end the search at this mark, before the candidates were added.
		if strings.HasPrefix(line, "a=end-of-candidates") {
			continue
		}
		if !strings.HasPrefix(line, "a=candidate") {
			kept = append(kept, line)
		} else if text, err := json.Marshal(map[string]string{"candidate": line[len("a="):]}); err == nil {
			candidates = append(candidates, string(text))
		}
	}
	return strings.Join(kept, "\r\n") + "\r\n", candidates
}

// CheckServer returns why a connection could not be made with server, or nil.
func CheckServer(server signaling.ICEServer) error {
	for _, text := range server.URLs {
		if _, err := parseServer(server, text); err != nil {
			return err
		}
	}
	return nil
}

func parseServer(server signaling.ICEServer, text string) (iceurl.URL, error) {
	url, err := iceurl.Parse(text)
	if err == nil && url.TURN && (server.Username == "" || server.Credential == "") {
		err = errors.New("TURN needs a user name and a credential")
	}
	return url, err
}

// usable returns the ICE servers that this configuration may contact. A bad one,
// which only a signal server can have supplied, does not spoil the others.
func (c Config) usable(servers []signaling.ICEServer) []signaling.ICEServer {
	var kept []signaling.ICEServer
	for _, server := range servers {
		server.URLs = slices.DeleteFunc(slices.Clone(server.URLs), func(text string) bool {
			url, err := parseServer(server, text)
			if err != nil {
				c.Logger.Debug("skipped an ICE server", "err", err)
				return true
			}
			return c.Loopback && (!c.RelayOnly || !url.TURN || !isLoopback(url.Host))
		})
		if len(server.URLs) > 0 {
			kept = append(kept, server)
		}
	}
	return kept
}

func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return err == nil && addr.IsLoopback()
}
