// Match is a foot race between bots, which goes from quick match, through
// ready-up and a timed start, to a rematch. This file finds the match, and
// race.go plays it.
package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/dunlin/dunlin/internal/front/cli"
	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/signaling/lobby"
	"github.com/dunlin/dunlin/signaling/lobbyhost"
	"github.com/dunlin/dunlin/signaling/server"
)

type match struct {
	Server   string `arg:"" optional:"" help:"A signal server. Without one, the game runs its own on loopback."`
	Size     int    `default:"4" help:"The players in a match."`
	Bots     int    `default:"4" help:"How many players to run here. The first of them reports."`
	Rounds   int    `default:"2" help:"How many rounds each plays."`
	Loopback bool   `help:"Connect over loopback only. It is implied when there is no server."`
}

func main() {
	cli.Program{
		Name:        "match",
		Description: "Find a match, ready up, race, and go again.",
		Examples: `
match                                             four bots, two rounds
match http://localhost:3536 --size 2 --bots 1     run this twice, and the two meet`,
		Grammar: &match{},
	}.Main()
}

func (m *match) Run(ctx context.Context, std cli.Streams) error {
	if min(m.Size, m.Bots, m.Rounds) < 1 {
		return cli.Usage(errors.New("--size, --bots and --rounds must be more than zero"))
	}
	if m.Server == "" {
		if m.Bots%m.Size != 0 {
			return cli.Usage(errors.New("with no server nobody else can join, so --bots must be a multiple of --size"))
		}
		signal := server.New(server.Config{})
		listener := httptest.NewServer(signal)
		defer listener.Close()
		defer signal.Close()
		m.Server, m.Loopback = listener.URL, true
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var bots sync.WaitGroup
	failures := make([]error, m.Bots)
	for i := range m.Bots {
		say := func(string) {}
		if i == 0 {
			say = func(text string) { fmt.Fprintln(std.Out, text) }
		}
		bots.Go(func() {
			failures[i] = m.play(ctx, say)
			if failures[i] != nil {
				stop() // or the others would wait for it for ever
			}
		})
	}
	bots.Wait()
	return errors.Join(failures...)
}

// play is one player, from quick match to its last round.
func (m *match) play(ctx context.Context, say func(string)) error {
	lobbies := lobby.Client{URL: m.Server}
	ticket, err := lobbies.Match(ctx, lobby.Wish{Metadata: map[string]string{"game": "race"}, MaxPlayers: m.Size})
	if err != nil {
		return err
	}
	name := fmt.Sprint("runner-", 100+rand.IntN(900))
	p, err := peer.Join(ctx, ticket.URL, peer.Config{Name: name, Loopback: m.Loopback})
	if err != nil {
		return err
	}
	say(fmt.Sprintf("%s is in lobby %s", name, ticket.Room.Code))

	// With this, quick match sends nobody while the room is closed.
	follower := lobbyhost.Follow(lobbies, ticket)
	defer follower.Close()

	r := &race{peer: p, size: m.Size, legs: rand.New(rand.NewPCG(rand.Uint64(), 0)), say: say}
	frames := time.NewTicker(time.Second / 60)
	defer frames.Stop()
	for err == nil && ctx.Err() == nil && r.results < m.Rounds {
		<-frames.C
		p.Update()
		follower.Update(p)
		err = errors.Join(p.Err(), r.frame())
	}
	return errors.Join(err, p.Close())
}
