//go:build !js

package rtc

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/pion/ice/v4"
	"github.com/pion/webrtc/v4"
)

// FuzzDescription reads any SDP as a link does, and then as pion does. Pion must
// find no candidate that escaped the filter, and no fingerprint but the one that is bound.
func FuzzDescription(f *testing.F) {
	f.Add("v=0\r\no=- 1 2 IN IP4 0.0.0.0\r\ns=-\r\nt=0 0\r\na=fingerprint:sha-256 0A:1B\r\n" +
		"m=application 9 UDP/DTLS/SCTP webrtc-datachannel\r\nc=IN IP4 0.0.0.0\r\na=fingerprint:sha-256 0a:1b\r\n" +
		"a=candidate:1 1 udp 2130706431 127.0.0.1 5000 typ host\r\na=end-of-candidates\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		rest, candidates := inlineCandidates(text)
		for _, text := range candidates {
			var init webrtc.ICECandidateInit
			if err := json.Unmarshal([]byte(text), &init); err != nil {
				t.Fatal(err)
			}
			c, err := ice.UnmarshalCandidate(init.Candidate)
			if err == nil && (Config{Loopback: true}).allows(text) && !isLoopback(c.Address()) {
				t.Errorf("%s passes for loopback, and pion would try %s", text, c.Address())
			}
		}
		bound, err := fingerprint(rest)
		if err != nil {
			return
		}
		parsed, err := (&webrtc.SessionDescription{SDP: rest}).Unmarshal()
		if err != nil {
			return
		}
		attributes := parsed.Attributes
		for _, media := range parsed.MediaDescriptions {
			attributes = append(attributes, media.Attributes...)
		}
		for _, a := range attributes {
			if a.IsICECandidate() || a.Key == "fingerprint" && a.Value != "" && strings.TrimSpace(strings.ToLower(a.Value)) != bound {
				t.Errorf("with %q bound, pion finds %q", bound, a.String())
			}
		}
	})
}
