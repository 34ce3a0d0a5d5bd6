//go:build !js

package rtc

import (
	"sync/atomic"

	"github.com/pion/rtp"
	"github.com/pion/webrtc/v4"
)

// trackCodec names the RTP payload format: one datagram to a packet.
const trackCodec = "x-dunlin"

// trackOverhead is what a track adds to each datagram: the IP, UDP and RTP
// headers, SRTP's tag, and a share of ICE's checks.
const trackOverhead = 56

// trackFormat passes for audio, which has the shortest description. Its clock is never read.
var trackFormat = webrtc.RTPCodecParameters{
	RTPCodecCapability: webrtc.RTPCodecCapability{MimeType: "audio/" + trackCodec, ClockRate: 8000},
	PayloadType:        96,
}

// track carries each datagram in one SRTP packet. Nothing is acknowledged, resent or
// queued, since the layer above does all that. The marker bit means "no more follow".
type track struct {
	out      *webrtc.TrackLocalStaticRTP
	in       *webrtc.TrackRemote
	sequence uint16      // the writer's alone
	ended    atomic.Bool // the other end has finished or closed
}

// addTrack adds a track each way to pc, and calls opened if they come to open.
func addTrack(pc *webrtc.PeerConnection, opened func(carrier)) error {
	out, err := webrtc.NewTrackLocalStaticRTP(trackFormat.RTPCodecCapability, "t", "s")
	if err != nil {
		return err
	}
	pc.OnTrack(func(in *webrtc.TrackRemote, _ *webrtc.RTPReceiver) { opened(&track{out: out, in: in}) })
	_, err = pc.AddTrack(out)
	return err
}

func (t *track) attach() error { return nil }

func (t *track) read(buffer []byte) (int, error) {
	var packet rtp.Packet
	n, _, err := t.in.Read(buffer)
	if err == nil {
		err = packet.Unmarshal(buffer[:n])
	}
	if err == nil && packet.Marker {
		err = errFailed
	}
	if err != nil {
		t.ended.Store(true)
		return 0, err
	}
	return copy(buffer, packet.Payload), nil
}

func (t *track) write(packet []byte) error { return t.send(packet, false) }

func (t *track) send(payload []byte, last bool) error {
	t.sequence++
	header := rtp.Header{Version: 2, Marker: last, SequenceNumber: t.sequence}
	return t.out.WriteRTP(&rtp.Packet{Header: header, Payload: payload})
}

func (t *track) overhead() int { return trackOverhead }

func (t *track) buffered() int { return 0 }

// finish asks the other end to close, which it does once it has read what came before.
// If this end closed first, pion would throw away the datagrams still unread there.
func (t *track) finish() { _ = t.send(nil, true) }

func (t *track) finished() bool { return t.ended.Load() }
