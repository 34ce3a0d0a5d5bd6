// Arena is a small shooter for the terminal, with a car and two rooms, peer to peer
// or under an authority. rules.go is the game, game.go joins it to a peer and aims
// its shots, and rooms.go spawns its entities and takes them through the door.
package main

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/dunlin/dunlin/internal/front/cli"
	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/signaling/server"
)

type arena struct {
	URL       string        `arg:"" optional:"" help:"A room to play in. Without one, the game runs a signal server on loopback."`
	Authority bool          `help:"Also run an authority, which holds every entity. Otherwise each player holds its own."`
	Bots      uint          `default:"3" help:"How many bots to add."`
	Duration  time.Duration `help:"Stop after this long. With no terminal, a bot plays for you, for 5s by default."`
	Loopback  bool          `help:"Connect over loopback only. It is implied when there is no URL."`
}

func main() {
	cli.Program{
		Name:        "arena",
		Description: "Walk, drive and shoot, with prediction and lag compensation. The stairs (%) lead to another room.",
		Examples: `
arena                                       peer to peer, with three bots
arena --authority                           the same game under an authority
arena ws://localhost:3536/arena --bots 0    join others through a signal server`,
		Grammar: &arena{},
	}.Main()
}

func (a *arena) Run(ctx context.Context, std cli.Streams) (err error) {
	if a.URL == "" {
		signal := server.New(server.Config{})
		listener := httptest.NewServer(signal)
		defer listener.Close()
		defer signal.Close()
		a.URL, a.Loopback = "ws://"+listener.Listener.Addr().String()+"/arena", true
	}

	var games []*game
	defer func() {
		for i := len(games) - 1; i >= 0; i-- {
			err = errors.Join(err, games[i].peer.Close())
		}
	}()
	first := 0
	if a.Authority {
		first = -1
	}
	for i := first; i <= int(a.Bots); i++ {
		config, control := peer.Config{Loopback: a.Loopback, RangeEvents: true}, newBot(uint64(i))
		if i < 0 {
			config.Authority, config.NoClientSpawns, control = true, true, nil
		}
		p, err := peer.Join(ctx, a.URL, config)
		if err != nil {
			return err
		}
		g, err := newGame(p, control)
		if err != nil {
			return errors.Join(err, p.Close())
		}
		games = append(games, g)
	}
	return a.play(ctx, std, games)
}

// play runs every game's frames, and shows the last game's.
func (a *arena) play(ctx context.Context, std cli.Streams, games []*game) error {
	ctx, quit := context.WithCancel(ctx)
	defer quit()
	you := games[len(games)-1]

	live := term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd()))
	if live {
		state, err := term.MakeRaw(int(os.Stdin.Fd()))
		if err != nil {
			return err
		}
		defer func() { _ = term.Restore(int(os.Stdin.Fd()), state) }()
		fmt.Fprint(std.Out, "\x1b[?25l\x1b[2J")
		defer fmt.Fprint(std.Out, "\x1b[?25h")
		you.control = newKeyboard(std.In, quit)
	} else {
		defer func() { fmt.Fprintln(std.Out, strings.Join(you.picture(), "\n")) }()
		if a.Duration == 0 {
			a.Duration = 5 * time.Second
		}
	}
	if a.Duration > 0 {
		defer time.AfterFunc(a.Duration, quit).Stop()
	}

	frames := time.NewTicker(time.Second / 60)
	defer frames.Stop()
	for ctx.Err() == nil {
		<-frames.C
		for _, g := range games {
			if err := errors.Join(g.frame(g.peer.Update()), g.peer.Err()); err != nil {
				return err
			}
		}
		if live {
			fmt.Fprint(std.Out, "\x1b[H", strings.Join(append(you.picture(), keyHelp, ""), "\x1b[K\r\n"))
		}
	}
	return nil
}
