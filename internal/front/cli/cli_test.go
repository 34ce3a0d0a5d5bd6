package cli_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dunlin/dunlin/internal/front/cli"
)

type wait struct {
	Outcome     string        `arg:""`
	IdleTimeout time.Duration `default:"1s"`
}

func (w *wait) Run(ctx context.Context, std cli.Streams) error {
	switch w.Outcome {
	case "fail":
		return errors.New("it broke")
	case "reject":
		return fmt.Errorf("read input: %w", cli.Usage(errors.New("no such key")))
	}
	fmt.Fprintln(std.Out, w.IdleTimeout)
	return ctx.Err()
}

func run(ctx context.Context, args string) (status int, stdout, stderr string) {
	var grammar struct {
		Wait wait `cmd:""`
	}
	var out, errs strings.Builder
	p := cli.Program{Name: "tool", Examples: "tool wait ok", Grammar: &grammar}
	status = p.Run(ctx, strings.Fields(args), cli.Streams{Out: &out, Err: &errs})
	return status, out.String(), errs.String()
}

func TestExitStatusAndStreams(t *testing.T) {
	for _, c := range []struct {
		args           string
		status         int
		stdout, stderr string
	}{
		{"wait ok", 0, "1s", ""},
		{"--help", 0, "Examples:\n  tool wait ok\n", ""},
		{"wait --help", 0, "$DUNLIN_IDLE_TIMEOUT", ""},
		{"--version", 0, "tool " + cli.Version(), ""},
		{"wait fail", 1, "", "tool: it broke"},
		{"wait reject", 2, "", "tool: read input: no such key"},
		{"wait ok --idle-timeout soon", 2, "", "--idle-timeout"},
		{"", 2, "", `Run "tool --help"`},
	} {
		status, stdout, stderr := run(t.Context(), c.args)
		if status != c.status || !strings.Contains(stdout, c.stdout) || !strings.Contains(stderr, c.stderr) ||
			(stdout == "") != (c.stdout == "") || (stderr == "") != (c.stderr == "") {
			t.Errorf("tool %s: status %d, stdout %q, stderr %q; want %+v", c.args, status, stdout, stderr, c)
		}
	}
}

func TestAFlagBeatsItsVariable(t *testing.T) {
	t.Setenv("DUNLIN_IDLE_TIMEOUT", "2s")
	for args, want := range map[string]string{"wait ok": "2s\n", "wait ok --idle-timeout 3s": "3s\n"} {
		if _, got, _ := run(t.Context(), args); got != want {
			t.Errorf("tool %s printed %q, want %q", args, got, want)
		}
	}
}

func TestAnInterruptedRunIsUnfinished(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if status, _, _ := run(ctx, "wait ok"); status != cli.ExitFailed {
		t.Errorf("status %d, want %d", status, cli.ExitFailed)
	}
}
