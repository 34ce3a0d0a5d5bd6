//go:build interop

package interop

import (
	"bufio"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// process is a program whose output is kept, line by line.
type process struct {
	t     *testing.T
	cmd   *exec.Cmd
	mu    sync.Mutex
	lines []string
}

func built(t *testing.T, name string) string {
	t.Helper()
	dir := os.Getenv("INTEROP_BIN")
	if dir == "" {
		t.Fatal("run these tests with test/interop/run")
	}
	return filepath.Join(dir, name)
}

func start(t *testing.T, program string, args ...string) *process {
	t.Helper()
	p := &process{t: t, cmd: exec.CommandContext(t.Context(), program, args...)}
	out, err := p.cmd.StdoutPipe()
	p.cmd.Stderr = p.cmd.Stdout
	if err != nil || p.cmd.Start() != nil {
		t.Fatalf("cannot start %s", program)
	}
	go func() {
		for lines := bufio.NewScanner(out); lines.Scan(); {
			p.mu.Lock()
			p.lines = append(p.lines, lines.Text())
			p.mu.Unlock()
		}
	}()
	t.Cleanup(func() {
		_ = p.cmd.Wait()
		if t.Failed() {
			t.Logf("%s said:\n%s", filepath.Base(program), strings.Join(p.said(""), "\n"))
		}
	})
	return p
}

func (p *process) kill() { _ = p.cmd.Process.Kill() }

// said returns the lines so far that hold text.
func (p *process) said(text string) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.lines), func(line string) bool { return !strings.Contains(line, text) })
}

func (p *process) says(text string) string {
	p.t.Helper()
	eventually(p.t, "a process says "+text, func() bool { return len(p.said(text)) > 0 })
	return p.said(text)[0]
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func freeAddr(t *testing.T) string {
	t.Helper()
	l, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	return l.Addr().String()
}

// serve starts signal or matchbox_server, and returns its URL.
func serve(t *testing.T, name string, flags ...string) (string, *process) {
	t.Helper()
	addr := freeAddr(t)
	p := start(t, built(t, name), append([]string{addr}, flags...)...)
	eventually(t, name+" listens", func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", addr)
		return err == nil && conn.Close() == nil
	})
	return "ws://" + addr, p
}
