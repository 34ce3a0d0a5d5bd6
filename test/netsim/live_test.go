//go:build !js

package netsim_test

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/dunlin/dunlin/test/netsim"
)

func TestLivePeersAgreeAndLeaveNothingRunning(t *testing.T) {
	for name, text := range map[string]string{
		"loopback": `
peers: 4
duration: 6s
network: {latency: 5ms..20ms, loss: 2%}
clocks: {offset: 10s}
world: {size: 100, npcs: 5}
events: [{at: 3s, crash: [2]}, {at: 3500ms, signal: down}, {at: 4s, signal: up}]`,
		"strict NATs": `
peers: 3
duration: 4s
access: [{peers: [1, 2], nat: strict}]
world: {size: 100, npcs: 5}
expect: {mesh.links: 2}`,
	} {
		t.Run(name, func(t *testing.T) {
			defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
			mustPass(t, run(t, parse(t, text), netsim.Options{Live: true}))
		})
	}
}
