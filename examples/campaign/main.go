// Campaign shows a saved world that three friends come back to, with any of them as
// host. camp.go is the game, and evening.go loads it, plays it and saves it.
package main

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"

	"github.com/dunlin/dunlin/internal/front/cli"
	"github.com/dunlin/dunlin/signaling/server"
)

type campaign struct {
	Folder string `arg:"" optional:"" help:"Where to keep the save and the players' keys, to carry on next time. Without one, nothing is kept."`
}

// evenings lists who comes to each. The first of them hosts.
var evenings = [][]string{{"ada", "bo", "cy"}, {"bo", "ada"}, {"cy", "ada", "bo"}}

func main() {
	cli.Program{
		Name:        "campaign",
		Description: "Three players fell trees over three evenings, each under another host.",
		Examples: `
campaign         start a campaign, and throw it away
campaign camp    start one in the folder camp, or carry on with it`,
		Grammar: &campaign{},
	}.Main()
}

func (c *campaign) Run(ctx context.Context, std cli.Streams) (err error) {
	if c.Folder == "" {
		c.Folder, err = os.MkdirTemp("", "campaign")
		defer os.RemoveAll(c.Folder)
	} else {
		err = os.MkdirAll(c.Folder, 0o700)
	}
	if err != nil {
		return err
	}
	signal := server.New(server.Config{})
	listener := httptest.NewServer(signal)
	defer listener.Close()
	defer signal.Close()

	for i, names := range evenings {
		e := evening{folder: c.Folder, url: fmt.Sprintf("ws://%s/evening-%d", listener.Listener.Addr(), i)}
		report, err := e.run(ctx, names)
		if err != nil {
			return err
		}
		fmt.Fprintln(std.Out, report)
	}
	return nil
}
