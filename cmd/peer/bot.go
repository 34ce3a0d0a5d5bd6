package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/dunlin/dunlin/internal/front/bot"
	"github.com/dunlin/dunlin/internal/front/cli"
	"github.com/dunlin/dunlin/lan"
	"github.com/dunlin/dunlin/peer"
)

type botCommand struct {
	Room roomFlags `embed:""`

	Count    int           `help:"How many players to add (${default})." default:"1" placeholder:"N"`
	Duration time.Duration `help:"Leave this long after the last has joined. By default they stay until interrupted." placeholder:"D"`
	NPCs     int           `name:"npcs" env:"DUNLIN_NPCS" help:"Proximity entities for each bot to spawn, which the nearest bot moves." placeholder:"N"`
}

func (c *botCommand) Validate() error {
	switch {
	case c.Count < 1:
		return errors.New("--count must be at least 1")
	case c.Duration < 0 || c.NPCs < 0:
		return errors.New("--duration and --npcs cannot be negative")
	}
	return nil
}

func (c *botCommand) Run(ctx context.Context, std cli.Streams, mesh *meshFlags) error {
	config, err := c.Room.config(mesh, std)
	if err != nil {
		return err
	}
	inspector, err := openInspector(mesh.Inspect, std)
	if err != nil {
		return err
	}
	defer inspector.close()

	ctx, leave := context.WithCancel(ctx)
	defer leave()
	bots, ctx := errgroup.WithContext(ctx)
	var printing sync.Mutex
	for i := range c.Count {
		config.Name = cmp.Or(mesh.Name, "bot")
		if c.Count > 1 {
			config.Name = fmt.Sprintf("%s-%d", config.Name, i+1)
		}
		name := config.Name
		p, err := peer.Join(ctx, c.Room.URL, config)
		if err != nil {
			err = joinFailure(ctx, err)
			leave()
			return errors.Join(err, bots.Wait())
		}
		inspector.show(p)
		if dialer, ok := config.Signaling.(lan.Dialer); ok {
			dialer.Addr = "" // the first bot has it
			config.Signaling = dialer
		}
		printing.Lock()
		fmt.Fprintf(std.Err, "%s joined as domain %d\n", name, p.Domain())
		printing.Unlock()
		bots.Go(func() error {
			played, err := bot.Play(ctx, p, c.NPCs)
			printing.Lock()
			defer printing.Unlock()
			fmt.Fprintf(std.Out, "%s: %v\n", name, played)
			return err
		})
	}
	if c.Duration > 0 {
		defer time.AfterFunc(c.Duration, leave).Stop()
	}
	return bots.Wait()
}
