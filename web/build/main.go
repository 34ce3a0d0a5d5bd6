// Command build writes the JavaScript binding to a folder, as an npm package.
package main

import (
	"context"
	"fmt"

	"github.com/dunlin/dunlin/internal/front/cli"
	"github.com/dunlin/dunlin/web"
)

type command struct {
	Dir string `arg:"" help:"Where to write the npm package, whose files also work as they are."`
}

func (c *command) Run(ctx context.Context, std cli.Streams) error {
	if err := web.Build(ctx, c.Dir); err != nil {
		return err
	}
	fmt.Fprintln(std.Out, "wrote the binding to", c.Dir)
	return nil
}

func main() {
	cli.Program{
		Name:        "build",
		Description: "Build Dunlin's JavaScript binding.",
		Examples:    "go run ./web/build /tmp/dunlin && npm pack /tmp/dunlin\ngo run ./web/build ../my-game/public/dunlin",
		Grammar:     &command{},
	}.Main()
}
