package netsim_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim"
)

func TestAPeerStartsFromASaveAndOthersJoinItsWorld(t *testing.T) {
	depth := peer.NewComponent[int]("depth")
	evening := netsim.New(t, "network: lan")
	digger := evening.Join(peer.Config{}, nil)
	well, err := digger.Peer().Spawn(peer.ByRequest, depth.With(12))
	if err != nil {
		t.Fatal(err)
	}
	evening.Run(time.Second)
	var save bytes.Buffer
	if err := digger.Peer().Save(&save); err != nil {
		t.Fatal(err)
	}

	morning := netsim.New(t, "network: wifi")
	morning.Load(save.Bytes(), peer.Config{}, nil)
	digger.RestartFrom(save.Bytes())
	for name, sim := range map[string]*netsim.Sim{"Load": morning, "RestartFrom": evening} {
		sim.Run(time.Second)
		guest := sim.Join(peer.Config{}, nil)
		sim.Settle()
		if got, _ := depth.Get(guest.Peer(), well); got != 12 {
			t.Errorf("after %s a guest finds the well %d deep, want 12", name, got)
		}
	}
}
