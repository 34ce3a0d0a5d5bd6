package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"time"

	"github.com/dunlin/dunlin/internal/front/cli"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/test/netsim"
)

var entityName = regexp.MustCompile(`^(npc|avatar)?\d+$`)

type trace struct {
	chosen
	Peer   []int         `placeholder:"N" help:"Show only these peers."`
	Entity []string      `placeholder:"NAME" help:"Show only these entities, and every change to them: npc7, avatar3 or an id."`
	From   time.Duration `placeholder:"D" help:"Start at this time."`
	To     time.Duration `placeholder:"D" help:"Stop at this time."`
	Detail bool          `help:"Add every packet and transaction, and the peers' debug logs."`
}

func (c *trace) Run(ctx context.Context, std cli.Streams) error {
	s, err := c.load()
	if err != nil {
		return err
	}
	for i, name := range c.Entity {
		var domain, counter uint32
		if n, _ := fmt.Sscanf(name, "%d:%d", &domain, &counter); n == 2 {
			name = strconv.FormatUint(uint64(lww.MakeEntity(lww.Domain(domain), counter)), 10) // as failures print it
			c.Entity[i] = name
		}
		if !entityName.MatchString(name) {
			return cli.Usage(fmt.Errorf("--entity: %q is not an id, or a name such as npc7 or avatar3", name))
		}
	}
	out := bufio.NewWriter(std.Out)
	filter := &netsim.Trace{Out: out, Peers: c.Peer, Entities: c.Entity, From: c.From, To: c.To, Detail: c.Detail}
	report, err := play(ctx, s, netsim.Options{Trace: filter}, io.Discard)
	if err = errors.Join(err, out.Flush()); err != nil {
		return err
	}
	for _, failure := range report.Failures() {
		fmt.Fprintln(std.Err, failure)
	}
	return verdict(report)
}
