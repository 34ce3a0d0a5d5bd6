package vnet

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/dunlin/dunlin/mesh"
)

const (
	// describeTime is how long a WebRTC stack takes to write a description.
	describeTime = 2 * time.Millisecond
	// flights is how many one-way trips ICE, DTLS and SCTP take between them,
	// and flightSize the mean bytes of one.
	flights    = 8
	flightSize = 500
	// flightRetry is the wait before a flight that was lost goes again.
	flightRetry = 200 * time.Millisecond
	// iceTimeout is when a browser gives up on a handshake. The mesh always does so sooner.
	iceTimeout = 30 * time.Second
)

// The shape and size of what pion writes for one data channel. The session
// number is how the other end finds this one.
const (
	sdpOrigin = "v=0\r\no=- %d "
	sdpFormat = sdpOrigin + "1766660000 IN IP4 0.0.0.0\r\ns=-\r\nt=0 0\r\na=msid-semantic:WMS *\r\n" +
		"a=fingerprint:sha-256 % X\r\na=extmap-allow-mixed\r\na=group:BUNDLE 0\r\n" +
		"m=application 9 UDP/DTLS/SCTP webrtc-datachannel\r\nc=IN IP4 0.0.0.0\r\na=setup:actpass\r\na=mid:0\r\n" +
		"a=sendrecv\r\na=sctp-port:5000\r\na=max-message-size:1073741823\r\na=ice-ufrag:%x\r\na=ice-pwd:%x\r\n"
	candidateFormat = `{"candidate":"candidate:%d 1 udp 2130706431 10.0.%d.%d %d typ %s","sdpMid":"0","sdpMLineIndex":0,"usernameFragment":null}`
)

// Offer implements [mesh.Network].
func (h *Host) Offer(link mesh.LinkID) {
	e := h.newEnd(link)
	e.offers = true
	e.describe(mesh.Offer)
}

// Answer implements [mesh.Network].
func (h *Host) Answer(link mesh.LinkID) { h.newEnd(link) }

func (h *Host) newEnd(link mesh.LinkID) *end {
	h.net.session++
	e := &end{host: h, link: link, session: h.net.session, address: h.address}
	h.ends[link], h.net.ends[e.session] = e, e
	h.net.loop.After(iceTimeout, func() {
		if !e.open {
			e.fail()
		}
	})
	return e
}

// Apply implements [mesh.Network].
func (h *Host) Apply(link mesh.LinkID, signal mesh.Signal) {
	e := h.ends[link]
	if e == nil {
		return
	}
	if signal.Kind == mesh.Candidate {
		e.hasCandidate = true
		e.connect()
		return
	}
	if e.described {
		return
	}
	var session uint64
	if _, err := fmt.Sscanf(signal.Text, sdpOrigin, &session); err != nil || e.offers != (signal.Kind == mesh.Answer) {
		h.net.loop.After(0, e.fail)
		return
	}
	e.described, e.other = true, h.net.ends[session] // nil if that end has closed since
	if !e.offers {
		e.describe(mesh.Answer)
	}
	e.connect()
}

func (e *end) describe(kind mesh.SignalKind) {
	h := e.host
	sum := e.fingerprint()
	signals := []mesh.Signal{{Kind: kind, Text: fmt.Sprintf(sdpFormat, e.session, sum, sum[:8], sum[8:24])}}
	for _, kind := range []string{"host", "srflx raddr 0.0.0.0 rport 50000"} {
		text := fmt.Sprintf(candidateFormat, 1e9+e.session, h.site>>8, h.site&0xff, 50000+e.session%10000, kind)
		signals = append(signals, mesh.Signal{Kind: mesh.Candidate, Text: text})
	}
	h.net.loop.After(describeTime, func() {
		for _, signal := range signals {
			e.input(func(now time.Duration) { h.machine.LinkSignal(now, e.link, signal) })
		}
	})
}

func (e *end) fingerprint() [sha256.Size]byte { return sha256.Sum256(fmt.Append(nil, e.session)) }

// connect starts the flights once each end has the other's description. One
// candidate is enough: ICE learns the other address from the first check.
func (e *end) connect() {
	other := e.other
	if other == nil || other.other != e || e.connecting || !e.hasCandidate && !other.hasCandidate {
		return
	}
	e.connecting, other.connecting = true, true
	e.carrier = e.host.net.carrier(e.host, other.host)
	other.carrier = e.carrier
	e.fly(flights)
}

// fly sends the next flight from this end. The last two each open the end that they reach.
func (e *end) fly(left int) {
	n, to := e.host.net, e.other
	if e.closed || to.closed || to.open {
		return
	}
	retry := func() { n.loop.After(flightRetry, func() { e.fly(left) }) }
	if !e.host.running() {
		retry()
		return
	}
	fate := e.transmit(flightSize)
	if fate.Copies == 0 {
		retry()
		return
	}
	n.loop.After(fate.At[0]-n.loop.Now(), func() {
		if !to.host.running() {
			retry()
			return
		}
		if left <= 2 {
			to.opened()
		}
		if left > 1 {
			to.fly(left - 1)
		}
	})
}

func (e *end) opened() {
	if e.open || e.closed {
		return
	}
	e.open = true
	first, second := e.fingerprint(), e.other.fingerprint()
	if !e.offers {
		first, second = second, first
	}
	binding := sha256.Sum256(append(first[:], second[:]...))
	e.input(func(now time.Duration) { e.host.machine.LinkOpened(now, e.link, binding[:], e.carrier.overhead) })
}
