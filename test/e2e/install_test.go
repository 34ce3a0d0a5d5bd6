package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	root = "../.."
	// patience is how long any condition may take, on a slow and busy machine.
	patience = 90 * time.Second
)

var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "dunlin-e2e-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

// install builds the commands from a copy of the clone and then deletes the
// copy, so every test here also shows that they run without it.
var install = sync.OnceValue(func() error {
	clone := filepath.Join(scratch, "clone")
	defer os.RemoveAll(clone)
	source := os.DirFS(root)
	err := fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "target" || entry.Name() == "node_modules"):
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(clone, path), 0o700)
		case !entry.Type().IsRegular():
			return nil
		}
		content, err := fs.ReadFile(source, path)
		return errors.Join(err, os.WriteFile(filepath.Join(clone, path), content, 0o600))
	})
	if err != nil {
		return err
	}
	cmd := exec.Command("go", "install", "-buildvcs=false", "./cmd/...", "./examples/meadow")
	cmd.Dir, cmd.Env = clone, append(os.Environ(), "GOBIN="+scratch)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go install: %w\n%s", err, out)
	}
	return nil
})

// command prepares an installed command. It is killed, at the latest, when the test ends:
// after whatever was started later, so that a page never outlives its server.
func command(t *testing.T, name string, args ...string) *exec.Cmd {
	t.Helper()
	if testing.Short() {
		t.Skip("it builds and runs the commands")
	}
	if err := install(); err != nil {
		t.Fatal(err)
	}
	ctx, kill := context.WithCancel(context.Background())
	t.Cleanup(kill)
	cmd := exec.CommandContext(ctx, filepath.Join(scratch, name), args...)
	cmd.Dir = scratch
	return cmd
}

// transcript is a process's output so far.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (w *transcript) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.Write(p)
}

func (w *transcript) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.String()
}

// process is a running command.
type process struct {
	cmd    *exec.Cmd
	output transcript // stderr, and stdout unless it goes elsewhere
	exited chan struct{}
}

func start(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{cmd: cmd, exited: make(chan struct{})}
	if cmd.Stderr = &p.output; cmd.Stdout == nil {
		cmd.Stdout = &p.output
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = cmd.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.kill()
		if text := p.output.String(); t.Failed() && text != "" {
			t.Logf("%s said:\n%.3000s", strings.Join(cmd.Args, " "), text)
		}
	})
	return p
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	<-p.exited
}

// status waits for the process to exit.
func (p *process) status(t *testing.T) int {
	t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		t.Fatalf("%v did not exit", p.cmd.Args)
	}
	return p.cmd.ProcessState.ExitCode()
}

// says waits for output that matches pattern, and returns its last group.
func (p *process) says(t *testing.T, pattern string) string {
	t.Helper()
	var groups []string
	eventually(t, func() error {
		groups = regexp.MustCompile(pattern).FindStringSubmatch(p.output.String())
		return need(groups != nil, "%s has not said %q", p.cmd.Args[0], pattern)
	})
	return groups[len(groups)-1]
}

// signalServer starts the signal command, and returns it and its address.
func signalServer(t *testing.T, addr string, args ...string) (*process, string) {
	t.Helper()
	server := start(t, command(t, "signal", append([]string{addr}, args...)...))
	return server, server.says(t, `listening.*?(127\.0\.0\.1:\d+)`)
}

func newRoom(t *testing.T, args ...string) (url string) {
	t.Helper()
	_, addr := signalServer(t, "127.0.0.1:0", args...)
	return "ws://" + addr + "/room"
}

// eventually waits until check returns nil.
func eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func need(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, args...)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
