// Package natlab builds small internets on pion's virtual network, for tests: machines
// behind NATs, and STUN and TURN servers. They open no real socket.
package natlab

import (
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/pion/logging"
	"github.com/pion/transport/v5/vnet"
	"github.com/pion/turn/v5"

	"github.com/dunlin/dunlin/signaling"
)

// NAT is what stands between a machine and the internet.
type NAT int

const (
	// None gives the machine a public address.
	None NAT = iota
	// Home shows every destination the same port, and lets in only replies.
	Home
	// Symmetric shows each destination a different port, and lets in only replies.
	Symmetric
)

// Internet is a network of public addresses, from 203.0.113.1 on. It ends with its test.
type Internet struct {
	t      testing.TB
	logs   logging.LoggerFactory
	router *vnet.Router
	sites  int
}

// New returns an internet that takes delay to cross.
func New(t testing.TB, delay time.Duration) *Internet {
	w := &Internet{t: t, logs: &logging.DefaultLoggerFactory{DefaultLogLevel: logging.LogLevelDisabled}}
	router, err := vnet.NewRouter(&vnet.RouterConfig{CIDR: "203.0.113.0/24", MinDelay: delay, LoggerFactory: w.logs})
	w.check(err)
	w.check(router.Start())
	t.Cleanup(func() { _ = router.Stop() })
	w.router = router
	return w
}

// Filter loses the packets for which keep returns false.
func (w *Internet) Filter(keep func(vnet.Chunk) bool) { w.router.AddChunkFilter(keep) }

// Behind adds a machine.
func (w *Internet) Behind(nat NAT) *vnet.Net {
	w.sites++
	if nat == None {
		return w.machine(w.router, w.newest())
	}
	kind := vnet.NATType{FilteringBehavior: vnet.EndpointAddrPortDependent, MappingLifeTime: 10 * time.Minute}
	if nat == Symmetric {
		kind.MappingBehavior = vnet.EndpointAddrPortDependent
	}
	lan, err := vnet.NewRouter(&vnet.RouterConfig{
		CIDR: fmt.Sprintf("192.168.%d.0/24", w.sites), StaticIPs: []string{w.newest()}, NATType: &kind, LoggerFactory: w.logs,
	})
	w.check(err)
	w.check(w.router.AddRouter(lan))
	w.check(lan.Start())
	return w.machine(lan, fmt.Sprintf("192.168.%d.2", w.sites))
}

// newest returns the public address of the last site to be added.
func (w *Internet) newest() string { return fmt.Sprintf("203.0.113.%d", w.sites) }

func (w *Internet) machine(router *vnet.Router, address string) *vnet.Net {
	machine, err := vnet.NewNet(&vnet.NetConfig{StaticIPs: []string{address}})
	w.check(err)
	w.check(router.AddNet(machine))
	return machine
}

// Relay is a STUN and TURN server. Its first URL is for STUN, and its second for TURN over UDP.
type Relay struct {
	signaling.ICEServer
	server *turn.Server
}

// Allocations returns how many relayed ports are in use.
func (r Relay) Allocations() int { return r.server.AllocationCount() }

// Relay adds a server on port 3478 of a new machine.
func (w *Internet) Relay() Relay {
	machine, host := w.Behind(None), w.newest()
	socket, err := machine.ListenPacket("udp4", host+":3478")
	w.check(err)
	ports := &turn.RelayAddressGeneratorStatic{RelayAddress: net.ParseIP(host), Address: host, Net: machine}
	server, err := turn.NewServer(turn.ServerConfig{
		Realm:             "natlab",
		AuthHandler:       turn.NewLongTermAuthHandler(host, w.logs.NewLogger("auth")),
		PacketConnConfigs: []turn.PacketConnConfig{{PacketConn: socket, RelayAddressGenerator: ports}},
		LoggerFactory:     w.logs,
	})
	w.check(err)
	w.t.Cleanup(func() { _ = server.Close() })
	r := Relay{server: server}
	r.URLs = []string{"stun:" + host + ":3478", "turn:" + host + ":3478"}
	r.Username, r.Credential, err = turn.GenerateLongTermCredentials(host, time.Hour)
	w.check(err)
	return r
}

func (w *Internet) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}
