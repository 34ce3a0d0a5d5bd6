// Package cli is what Dunlin's commands have in common: flags that DUNLIN_*
// variables can also set, --version, a clean stop on SIGINT and SIGTERM, and
// the meaning of each exit status.
//
// A command is a kong grammar whose Run methods may ask for a
// [context.Context] and for [Streams]:
//
//	func (c *bot) Run(ctx context.Context, std cli.Streams) error
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
)

// The exit statuses.
const (
	ExitOK     = 0 // success, or a clean stop
	ExitFailed = 1 // a failed or unfinished run
	ExitUsage  = 2 // bad usage or bad input
)

// The causes of a command's context ending.
var (
	ErrInterrupted = errors.New("interrupted") // SIGINT
	ErrTerminated  = errors.New("terminated")  // SIGTERM
)

// Streams are a command's standard streams. Results go to Out; logs and
// progress go to Err.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Program describes a command.
type Program struct {
	Name        string
	Description string
	// Examples is printed as it stands, indented, at the end of the help.
	Examples string
	// Grammar points to the kong struct of flags and subcommands.
	Grammar any
	// Options are passed on to kong.
	Options []kong.Option
}

// Main runs the program on the process's arguments and exits. The first SIGINT
// or SIGTERM cancels the command's context, and a second ends the process.
func (p Program) Main() {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		first := <-signals
		signal.Stop(signals)
		if first == syscall.SIGTERM {
			cancel(ErrTerminated)
		} else {
			cancel(ErrInterrupted)
		}
	}()
	os.Exit(p.Run(ctx, os.Args[1:], Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}

// Run parses args, runs the chosen command and returns its exit status. Every
// error is a failure, cancellation included: a command for which a signal is a
// clean stop returns nil.
func (p Program) Run(ctx context.Context, args []string, std Streams) int {
	var common struct {
		Version kong.VersionFlag `help:"Print the version and exit." env:"-"`
	}
	answered := false // by --help or --version, after which kong parses on
	parser := kong.Must(p.Grammar, append([]kong.Option{
		kong.Name(p.Name),
		kong.Description(p.Description),
		kong.Embed(&common),
		kong.Vars{"version": p.Name + " " + Version()},
		kong.DefaultEnvars("DUNLIN"),
		kong.Writers(std.Out, std.Err),
		kong.Exit(func(int) { answered = true }),
		kong.Help(p.help),
		kong.BindFor(ctx),
		kong.Bind(std),
	}, p.Options...)...)

	command, err := parser.Parse(args)
	if answered {
		return ExitOK
	}
	if err != nil {
		fmt.Fprintf(std.Err, "%s: %v\nRun \"%[1]s --help\" for usage.\n", p.Name, err)
		return ExitUsage
	}
	if err = command.Run(); err == nil {
		return ExitOK
	}
	fmt.Fprintf(std.Err, "%s: %v\n", p.Name, err)
	if _, ok := errors.AsType[usageError](err); ok {
		return ExitUsage
	}
	return ExitFailed
}

func (p Program) help(options kong.HelpOptions, ctx *kong.Context) error {
	if err := kong.DefaultHelpPrinter(options, ctx); err != nil || p.Examples == "" {
		return err
	}
	examples := strings.ReplaceAll(strings.Trim(p.Examples, "\n"), "\n", "\n  ")
	_, err := fmt.Fprintf(ctx.Stdout, "\nExamples:\n  %s\n", examples)
	return err
}

// Usage marks err as bad usage or bad input, so that the command exits with
// [ExitUsage]. It returns nil for nil.
func Usage(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }
