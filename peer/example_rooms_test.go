package peer_test

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim"
)

// walker is a player who goes from room to room.
type walker struct {
	peer   *peer.Peer
	avatar peer.Entity
	// sprites has the kind of each entity in view, but for the avatar.
	sprites map[peer.Entity]string
}

func (w *walker) walk(room string) { check(w.peer.Travel(w.avatar, room, peer.Vec{})) }

func (w *walker) frame(p *peer.Peer, events []peer.Event) {
	for _, e := range events {
		switch e.Kind {
		case peer.Opened: // Only one peer is told this, even if two walk in at once.
			if e.Scope == "cave" {
				bat, err := p.Spawn(peer.Kind("bat"), peer.ByProximity, peer.In("cave"))
				check(err)
				w.sprites[bat] = "bat" // A peer gets no event for its own spawn.
			}
		case peer.Spawned, peer.Appeared:
			if info, ok := p.Info(e.Entity); ok && info.Kind != peer.ScopeKind {
				w.sprites[e.Entity] = info.Kind
			}
		case peer.Despawned, peer.Vanished:
			delete(w.sprites, e.Entity)
		default:
		}
	}
}

func (w *walker) String() string {
	var runs []string
	for e, kind := range w.sprites {
		if w.peer.Holds(e) {
			runs = append(runs, kind)
		}
	}
	return fmt.Sprint("sees ", slices.Sorted(maps.Values(w.sprites)), " and runs ", runs)
}

// Each room is a scope. Its creatures stay with someone who is in it, and leaving it despawns nothing.
func Example_walkingBetweenRooms() {
	sim := netsim.New(nil, "network: {latency: 30ms}")
	join := func(name string) *walker {
		w := &walker{sprites: map[peer.Entity]string{}}
		w.peer = sim.Join(peer.Config{}, w.frame).Peer()
		var err error
		w.avatar, err = w.peer.Spawn(peer.Kind(name), peer.In("hall"))
		check(err, w.peer.Enter("hall"))
		return w
	}
	ada, bo := join("Ada"), join("Bo")
	look := func() {
		sim.Run(time.Second)
		fmt.Printf("Ada %v; Bo %v\n", ada, bo)
	}

	look()
	ada.walk("cave")
	look()
	bo.walk("cave")
	look()
	ada.walk("hall")
	look()
	// Output:
	// Ada sees [Bo] and runs []; Bo sees [Ada] and runs []
	// Ada sees [bat] and runs [bat]; Bo sees [] and runs []
	// Ada sees [Bo bat] and runs [bat]; Bo sees [Ada bat] and runs []
	// Ada sees [] and runs []; Bo sees [bat] and runs [bat]
}
