// Package vnet is the simulator's stand-in for the outside world: processes
// with skewed clocks, a matchbox signal server, and WebRTC links, all in
// virtual time. A [Host] is a [driver.Driver], so it runs the state machine
// that ships. Everything happens on the goroutine that runs the loop.
package vnet

import (
	"crypto/ed25519"
	"encoding/binary"
	"math/rand/v2"

	"github.com/cespare/xxhash/v2"

	"github.com/dunlin/dunlin/test/netsim/internal/loop"
	"github.com/dunlin/dunlin/test/netsim/internal/netmodel"
)

// rememberedSignatures bounds each of the two generations of checked signatures.
const rememberedSignatures = 1 << 15

// Network joins hosts to each other and to the signal server.
type Network struct {
	loop   *loop.Loop
	model  *netmodel.Model
	rand   *rand.Rand
	server server

	ends    map[uint64]*end // by the session number in their SDP
	session uint64
	spare   []*datagram
	trace   *xxhash.Digest

	checked, checkedBefore map[signed]bool
}

// New returns a network with its signal server up.
func New(l *loop.Loop, m *netmodel.Model, seed uint64) *Network {
	return &Network{
		loop:    l,
		model:   m,
		rand:    rand.New(rand.NewPCG(seed, 0x766e6574)),
		server:  server{rooms: map[string][]*socket{}, sockets: map[string]*socket{}},
		ends:    map[uint64]*end{},
		trace:   xxhash.New(),
		checked: map[signed]bool{},
	}
}

// TraceHash is a hash of every packet and signal sent so far, with its time.
func (n *Network) TraceHash() uint64 { return n.trace.Sum64() }

func (n *Network) record(from, to int, data []byte) {
	var line [24]byte
	binary.LittleEndian.PutUint64(line[0:], uint64(n.loop.Now()))
	binary.LittleEndian.PutUint32(line[8:], uint32(from))
	binary.LittleEndian.PutUint32(line[12:], uint32(to))
	binary.LittleEndian.PutUint64(line[16:], xxhash.Sum64(data))
	_, _ = n.trace.Write(line[:]) // a hash takes any write
}

type signed struct {
	key       [ed25519.PublicKeySize]byte
	signature [ed25519.SignatureSize]byte
	message   uint64
}

// verify checks each signature once for all hosts.
func (n *Network) verify(key ed25519.PublicKey, message, signature []byte) bool {
	if len(key) != ed25519.PublicKeySize || len(signature) != ed25519.SignatureSize {
		return false
	}
	s := signed{[ed25519.PublicKeySize]byte(key), [ed25519.SignatureSize]byte(signature), xxhash.Sum64(message)}
	if valid, ok := n.checked[s]; ok {
		return valid
	}
	valid, ok := n.checkedBefore[s]
	if !ok {
		valid = ed25519.Verify(key, message, signature)
	}
	if len(n.checked) == rememberedSignatures {
		n.checkedBefore, n.checked = n.checked, map[signed]bool{}
	}
	n.checked[s] = valid
	return valid
}
