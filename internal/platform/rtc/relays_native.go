//go:build !js

package rtc

import (
	"context"
	"errors"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pion/transport/v5"
	"github.com/pion/webrtc/v4"

	"github.com/dunlin/dunlin/signaling"
)

const (
	// udpHeadStart is how long TURN over UDP has to succeed before TCP and TLS are tried too.
	udpHeadStart = 500 * time.Millisecond
	// relayGrace is how long a link keeps its spare allocations once it has a
	// path. A browser may change its mind about the path in that time.
	relayGrace = 2 * time.Second
)

var errRelayNotNeeded = errors.New("the link does not need this relay")

// relays is the network as one link sees it, and keeps that link's TURN allocations few.
//
// pion allocates on every TURN URL at once, and holds all of them until the link closes. Each
// takes a port of the relay's, and stalls ICE for a round trip for each of the other end's
// addresses. pion has no setting for that, but it calls ListenPacket and DialTCP only for TURN.
type relays struct {
	Net
	servers []signaling.ICEServer

	streamsFrom time.Time       // when TCP and TLS may be dialled
	dialling    context.Context // ends when they are not needed
	stopDials   context.CancelFunc
	chosen      chan struct{} // holds a token when the path has changed

	mu      sync.Mutex
	path    *webrtc.ICECandidate // this end of the pair that ICE has selected
	sockets []*turnSocket
	streams []net.Conn
}

func newRelays(life context.Context, network Net, servers []signaling.ICEServer) *relays {
	r := &relays{Net: network, servers: servers, streamsFrom: time.Now(), chosen: make(chan struct{}, 1)}
	r.dialling, r.stopDials = context.WithCancel(life)
	for _, server := range servers {
		if slices.ContainsFunc(server.URLs, isTURNOverUDP) {
			r.streamsFrom = time.Now().Add(udpHeadStart)
		}
	}
	return r
}

func isTURNOverUDP(url string) bool {
	return strings.HasPrefix(url, "turn:") && !strings.HasSuffix(url, "?transport=tcp")
}

// ListenPacket opens the socket for an allocation over UDP.
func (r *relays) ListenPacket(network, address string) (net.PacketConn, error) {
	raw, err := r.Net.ListenPacket(network, address)
	if err != nil {
		return nil, err
	}
	socket := newTURNSocket(raw, r.servers, r.stopDials)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sockets = append(r.sockets, socket)
	return socket, nil
}

// DialTCP connects for an allocation over TCP or TLS, unless UDP gets one first.
func (r *relays) DialTCP(network string, _, server *net.TCPAddr) (transport.TCPConn, error) {
	select {
	case <-time.After(time.Until(r.streamsFrom)):
	case <-r.dialling.Done():
		return nil, errRelayNotNeeded
	}
	// A firewall may swallow the dial, and pion cannot close while it is under way.
	dialer := r.CreateDialer(&net.Dialer{Cancel: r.dialling.Done()}) //nolint:staticcheck // pion's Dialer has no DialContext
	raw, err := dialer.Dial(network, server.String())
	if err != nil {
		return nil, err
	}
	stream, ok := raw.(transport.TCPConn)
	if !ok {
		return nil, errors.Join(transport.ErrNotSupported, raw.Close())
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.streams = append(r.streams, stream)
	return stream, nil
}

// choose records the pair of addresses that ICE has selected.
func (r *relays) choose(pair *webrtc.ICECandidatePair) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.path = pair.Local
	offer(r.chosen, struct{}{})
}

// tend waits for the link's path to settle, and gives back the allocations that it does not use.
func (r *relays) tend(life context.Context) {
	var settled <-chan time.Time
	for {
		select {
		case <-r.chosen:
			r.stopDials()
			settled = time.After(relayGrace)
		case <-settled:
			r.release(life)
			return
		case <-life.Done():
			return
		}
	}
}

func (r *relays) release(life context.Context) {
	r.mu.Lock()
	path, sockets, streams := r.path, r.sockets, r.streams
	r.mu.Unlock()

	onStream := path.Typ == webrtc.ICECandidateTypeRelay
	address := net.JoinHostPort(path.Address, strconv.Itoa(int(path.Port)))
	var returning sync.WaitGroup
	for _, socket := range sockets {
		if socket.relaysFrom(address) {
			onStream = false
		} else {
			returning.Go(func() { socket.giveBack(life) })
		}
	}
	// An allocation ends with its stream. TLS hides which stream has which, so they go or stay together.
	if !onStream {
		for _, stream := range streams {
			_ = stream.Close()
		}
	}
	returning.Wait()
}
