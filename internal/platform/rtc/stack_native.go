//go:build !js

package rtc

import (
	"log/slog"
	"net"
	"time"

	"github.com/pion/dtls/v3"
	"github.com/pion/ice/v4"
	"github.com/pion/interceptor"
	"github.com/pion/logging"
	"github.com/pion/transport/v5"
	"github.com/pion/transport/v5/stdnet"
	"github.com/pion/webrtc/v4"
)

// Net is a network that pion can run on.
type Net = transport.Net

const (
	// maxBuffered bounds the bytes that are unsent or unacknowledged. It is also
	// SCTP's least congestion window, so a datagram leaves at once or is refused:
	// congestion control is the business of the layer above, which knows what is stale.
	maxBuffered = 128 << 10
	// relayWait is how long ICE holds out for a direct path when a relayed one works. A direct
	// path takes fewer round trips to find, so this need only cover a lost check or two.
	relayWait = 500 * time.Millisecond
	// maxChecks is how often ICE tries a pair of addresses. pion spends a try on every pair
	// whenever a candidate comes, so its default of 7 is gone before a player with a few
	// VPNs has named its public address.
	maxChecks = 25
	// consentInterval is the time between ICE's checks on an open link. pion allows no longer.
	consentInterval = 2 * time.Second
)

// stack is pion, set up to carry datagrams.
type stack struct {
	settings webrtc.SettingEngine
	net      Net
	policy   webrtc.ICETransportPolicy
}

func newStack(config Config) stack {
	logs := logging.NewDefaultLoggerFactory()
	logs.Writer = slog.NewLogLogger(config.Logger.Handler(), slog.LevelDebug).Writer()
	s := stack{settings: webrtc.SettingEngine{LoggerFactory: logs}, net: config.Net, policy: webrtc.ICETransportPolicyAll}
	if s.net == nil {
		s.net = confinedNet{machineNet{&stdnet.Net{}}}
	}
	if config.RelayOnly {
		s.policy = webrtc.ICETransportPolicyRelay
	}
	tuneICE(&s.settings, config)
	tuneCarriers(&s.settings)
	return s
}

func tuneICE(settings *webrtc.SettingEngine, config Config) {
	// ICE never gives up. The link's owner keeps a quiet link through a blackout, and ends it.
	settings.SetICETimeouts(0, 0, consentInterval)
	settings.SetICEMaxBindingRequests(maxChecks)
	// A browser hides its address behind an mDNS name, but its own checks reveal
	// it as a peer-reflexive candidate, so that kind is no second best.
	settings.SetICEMulticastDNSMode(ice.MulticastDNSModeDisabled)
	settings.SetPrflxAcceptanceMinWait(0)
	settings.SetSrflxAcceptanceMinWait(200 * time.Millisecond)
	if !config.RelayOnly {
		settings.SetRelayAcceptanceMinWait(relayWait)
	}
	// Loopback candidates let two peers link on a machine with no network.
	settings.SetIncludeLoopbackCandidate(config.Loopback || config.Net == nil)
	settings.SetNetworkTypes([]webrtc.NetworkType{webrtc.NetworkTypeUDP4, webrtc.NetworkTypeUDP6})
	if config.Loopback {
		settings.SetNetworkTypes([]webrtc.NetworkType{webrtc.NetworkTypeUDP4})
		settings.SetIPFilter(net.IP.IsLoopback)
		settings.SetRemoteIPFilter(net.IP.IsLoopback)
	}
}

func tuneCarriers(settings *webrtc.SettingEngine) {
	settings.SetDTLSRetransmissionInterval(250 * time.Millisecond)
	// ICE has already proved the other end's address, which saves a round trip.
	settings.SetDTLSInsecureSkipHelloVerify(true)

	// The profile that every WebRTC stack must have adds 10 bytes to a packet, and GCM 16.
	settings.SetSRTPProtectionProfiles(dtls.SRTP_AES128_CM_HMAC_SHA1_80, dtls.SRTP_AEAD_AES_128_GCM)
	// Neither end sends until its link is open, so a track cannot wait for a packet to open.
	settings.SetFireOnTrackBeforeFirstRTP(true)

	settings.DetachDataChannels()
	settings.SetSCTPMaxMessageSize(maxMessage)
	settings.SetSCTPMinCwnd(maxBuffered)
	settings.SetSCTPRTOMin(350 * time.Millisecond)
	settings.SetSCTPRTOMax(500 * time.Millisecond)
}

// peerConnection returns a connection on network, with no interceptors: they would add reports and resends.
func (s stack) peerConnection(network Net, servers []webrtc.ICEServer) (*webrtc.PeerConnection, error) {
	media := &webrtc.MediaEngine{}
	if err := media.RegisterCodec(trackFormat, webrtc.RTPCodecTypeAudio); err != nil {
		return nil, err
	}
	s.settings.SetNet(network)
	api := webrtc.NewAPI(
		webrtc.WithSettingEngine(s.settings),
		webrtc.WithMediaEngine(media),
		webrtc.WithInterceptorRegistry(&interceptor.Registry{}),
	)
	return api.NewPeerConnection(webrtc.Configuration{ICETransportPolicy: s.policy, ICEServers: servers})
}
