package server

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/pion/turn/v5"

	"github.com/dunlin/dunlin/signaling"
)

// iceServers mints credentials by the TURN REST scheme, which the embedded
// relay and coturn both check with nothing but the shared secret.
func (s *Server) iceServers(user string) []signaling.ICEServer {
	var stun, relay signaling.ICEServer
	for _, url := range s.config.ICEURLs {
		if strings.HasPrefix(url, "stun") {
			stun.URLs = append(stun.URLs, url)
		} else {
			relay.URLs = append(relay.URLs, url)
		}
	}
	servers := []signaling.ICEServer{}
	if stun.URLs != nil {
		servers = append(servers, stun)
	}
	if relay.URLs != nil && s.config.TURNSecret != "" {
		// It fails only if writing to a hash does.
		relay.Username, relay.Credential, _ = turn.GenerateLongTermTURNRESTCredentials(s.config.TURNSecret, user, s.config.TURNTTL)
		servers = append(servers, relay)
	}
	return servers
}

// iceField is the member of a frame that carries fresh credentials.
func (s *socket) iceField() string {
	servers, _ := json.Marshal(s.server.iceServers(s.id.String())) // it is all strings
	return `"IceServers":` + string(servers)
}

// serveICE is for clients that cannot take credentials over their socket. The
// answer can be handed to a browser's RTCPeerConnection as it is.
func (s *Server) serveICE(w http.ResponseWriter, r request) error {
	if _, err := s.readToken(r); err != nil {
		return err
	}
	reply(w, http.StatusOK, struct {
		Servers []signaling.ICEServer `json:"iceServers"`
		TTL     int                   `json:"ttl"`
	}{s.iceServers(rand.Text()), int(s.config.TURNTTL.Seconds())})
	return nil
}
