// Command meadow is a small game to try Dunlin with. It builds the game for the
// browser, serves the page, runs a signal server and adds some bots:
//
//	go run ./examples/meadow
//
// Nothing here runs the game for the players. Its rules are in game/game.go.
package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/dunlin/dunlin/examples/meadow/game"
	"github.com/dunlin/dunlin/inspect"
	"github.com/dunlin/dunlin/internal/front/cli"
	"github.com/dunlin/dunlin/internal/front/wasm"
	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/signaling/server"
)

var botNames = []string{"Knot", "Ruff", "Stint", "Snipe", "Godwit", "Curlew", "Plover", "Avocet"}

type command struct {
	Addr     string `help:"Where to serve the page and the signal server (${default})." default:":8080" placeholder:"ADDR"`
	Bots     int    `help:"How many bots to add (${default})." default:"3" placeholder:"N"`
	Inspect  string `help:"Where to serve the first bot's inspector. By default, a free port on loopback." default:":0" placeholder:"ADDR"`
	Loopback bool   `help:"Keep ICE on loopback addresses, for tests."`
}

func main() {
	cli.Program{
		Name:        "meadow",
		Description: "Serve a small game that runs on Dunlin.",
		Examples:    "go run ./examples/meadow\ngo run ./examples/meadow --addr 127.0.0.1:9000 --bots 8",
		Grammar:     &command{},
	}.Main()
}

func (c *command) Validate() error {
	if c.Bots < 0 || c.Bots > 24 {
		return errors.New("--bots must be from 0 to 24, which leaves room for players")
	}
	return nil
}

func (c *command) Run(interrupt context.Context, std cli.Streams) error {
	listener, err := new(net.ListenConfig).Listen(interrupt, "tcp", c.Addr)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --addr", err)
	}
	defer listener.Close()
	fmt.Fprintln(std.Err, "Building the game for the browser…")
	client, err := wasm.Build(interrupt, "github.com/dunlin/dunlin/examples/meadow/client")
	if err == nil {
		err = c.serve(interrupt, std, listener, client)
	}
	if interrupt.Err() != nil {
		return nil // a clean stop
	}
	return err
}

func (c *command) serve(ctx context.Context, std cli.Streams, listener net.Listener, client wasm.Program) error {
	signals := server.New(server.Config{})
	defer signals.Close()
	web := &http.Server{Handler: site(client, signals, c.Loopback), ReadHeaderTimeout: 10 * time.Second}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	running, ctx := errgroup.WithContext(ctx)
	running.Go(func() error { return web.Serve(listener) })
	context.AfterFunc(ctx, func() { _ = web.Close() })

	here, others := addresses(listener)
	for i := range c.Bots {
		name := botNames[i%len(botNames)]
		if i >= len(botNames) {
			name += " " + strconv.Itoa(i/len(botNames)+1)
		}
		if err := c.addBot(ctx, std, running, "ws://"+here+room, name, i == 0); err != nil {
			stop()
			_ = running.Wait() // they were told to stop, and err is why
			return err
		}
	}
	fmt.Fprintf(std.Out, "Play:           http://%s/\n", here)
	for _, addr := range others {
		fmt.Fprintf(std.Out, "On the network: http://%s/\n", addr)
	}
	return running.Wait()
}

func (c *command) addBot(ctx context.Context, std cli.Streams, running *errgroup.Group, url, name string, inspected bool) error {
	config := game.Config(name)
	config.Loopback = c.Loopback
	p, err := peer.Join(ctx, url, config)
	if err != nil {
		return err
	}
	g, err := game.Start(p)
	if err != nil {
		return errors.Join(err, p.Close())
	}
	running.Go(func() error { return errors.Join(g.Wander(ctx), p.Close()) })
	if !inspected {
		return nil
	}
	listener, err := inspect.Listen(c.Inspect)
	if err != nil {
		return cli.Usage(fmt.Errorf("--inspect: %w", err))
	}
	inspector := inspect.New(p)
	context.AfterFunc(ctx, inspector.Close)
	running.Go(func() error { return inspector.Serve(listener) })
	fmt.Fprintf(std.Out, "Inspect:        http://%s/\n", listener.Addr())
	return nil
}
