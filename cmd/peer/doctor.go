package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dunlin/dunlin/internal/front/cli"
	"github.com/dunlin/dunlin/internal/front/doctor"
)

type doctorCommand struct {
	URL       string        `arg:"" help:"ws://host:port/room or wss://host:port/room. The doctor takes a place in the room for a moment."`
	Token     string        `help:"An access token, for a signal server that demands one." placeholder:"T"`
	ICEServer []string      `name:"ice-server" help:"Another server to check: stun:host:port, or turn:user:password@host:port." placeholder:"URL"`
	Timeout   time.Duration `help:"How long to wait for the server, then for STUN, then for TURN (${default})." default:"5s" placeholder:"D"`
}

func (c *doctorCommand) Validate() error {
	switch {
	case isLAN(c.URL):
		return errors.New("a lan:// room has no server to check; want ws://host:port/room or wss://host:port/room")
	case c.Timeout <= 0:
		return errors.New("--timeout must be more than zero")
	}
	return nil
}

func (c *doctorCommand) Run(ctx context.Context, std cli.Streams, mesh *meshFlags) error {
	room := roomFlags{URL: c.URL, Token: c.Token, ICEServer: c.ICEServer}
	config, err := room.config(mesh, std)
	if err != nil {
		return err
	}
	report, err := doctor.Examine(ctx, doctor.Config{
		URL: c.URL, Dialer: config.Signaling, ICEServers: config.ICEServers, Loopback: mesh.Loopback, Timeout: c.Timeout,
	})
	if err != nil {
		return err
	}
	fmt.Fprint(std.Out, report)
	if failures := report.Failures(); len(failures) > 0 {
		return fmt.Errorf("these checks failed: %s", strings.Join(failures, ", "))
	}
	return nil
}
