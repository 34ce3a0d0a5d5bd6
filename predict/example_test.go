package predict_test

import (
	"fmt"
	"log"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/predict"
)

// The loop is the same online: use peer.Join in place of peer.Offline.
func ExampleLoop() {
	p, err := peer.Offline(peer.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer p.Close()
	avatar, _ := p.Spawn(peer.At(0, 0))

	position := predict.RolledBack(peer.Position, predict.Within(0.01))
	keys := []float64{1, 1, 0.5}
	loop, _ := predict.NewLoop(p, predict.Config[float64]{
		Components: []predict.AnyComponent{position},
		Step: func(w *predict.World, commands []predict.Command[float64]) {
			for _, c := range commands {
				at, _ := position.Get(w, c.Entity)
				at.X += min(max(c.Value, -1), 1)
				position.Set(w, c.Entity, at)
			}
		},
		Input: func(_ *predict.World, send func(peer.Entity, float64)) {
			if len(keys) > 0 {
				send(avatar, keys[0])
				keys = keys[1:]
			}
		},
	})

	for len(keys) > 0 {
		_ = loop.Update(p.Update())
		time.Sleep(time.Second / 60)
	}
	fmt.Println(peer.Position.Get(p, avatar))
	// Output: {2.5 0 0} true
}

// A rollback by hand, for a game with a loop of its own.
func ExampleWorld_Rewind() {
	const cart peer.Entity = 1
	distance := predict.RolledBack(peer.NewComponent[int]("distance"), nil)
	w := predict.NewWorld(64, distance)
	w.Insert(cart)
	simulateTo := func(tick peer.Tick) {
		for w.Tick() < tick {
			w.Advance()
			d, _ := distance.Get(w, cart)
			distance.Set(w, cart, d+10)
		}
	}
	simulateTo(8)
	fmt.Println(distance.Get(w, cart))

	// The holder says that it had gone only 25 by the end of tick 3.
	if predicted, _ := distance.At(w, cart, 3); predicted != 25 && w.Rewind(3) {
		distance.Set(w, cart, 25)
		simulateTo(8)
	}
	fmt.Println(distance.Get(w, cart))
	// Output:
	// 80 true
	// 75 true
}

func ExampleWorld_Spawn() {
	sprite := predict.NeverCopied[string]("sprite")
	w := predict.NewWorld(64, sprite)
	w.Advance()
	cause := predict.Cause{Tick: 1, Author: 7, Entity: peer.MakeEntity(0, 1)}
	arrow := w.Spawn(cause)
	sprite.Set(w, arrow, "arrow.png")
	fmt.Println(arrow.Domain())

	actual := peer.MakeEntity(peer.AuthorityDomain, 2)
	w.Confirm(predict.Key{Cause: cause}, actual)
	fmt.Println(sprite.Get(w, actual))
	// Output:
	// 2046
	// arrow.png true
}

func ExampleBuffer() {
	buffer := predict.NewBuffer[string](64)
	buffer.Close(100)
	for _, tick := range []peer.Tick{103, 103, 99, 80} {
		fmt.Println(buffer.Add(predict.Command[string]{Cause: predict.Cause{Tick: tick, Author: 7, Entity: 1}, Value: "jump"}))
	}
	// Output:
	// 103 true
	// 0 false
	// 101 true
	// 0 false
}

func ExampleTrack() {
	track := predict.NewTrack(predict.Style[float64]{Lerp: predict.Lerp[float64]})
	// The value grows by one each millisecond. It is sent every 50 ms, and takes 30 ms to come.
	var at time.Duration
	for ; at <= 10*time.Second; at += 50 * time.Millisecond {
		track.Add(at+30*time.Millisecond, at, float64(at.Milliseconds()))
	}
	drawn, _ := track.At(at)
	fmt.Printf("at %v it shows %.0f, %v behind\n", at, drawn, track.Delay().Round(time.Millisecond))
	// Output: at 10.05s it shows 9970, 80ms behind
}
