//go:build !js

package rtc

import (
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net"
	"time"

	"github.com/pion/ice/v4"
	"github.com/pion/interceptor"
	"github.com/pion/logging"
	"github.com/pion/transport/v5"
	"github.com/pion/transport/v5/stdnet"
	"github.com/pion/webrtc/v4"

	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/signaling"
)

// Net is a network that pion can run on.
type Net = transport.Net

// maxBuffered bounds the bytes that are unsent or unacknowledged. It is also
// SCTP's least congestion window, so a datagram leaves at once or is refused:
// congestion control is the business of the layer above, which knows what is stale.
const maxBuffered = 128 << 10

// stack is pion, set up for data channels alone.
type stack struct {
	api    *webrtc.API
	policy webrtc.ICETransportPolicy
}

func newStack(config Config) stack {
	logs := logging.NewDefaultLoggerFactory()
	logs.Writer = slog.NewLogLogger(config.Logger.Handler(), slog.LevelDebug).Writer()
	settings := webrtc.SettingEngine{LoggerFactory: logs}
	settings.DetachDataChannels()
	settings.SetSCTPMaxMessageSize(maxMessage)
	settings.SetSCTPMinCwnd(maxBuffered)
	settings.SetSCTPRTOMin(350 * time.Millisecond)
	settings.SetSCTPRTOMax(500 * time.Millisecond)
	settings.SetDTLSRetransmissionInterval(250 * time.Millisecond)
	// ICE has already proved the other end's address, which saves a round trip.
	settings.SetDTLSInsecureSkipHelloVerify(true)
	// A browser hides its address behind an mDNS name, but its own checks reveal
	// it as a peer-reflexive candidate, so that kind is no second best.
	settings.SetICEMulticastDNSMode(ice.MulticastDNSModeDisabled)
	settings.SetPrflxAcceptanceMinWait(0)
	settings.SetSrflxAcceptanceMinWait(200 * time.Millisecond)
	// Loopback candidates let two peers link on a machine with no network.
	settings.SetIncludeLoopbackCandidate(config.Loopback || config.Net == nil)
	settings.SetNetworkTypes([]webrtc.NetworkType{webrtc.NetworkTypeUDP4, webrtc.NetworkTypeUDP6})
	if config.Loopback {
		settings.SetNetworkTypes([]webrtc.NetworkType{webrtc.NetworkTypeUDP4})
		settings.SetIPFilter(net.IP.IsLoopback)
		settings.SetRemoteIPFilter(net.IP.IsLoopback)
	}
	if config.Net != nil {
		settings.SetNet(config.Net)
	} else if !config.Loopback {
		settings.SetNet(confinedNet{machineNet{&stdnet.Net{}}})
	}

	s := stack{policy: webrtc.ICETransportPolicyAll}
	if config.RelayOnly {
		s.policy = webrtc.ICETransportPolicyRelay
	}
	s.api = webrtc.NewAPI(
		webrtc.WithSettingEngine(settings),
		webrtc.WithMediaEngine(&webrtc.MediaEngine{}),
		webrtc.WithInterceptorRegistry(&interceptor.Registry{}),
	)
	return s
}

// conn is a pion peer connection and its channel.
type conn struct {
	pc      *webrtc.PeerConnection
	ice     *webrtc.ICETransport // kept for abandon: a stuck close holds a lock on the way to it from pc
	channel *webrtc.DataChannel
	stream  io.ReadWriter // set by attach
}

func (s stack) connect(l *Link, servers []signaling.ICEServer) (*conn, error) {
	config := webrtc.Configuration{ICETransportPolicy: s.policy}
	for _, server := range servers {
		config.ICEServers = append(config.ICEServers,
			webrtc.ICEServer{URLs: server.URLs, Username: server.Username, Credential: server.Credential})
	}
	pc, err := s.api.NewPeerConnection(config)
	if err != nil {
		return nil, err
	}
	c := &conn{pc: pc, ice: pc.SCTP().Transport().ICETransport()}
	// With no retransmits, pion gives up on each message as it sends it, and follows every
	// SACK with a FORWARD-TSN. Over a real round trip that doubles a packet's overhead.
	c.channel, err = pc.CreateDataChannel(channelLabel, &webrtc.DataChannelInit{
		Negotiated: new(true), ID: new(uint16(0)), Ordered: new(false), MaxRetransmits: new(uint16(1)),
	})
	if err != nil {
		c.close()
		return nil, err
	}
	c.channel.OnOpen(func() { offer(l.opened, struct{}{}) })
	pc.OnICECandidate(func(candidate *webrtc.ICECandidate) {
		if candidate == nil {
			return
		}
		if text, err := json.Marshal(candidate.ToJSON()); err == nil {
			offer(l.local, string(text))
		}
	})
	pc.OnConnectionStateChange(func(state webrtc.PeerConnectionState) {
		if state == webrtc.PeerConnectionStateFailed || state == webrtc.PeerConnectionStateClosed {
			l.end(errFailed)
		}
	})
	return c, nil
}

func (c *conn) describe(kind mesh.SignalKind) (sdp string, err error) {
	var description webrtc.SessionDescription
	if kind == mesh.Offer {
		description, err = c.pc.CreateOffer(nil)
	} else {
		description, err = c.pc.CreateAnswer(nil)
	}
	if err != nil {
		return "", err
	}
	return description.SDP, c.pc.SetLocalDescription(description)
}

func (c *conn) accept(description mesh.Signal) error {
	kind := webrtc.SDPTypeAnswer
	if description.Kind == mesh.Offer {
		kind = webrtc.SDPTypeOffer
	}
	return c.pc.SetRemoteDescription(webrtc.SessionDescription{Type: kind, SDP: description.Text})
}

func (c *conn) addCandidate(text string) error {
	var candidate webrtc.ICECandidateInit
	if err := json.Unmarshal([]byte(text), &candidate); err != nil {
		return err
	}
	return c.pc.AddICECandidate(candidate)
}

// attach takes over the open channel, so that reads share one buffer.
func (c *conn) attach() (err error) {
	c.stream, err = c.channel.Detach()
	return err
}

func (c *conn) read(buffer []byte) (int, error) {
	n, err := c.stream.Read(buffer)
	if errors.Is(err, io.ErrShortBuffer) {
		return 0, errOversize
	}
	return n, err
}

func (c *conn) write(packet []byte) error {
	_, err := c.stream.Write(packet)
	return err
}

func (c *conn) buffered() int { return int(min(c.channel.BufferedAmount(), maxBuffered)) }

// close unblocks read, and waits for pion's goroutines.
func (c *conn) close() { _ = c.pc.GracefulClose() }

// abandon frees the sockets of a connection that cannot close. When a repeated
// COOKIE-ECHO is read just after a write has failed, pion/sctp (v1.12.3) takes it
// for a new handshake, and waits for ever to report it with the association locked.
// Nothing outside pion can undo that, so the goroutines at the lock are lost.
func (c *conn) abandon() { _ = c.ice.Stop() }
