//go:build !js

package rtc

import (
	"context"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/pion/stun/v4"

	"github.com/dunlin/dunlin/signaling"
)

const (
	// A request to end an allocation is sent up to refreshTries times, refreshRetry apart.
	// If all are lost, the allocation expires by itself.
	refreshTries = 4
	refreshRetry = 500 * time.Millisecond
)

var (
	allocateRequest = stun.NewType(stun.MethodAllocate, stun.ClassRequest)
	allocateSuccess = stun.NewType(stun.MethodAllocate, stun.ClassSuccessResponse)
	refreshRequest  = stun.NewType(stun.MethodRefresh, stun.ClassRequest)
)

// turnSocket is the UDP socket of one of pion's TURN clients. It reads the
// allocation's exchange as it passes, so that it can end the allocation without pion.
type turnSocket struct {
	net.PacketConn
	servers   []signaling.ICEServer
	allocated func()        // called when the server grants the allocation
	answered  chan struct{} // holds a token once the server has answered farewell

	mu       sync.Mutex
	server   net.Addr
	farewell *stun.Message // the request that ends the allocation; nil until pion has asked for one
	relayed  string        // the allocation's host:port
}

func newTURNSocket(raw net.PacketConn, servers []signaling.ICEServer, allocated func()) *turnSocket {
	return &turnSocket{PacketConn: raw, servers: servers, allocated: allocated, answered: make(chan struct{}, 1)}
}

func (s *turnSocket) WriteTo(packet []byte, to net.Addr) (int, error) {
	if m := decodeSTUN(packet); m != nil && m.Type == allocateRequest {
		farewell := farewellTo(m, s.servers)
		s.mu.Lock()
		s.server, s.farewell = to, farewell
		s.mu.Unlock()
	}
	return s.PacketConn.WriteTo(packet, to)
}

func (s *turnSocket) ReadFrom(buffer []byte) (int, net.Addr, error) {
	n, from, err := s.PacketConn.ReadFrom(buffer)
	if err != nil {
		return n, from, err
	}
	if m := decodeSTUN(buffer[:n]); m != nil {
		s.heard(m)
	}
	return n, from, nil
}

func (s *turnSocket) heard(m *stun.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var relayed stun.XORMappedAddress
	switch {
	case s.farewell != nil && m.TransactionID == s.farewell.TransactionID:
		offer(s.answered, struct{}{})
	case m.Type == allocateSuccess && s.relayed == "" && relayed.GetFromAs(m, stun.AttrXORRelayedAddress) == nil:
		s.relayed = relayed.String()
		s.allocated()
	}
}

// relaysFrom reports whether the allocation is at this host:port.
func (s *turnSocket) relaysFrom(address string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.relayed == address
}

// giveBack ends the allocation, and closes the socket so that pion cannot renew it.
func (s *turnSocket) giveBack(life context.Context) {
	defer func() { _ = s.PacketConn.Close() }()
	for range refreshTries {
		if !s.sayFarewell() {
			return
		}
		select {
		case <-time.After(refreshRetry):
		case <-s.answered:
			return
		case <-life.Done():
			return
		}
	}
}

// Close ends the allocation too. pion does so only if it has heard that it was granted,
// and a handshake that is dropped before then would hold a port for ten minutes.
func (s *turnSocket) Close() error {
	s.sayFarewell()
	return s.PacketConn.Close()
}

// sayFarewell asks the server to end the allocation, and reports false if none was asked for.
func (s *turnSocket) sayFarewell() bool {
	s.mu.Lock()
	server, farewell := s.server, s.farewell
	s.mu.Unlock()
	if farewell == nil {
		return false
	}
	_, _ = s.PacketConn.WriteTo(farewell.Raw, server)
	return true
}

// farewellTo returns a Refresh with a lifetime of zero (RFC 8656, section 8), signed as
// allocate was. It returns nil for a client's first request, which is not signed.
func farewellTo(allocate *stun.Message, servers []signaling.ICEServer) *stun.Message {
	var (
		user  stun.Username
		realm stun.Realm
		nonce stun.Nonce
	)
	if allocate.Parse(&user, &realm, &nonce) != nil {
		return nil
	}
	for _, server := range servers {
		key := stun.NewLongTermIntegrity(user.String(), realm.String(), server.Credential)
		if key.Check(allocate) != nil {
			continue
		}
		noLifetime := stun.RawAttribute{Type: stun.AttrLifetime, Value: make([]byte, 4)}
		if m, err := stun.Build(stun.TransactionID, refreshRequest, noLifetime, user, realm, nonce, key, stun.Fingerprint); err == nil {
			return m
		}
	}
	return nil
}

// decodeSTUN returns a copy of the STUN message in packet, or nil. A link's own datagrams pass in TURN channels, which are not STUN.
func decodeSTUN(packet []byte) *stun.Message {
	if !stun.IsMessage(packet) {
		return nil
	}
	m := &stun.Message{Raw: slices.Clone(packet)}
	if m.Decode() != nil {
		return nil
	}
	return m
}
