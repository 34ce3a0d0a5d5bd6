//go:build !js

package rtc

import (
	"bytes"
	"encoding/binary"
	"math"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pion/transport/v5/vnet"

	"github.com/dunlin/dunlin/internal/platform/rtc/natlab"
)

func TestOnlyTwoNativePeersUseATrack(t *testing.T) {
	const payload = 777
	const ipAndUDP = 28
	for name, c := range map[string]struct {
		offererIsBrowser, answererIsBrowser bool
		least, most                         int64 // bytes of headers
		overhead                            int
	}{
		"native peers":      {false, false, 50, 50, trackOverhead},
		"a browser offers":  {true, false, 93, 120, channelOverhead},
		"a browser answers": {false, true, 93, 120, channelOverhead},
	} {
		t.Run(name, func(t *testing.T) {
			world := natlab.New(t, 0)
			a := newEnd(t, Config{Net: world.Behind(natlab.None), ChannelOnly: c.offererIsBrowser}, true)
			b := newEnd(t, Config{Net: world.Behind(natlab.None), ChannelOnly: c.answererIsBrowser}, false)
			connect(t, a, b)
			if a.overhead != c.overhead || b.overhead != c.overhead {
				t.Errorf("the ends report overheads of %d and %d, want %d", a.overhead, b.overhead, c.overhead)
			}
			var size atomic.Int64
			world.Filter(func(chunk vnet.Chunk) bool {
				const dtlsHandshake = 22
				if data := chunk.UserData(); len(data) > payload && data[0] != dtlsHandshake {
					size.Store(int64(len(data)))
				}
				return true
			})
			for _, way := range [][2]*end{{a, b}, {b, a}} {
				sent := bytes.Repeat([]byte{9}, payload)
				way[0].Send(sent)
				if !bytes.Equal(next(t, way[1].packets), sent) {
					t.Error("the datagram changed on its way")
				}
				if headers := size.Load() + ipAndUDP - payload; headers < c.least || headers > c.most {
					t.Errorf("it had %d bytes of headers, want %d to %d", headers, c.least, c.most)
				}
			}
		})
	}
}

func TestATrackOutlastsItsSequenceNumbers(t *testing.T) {
	a, b := pair(t)
	connect(t, a, b)
	const window = 50 // few enough that no socket overflows
	for first := uint32(0); first < math.MaxUint16+2*window; first += window {
		for n := range uint32(window) {
			a.Send(binary.BigEndian.AppendUint32(nil, first+n))
		}
		for n := range uint32(window) {
			if got := binary.BigEndian.Uint32(next(t, b.packets)); got != first+n {
				t.Fatalf("got datagram %d, want %d", got, first+n)
			}
		}
	}
}

func TestNarrowKeepsOneLiveSection(t *testing.T) {
	lines := func(text string) string { return strings.ReplaceAll(text, "|", "\r\n") }
	const (
		audio   = "m=audio 9 UDP/TLS/RTP/SAVPF 96|a=mid:0|a=rtpmap:96 x-dunlin/8000|"
		refused = "m=audio 0 UDP/TLS/RTP/SAVPF 96|a=mid:0|a=rtpmap:96 x-dunlin/8000|"
		data    = "m=application 9 UDP/DTLS/SCTP webrtc-datachannel|a=mid:1|"
	)
	for _, c := range []struct {
		sdp, format, want string
		found             bool
	}{
		{"v=0|a=group:BUNDLE 0 1|" + audio + data, trackCodec, "v=0|a=group:BUNDLE 0|" + audio, true},
		{"v=0|a=group:BUNDLE 0 1|" + audio + data, channelFormat, "v=0|a=group:BUNDLE 1|" + data, true},
		{"v=0|" + refused + data, trackCodec, "v=0|" + refused + data, false},
		{"", channelFormat, "", false},
	} {
		if got, found := narrow(lines(c.sdp), c.format); got != lines(c.want) || found != c.found {
			t.Errorf("narrow(%q, %s) = %q, %t", c.sdp, c.format, got, found)
		}
	}
}
