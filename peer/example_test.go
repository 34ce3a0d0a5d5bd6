package peer_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim"
)

// The examples with several players run in netsim, which calls Update and then each player's frame.

var (
	Health  = peer.NewComponent[int]("health")                     // reliable: for what changes now and then
	Heading = peer.NewComponent[float32]("heading", peer.Streamed) // for what changes every frame
)

func check(errs ...error) {
	if err := errors.Join(errs...); err != nil {
		log.Fatal(err)
	}
}

// This one needs a signal server: go run ./cmd/signal.
func ExampleJoin() {
	p, err := peer.Join(context.Background(), "ws://localhost:3536/meadow", peer.Config{Name: "Ada"})
	check(err)
	defer p.Close()
	_, err = p.Spawn(peer.At(40, 0), Health.With(100), Heading.With(0), peer.ByProximity)
	check(err)

	for range time.Tick(time.Second / 60) {
		for _, event := range p.Update() { // The world changes here, and nowhere else.
			fmt.Println(event.Kind, event.Entity)
		}
		if p.State() == peer.Closed {
			return
		}
		for e, h := range Heading.Held(p) { // only what this peer simulates
			check(Heading.Set(p, e, h+0.1))
		}
	}
}

func ExampleOffline() {
	p, err := peer.Offline(peer.Config{})
	check(err)
	defer p.Close()

	wolf, err := p.Spawn(peer.Kind("wolf"), peer.At(40, 0), Health.With(100))
	check(err, Health.Set(p, wolf, 70))
	for e, health := range Health.All(p) {
		info, _ := p.Info(e)
		at, _ := peer.Position.Get(p, e)
		fmt.Println(info.Kind, "at", at, "has", health)
	}
	// Output: wolf at {40 0 0} has 70
}

func ExamplePeer_Update() {
	sim := netsim.New(nil, "")
	sim.Join(peer.Config{}, func(p *peer.Peer, events []peer.Event) {
		for _, e := range events {
			switch e.Kind {
			case peer.Joined:
				member, _ := p.Member(e.Domain)
				fmt.Println(member.Name, "is here")
			case peer.Spawned:
				info, _ := p.Info(e.Entity)
				fmt.Println("build a", info.Kind, "with", e.Components)
			case peer.Despawned, peer.Left:
				fmt.Println(e.Kind)
			default:
			}
		}
	})
	bo := sim.Join(peer.Config{Name: "Bo"}, nil)
	_, err := bo.Peer().Spawn(peer.Kind("knight"), Health.With(100))
	check(err)
	sim.Run(time.Second)
	bo.Leave()
	sim.Run(time.Second)
	// Output:
	// Bo is here
	// build a knight with [health]
	// despawned
	// left
}

func ExampleComponent_Changes() {
	sim := netsim.New(nil, "")
	first := sim.Join(peer.Config{}, nil).Peer()
	wolf, err := first.Spawn(Health.With(100))
	check(err)

	sim.Join(peer.Config{}, func(late *peer.Peer, _ []peer.Event) {
		for _, health := range Health.Changes(late) {
			fmt.Println("draw a health bar of", health)
		}
	})
	check(Health.Set(first, wolf, 70))
	sim.Run(time.Second)
	// Output:
	// draw a health bar of 100
	// draw a health bar of 70
}

func ExamplePeer_Atomically() {
	p, err := peer.Offline(peer.Config{})
	check(err)
	defer p.Close()
	hero, errHero := p.Spawn(Health.With(10))
	potion, errPotion := p.Spawn()
	check(errHero, errPotion)

	for range 2 {
		err := p.Atomically(func() error {
			health, _ := Health.Get(p, hero)
			return errors.Join(Health.Set(p, hero, health+50), p.Despawn(potion))
		})
		health, _ := Health.Get(p, hero)
		fmt.Printf("health %d, potion missing: %t\n", health, errors.Is(err, peer.ErrNoEntity))
	}
	// Output:
	// health 60, potion missing: false
	// health 60, potion missing: true
}

func ExampleMethod() {
	hit := peer.NewMethod[int, int]("hit")
	frame := func(p *peer.Peer, _ []peer.Event) { // Every peer runs this, since any may hold the wolf.
		hit.Handle(p, func(m *peer.Message, damage int) (left int, err error) {
			health, _ := Health.Get(p, m.Entity)
			if damage > 50 {
				return 0, errors.New("no sword is that sharp")
			}
			return health - damage, Health.Set(p, m.Entity, health-damage)
		})
	}
	sim := netsim.New(nil, "")
	wolf, err := sim.Join(peer.Config{}, frame).Peer().Spawn(peer.ByProximity, Health.With(100))
	check(err)
	hunter := sim.Join(peer.Config{}, frame).Peer()

	for _, damage := range []int{30, 999} {
		reply := hit.Send(hunter, wolf, damage)
		sim.Until(time.Second, reply.Done)
		fmt.Println(reply.Value(), reply.Err())
	}
	// Output:
	// 70 <nil>
	// 0 denied: no sword is that sharp
}

func ExampleChannel() {
	chat := peer.NewChannel[string]("chat")
	sim := netsim.New(nil, "")
	ada := sim.Join(peer.Config{Name: "Ada"}, nil).Peer()
	sim.Join(peer.Config{}, func(p *peer.Peer, _ []peer.Event) {
		for from, text := range chat.Receive(p) {
			member, _ := p.Member(from)
			fmt.Printf("%s: %s\n", member.Name, text)
		}
	})

	check(chat.At(ada.Tick()+120).Broadcast(ada, "Go!"), chat.Broadcast(ada, "We start in two seconds."))
	sim.Run(3 * time.Second)
	// Output:
	// Ada: We start in two seconds.
	// Ada: Go!
}

func ExampleLoad() {
	p, err := peer.Offline(peer.Config{})
	check(err)
	wolf, err := p.Spawn(peer.ByProximity, Health.With(70))
	var file bytes.Buffer
	check(err, p.Save(&file), p.Close())

	p, err = peer.Load(&file, peer.Config{}) // p.Open(url) would now let others in.
	check(err)
	defer p.Close()
	health, _ := Health.Get(p, wolf)
	fmt.Println(health, p.Holds(wolf), p.State())
	// Output: 70 true offline
}
