//go:build !js

package rtc

import (
	"encoding/json"
	"errors"
	"sync"

	"github.com/pion/webrtc/v4"

	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/signaling"
)

// carrier is an open [track] or [channel].
type carrier interface {
	// attach comes before any other call.
	attach() error
	read(buffer []byte) (int, error)
	write(packet []byte) error
	// overhead returns the bytes that each datagram costs beyond its own.
	overhead() int
	// buffered returns the bytes that are unsent or unacknowledged.
	buffered() int
	// finish follows the last write, and finished reports whether the other end has had it.
	finish()
	finished() bool
}

// conn is a pion peer connection and its carrier.
type conn struct {
	carrier // set by attach

	link    *Link
	pc      *webrtc.PeerConnection
	ice     *webrtc.ICETransport // kept for abandon: a stuck close holds a lock on the way to it from pc
	opened  chan carrier
	tending sync.WaitGroup
}

func (s stack) connect(l *Link, servers []signaling.ICEServer) (*conn, error) {
	var list []webrtc.ICEServer
	for _, server := range servers {
		list = append(list, webrtc.ICEServer{URLs: server.URLs, Username: server.Username, Credential: server.Credential})
	}
	relays := newRelays(l.life, s.net, servers)
	pc, err := s.peerConnection(relays, list)
	if err != nil {
		return nil, err
	}
	c := &conn{link: l, pc: pc, ice: pc.SCTP().Transport().ICETransport(), opened: make(chan carrier, 1)}
	c.ice.OnSelectedCandidatePairChange(relays.choose)
	c.tending.Go(func() { relays.tend(l.life) })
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

func (c *conn) open(agreed carrier) {
	offer(c.opened, agreed)
	offer(c.link.opened, struct{}{})
}

func (c *conn) describe(kind mesh.SignalKind) (sdp string, err error) {
	var description webrtc.SessionDescription
	if kind == mesh.Offer {
		description, err = c.offerCarriers()
	} else {
		description, err = c.pc.CreateAnswer(nil)
	}
	if err != nil {
		return "", err
	}
	return description.SDP, c.pc.SetLocalDescription(description)
}

func (c *conn) offerCarriers() (webrtc.SessionDescription, error) {
	err := addChannel(c.pc, c.open)
	if !c.link.config.ChannelOnly {
		err = errors.Join(err, addTrack(c.pc, c.open))
	}
	if err != nil {
		return webrtc.SessionDescription{}, err
	}
	return c.pc.CreateOffer(nil)
}

// accept shows pion only the section of the carrier that the link will use, so it starts no other.
func (c *conn) accept(description mesh.Signal) error {
	add := addTrack
	sdp, native := narrow(description.Text, trackCodec)
	if !native || c.link.config.ChannelOnly {
		add = addChannel
		sdp, _ = narrow(description.Text, channelFormat)
	}
	if description.Kind == mesh.Answer {
		return c.pc.SetRemoteDescription(webrtc.SessionDescription{Type: webrtc.SDPTypeAnswer, SDP: sdp})
	}
	if err := add(c.pc, c.open); err != nil {
		return err
	}
	return c.pc.SetRemoteDescription(webrtc.SessionDescription{Type: webrtc.SDPTypeOffer, SDP: sdp})
}

func (c *conn) addCandidate(text string) error {
	var candidate webrtc.ICECandidateInit
	if err := json.Unmarshal([]byte(text), &candidate); err != nil {
		return err
	}
	return c.pc.AddICECandidate(candidate)
}

// attach takes up the carrier that has opened.
func (c *conn) attach() error {
	c.carrier = <-c.opened
	return c.carrier.attach()
}

// close unblocks read, and waits for pion's goroutines.
func (c *conn) close() {
	_ = c.pc.GracefulClose()
	c.tending.Wait()
}

// abandon frees the sockets of a connection that cannot close. When a repeated
// COOKIE-ECHO is read just after a write has failed, pion/sctp (v1.12.3) takes it
// for a new handshake, and waits for ever to report it with the association locked.
// Nothing outside pion can undo that, so the goroutines at the lock are lost.
func (c *conn) abandon() { _ = c.ice.Stop() }
