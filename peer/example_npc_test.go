package peer_test

import (
	"fmt"
	"math"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim"
)

// Speed is how far a hunter goes in a tick.
var Speed = peer.NewComponent[float64]("speed")

// hunt moves the hunters that this peer holds. It knows nothing of handoffs.
func hunt(p *peer.Peer) {
	for e, speed := range Speed.Held(p) {
		at, _ := peer.Position.Get(p, e)
		prey, distance := nearestPlayer(p, at)
		if distance > 0 {
			part := min(speed*float64(p.Steps())/distance, 1)
			check(peer.Position.Set(p, e, peer.Vec{X: at.X + (prey.X-at.X)*part, Y: at.Y + (prey.Y-at.Y)*part}))
		}
	}
}

func nearestPlayer(p *peer.Peer, from peer.Vec) (nearest peer.Vec, distance float64) {
	distance = math.Inf(1)
	for e, at := range peer.Position.All(p) {
		if info, _ := p.Info(e); info.Focus && from.Distance(at) < distance {
			nearest, distance = at, from.Distance(at)
		}
	}
	return nearest, distance
}

// A wolf follows the nearest player, whose peer simulates it. So whoever it attacks sees it with no lag.
func Example_npcFollowsTheNearestPlayer() {
	sim := netsim.New(nil, "network: {latency: 30ms}")
	join := func(name string, x float64) (*netsim.Player, peer.Entity) {
		player := sim.Join(peer.Config{}, func(p *peer.Peer, events []peer.Event) {
			for _, e := range events {
				if e.Kind == peer.Acquired {
					fmt.Println(name, "now runs the wolf")
				}
			}
			hunt(p)
		})
		avatar, err := player.Peer().Spawn(peer.Focus, peer.At(x, 0))
		check(err)
		return player, avatar
	}
	ada, runner := join("Ada", 0)
	bo, _ := join("Bo", 100)
	wolf, err := ada.Peer().Spawn(peer.ByProximity, peer.At(30, 0), Speed.With(0.5))
	check(err)
	wait := func() {
		sim.Run(12 * time.Second)
		at, _ := peer.Position.Get(ada.Peer(), wolf)
		fmt.Printf("the wolf is at %.0f\n", at.X)
	}

	wait()
	check(peer.Position.Set(ada.Peer(), runner, peer.Vec{X: 250}))
	wait()
	bo.Crash()
	wait()
	// Output:
	// the wolf is at 0
	// Bo now runs the wolf
	// the wolf is at 100
	// Ada now runs the wolf
	// the wolf is at 250
}
