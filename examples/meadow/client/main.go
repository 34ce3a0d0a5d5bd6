//go:build js

// Command client is the meadow in a browser. It joins the room and runs the
// game; the page reads the keys and draws.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"syscall/js"

	"github.com/dunlin/dunlin/examples/meadow/game"
	"github.com/dunlin/dunlin/peer"
)

func main() {
	page := js.Global().Get("meadow")
	page.Call("fail", play(page).Error())
}

// play returns why the game ended.
func play(page js.Value) error {
	config := game.Config(cmp.Or(game.MendName(page.Get("name").String()), page.Get("guest").String()))
	config.Loopback = page.Get("loopback").Bool()
	p, err := peer.Join(context.Background(), page.Get("room").String(), config)
	if err != nil {
		return err
	}
	defer p.Close()
	g, err := game.Start(p)
	if err != nil {
		return err
	}

	// The page calls this for each animation frame. A hidden tab gets none, so its
	// sheep go to those who are still playing.
	ended := make(chan error, 1)
	page.Call("play", js.FuncOf(func(_ js.Value, args []js.Value) any {
		g.Frame(game.Input{X: args[0].Float(), Y: args[1].Float(), Use: args[2].Bool()})
		if p.State() == peer.Closed {
			ended <- cmp.Or(p.Err(), peer.ErrClosed)
			return nil
		}
		scene, _ := json.Marshal(g.Scene()) // its numbers are all finite
		return string(scene)
	}))
	return <-ended
}
