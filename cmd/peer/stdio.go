package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/signal"
	"syscall"
	"time"

	"github.com/dunlin/dunlin/internal/front/cli"
	"github.com/dunlin/dunlin/internal/front/stdio"
	"github.com/dunlin/dunlin/peer"
)

type stdioCommand struct {
	Room roomFlags `embed:""`

	Key       string            `help:"Keep this player's key in a file, made if missing, so that a restart is the same player." placeholder:"FILE"`
	Load      string            `help:"Bring the world that the save op wrote to this file." placeholder:"FILE"`
	Meta      map[string]string `help:"Metadata that other members see." placeholder:"KEY=VALUE"`
	Authority bool              `help:"Be the room's authority: domain 0, the host and the clock. Start it first."`

	Offline    bool `help:"Start a world with no server and no URL. The open and join ops go online later."`
	GameFrames bool `help:"Let the program drive the frames: the world changes, and leases move, only in the frame op."`
}

func (c *stdioCommand) Run(ctx context.Context, std cli.Streams, mesh *meshFlags) error {
	config, err := c.config(mesh, std)
	if err != nil {
		return err
	}
	lobbies := &stdio.Lobbies{Dialer: config.Signaling, Token: c.Room.token}
	config.Signaling = lobbies
	inspector, err := openInspector(mesh.Inspect, std)
	if err != nil {
		return err
	}
	defer inspector.close()

	p, err := c.start(ctx, config)
	if err != nil {
		return joinFailure(ctx, err)
	}
	inspector.show(p)
	// If the driving program dies, leave politely instead of dying with it.
	signal.Ignore(syscall.SIGPIPE)
	return stdio.Serve(ctx, p, std.In, std.Out, stdio.Options{
		GameFrames: c.GameFrames,
		Lobbies:    lobbies,
		Connect:    func(url string) (*peer.Peer, error) { return peer.Connect(url, config) },
	})
}

func (c *stdioCommand) config(mesh *meshFlags, std cli.Streams) (config peer.Config, err error) {
	switch {
	case !c.Offline:
		config, err = c.Room.config(mesh, std)
	case c.Room.URL == "":
		config, err = c.Room.offlineConfig(mesh, std)
	default:
		err = cli.Usage(errors.New("--offline takes no URL; the open and join ops go online later"))
	}
	if err != nil {
		return config, err
	}
	config.Meta, config.Authority = c.Meta, c.Authority
	if c.Key != "" {
		config.Key, err = peer.KeyFile(c.Key)
	}
	return config, cli.Usage(err)
}

// start returns a peer that has its world.
func (c *stdioCommand) start(ctx context.Context, config peer.Config) (*peer.Peer, error) {
	switch {
	case c.Load == "" && c.Offline:
		return peer.Offline(config)
	case c.Load == "":
		return peer.Join(ctx, c.Room.URL, config)
	}
	p, err := peer.LoadFile(c.Load, config)
	if err != nil || c.Offline {
		return p, cli.Usage(err)
	}
	if err := c.open(ctx, p); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// open waits until the server has let a loaded world in, so that ready means the same as after a join.
func (c *stdioCommand) open(ctx context.Context, p *peer.Peer) error {
	if err := p.Open(c.Room.URL); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.Room.JoinTimeout, 10*time.Second))
	defer cancel()
	for stats := p.Stats(); !stats.ServerConnected; stats = p.Stats() {
		if stats.ServerRefusal != nil || ctx.Err() != nil {
			return fmt.Errorf("open the world: %w", cmp.Or(stats.ServerRefusal, peer.ErrServerUnreachable))
		}
		time.Sleep(10 * time.Millisecond)
	}
	return nil
}
