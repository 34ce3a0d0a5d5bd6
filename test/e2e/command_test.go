package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

func TestEveryCommandRunsWithoutTheClone(t *testing.T) {
	for _, name := range []string{"signal", "peer", "netsim"} {
		for flag, want := range map[string]string{"--help": "Examples:", "--version": name + " "} {
			if out, err := command(t, name, flag).Output(); err != nil || !strings.Contains(string(out), want) {
				t.Errorf("%s %s: %v\n%s", name, flag, err, out)
			}
		}
	}
}

func TestEachFailedJoinHasItsOwnReason(t *testing.T) {
	t.Parallel()
	room := func(t *testing.T, serverFlags []string, flags ...string) string {
		url := newRoom(t, serverFlags...)
		join(t, url, flags...)
		return url
	}
	for want, attempt := range map[string]func(*testing.T) *player{
		"unreachable":  func(t *testing.T) *player { return launch(t, "ws://"+freeAddress(t)+"/room") },
		"room is full": func(t *testing.T) *player { return launch(t, room(t, nil, "--max-members", "1")) },
		"409":          func(t *testing.T) *player { return launch(t, room(t, []string{"--max-room-size", "1"})) },
		"tick rate":    func(t *testing.T) *player { return launch(t, room(t, nil), "--tick-rate", "30") },
		"build":        func(t *testing.T) *player { return launch(t, room(t, nil, "--build", "1"), "--build", "2") },
		"token": func(t *testing.T) *player {
			return launch(t, newRoom(t, "--token-secret", strings.Repeat("s", 32)), "--token", "wrong")
		},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			p := attempt(t)
			if status := p.status(t); status != 1 || len(p.heard()) > 0 || !strings.Contains(p.output.String(), want) {
				t.Errorf("exit status %d after %d lines: %s", status, len(p.heard()), &p.output)
			}
		})
	}
}

func TestAPeerOfAnotherProtocolVersionIsToldSo(t *testing.T) {
	t.Parallel()
	url := newRoom(t)
	member := join(t, url)

	// Build the same command as some later release would.
	dir, source := t.TempDir(), filepath.Join("internal", "core", "wire", "type.go")
	text, err := os.ReadFile(filepath.Join(root, source))
	changed, overlay, later := filepath.Join(dir, "type.go"), filepath.Join(dir, "overlay.json"), filepath.Join(dir, "later.exe")
	if err := errors.Join(err,
		os.WriteFile(changed, bytes.Replace(text, []byte("const Version = "), []byte("const Version = 1 + "), 1), 0o600),
		os.WriteFile(overlay, fmt.Appendf(nil, `{"Replace":{%q:%q}}`, source, changed), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	build := exec.Command("go", "build", "-buildvcs=false", "-overlay", overlay, "-o", later, "./cmd/peer")
	build.Dir = root
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	p := start(t, exec.Command(later, "stdio", url, "--loopback"))
	if status := p.status(t); status != 1 || !strings.Contains(p.output.String(), "protocol versions differ") {
		t.Errorf("exit status %d: %s", status, &p.output)
	}
	agree(t, 0, member)
}

func TestBadUsageExitsWithTwoAndNamesTheCause(t *testing.T) {
	url, junk := newRoom(t), filepath.Join(t.TempDir(), "junk")
	if err := os.WriteFile(junk, []byte("junk"), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, args := range map[string][]string{
		"<url>":        {"stdio"},
		"want ws://":   {"stdio", "http://127.0.0.1/room"},
		"--lan-addr":   {"stdio", url, "--lan-addr", "127.0.0.1:0"},
		"--ice-server": {"stdio", url, "--ice-server", "turn:" + freeAddress(t)},
		"--inspect":    {"stdio", url, "--inspect", "127.0.0.1:99999"},
		"Degree":       {"stdio", url, "--degree=-1"},
		"Ed25519":      {"stdio", url, "--key", junk},
		"junk: ":       {"stdio", url, "--load", junk},
		"--count":      {"bot", url, "--count", "0"},
		"--peers":      {"demo", "--peers", "0"},
	} {
		p := start(t, command(t, "peer", append(args, "--loopback")...))
		if status := p.status(t); status != 2 || !strings.Contains(p.output.String(), want) {
			t.Errorf("%v: exit status %d: %s", args, status, &p.output)
		}
	}
}

func TestBotsWanderServeTheInspectorAndStopCleanly(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it has no SIGTERM")
	}
	t.Parallel()
	url := newRoom(t)
	watcher := join(t, url)
	bots := start(t, command(t, "peer", "bot", url, "--loopback", "--count", "3", "--name", "ruff", "--inspect", ":0"))
	eventually(t, func() error { return need(len(watcher.world()) == 3, "not every bot has an avatar") })
	first := watcher.world()[0]
	eventually(t, func() error { return need(watcher.world()[0].Position[0] != first.Position[0], "a bot stands still") })

	inspector := bots.says(t, `inspector: (http://127\.0\.0\.1:\d+/)`)
	eventually(t, func() error {
		answer, err := http.Get(inspector + "?state")
		if err != nil {
			return err
		}
		defer answer.Body.Close()
		state, _ := io.ReadAll(answer.Body)
		return need(strings.Contains(string(state), `"ruff-3"`) && strings.Contains(string(state), `"kinds"`), "the inspector shows %.500s", state)
	})

	for _, p := range []*process{bots, watcher.process} {
		if _ = p.cmd.Process.Signal(syscall.SIGTERM); p.status(t) != 0 {
			t.Errorf("%v exits with %d on SIGTERM", p.cmd.Args, p.status(t))
		}
		if p == bots {
			agree(t, 0, watcher)
		}
	}
	if timed := start(t, command(t, "peer", "bot", url, "--loopback", "--duration", "100ms")); timed.status(t) != 0 {
		t.Errorf("a timed bot: %s", &timed.output)
	}
}

func TestTheDemoAgreesAndPrintsItsInspector(t *testing.T) {
	var report bytes.Buffer
	cmd := command(t, "peer", "demo", "--peers", "3", "--duration", "3s", "--json")
	cmd.Stdout = &report
	demo := start(t, cmd)
	demo.says(t, `inspector: http://127\.0\.0\.1:\d+/`)
	status := demo.status(t)
	var got struct {
		Engine    string
		Converged bool
	}
	if err := json.Unmarshal(report.Bytes(), &got); err != nil || status != 0 || got.Engine != "live" || !got.Converged {
		t.Errorf("exit status %d, %v: %s", status, err, &report)
	}
}

func TestThePythonExampleCounts(t *testing.T) {
	if exec.Command("python3", "-c", "import sys; sys.exit(sys.version_info < (3, 10))").Run() != nil {
		t.Skip("it needs Python 3.10")
	}
	t.Parallel()
	url := newRoom(t)
	other := join(t, url)
	other.do(`{"op":"spawn","components":{"count":41}}`)
	cmd := exec.Command("python3", filepath.Join(root, "examples", "python", "counter.py"), url, "--loopback")
	cmd.Env = append(os.Environ(), "PATH="+scratch+string(os.PathListSeparator)+os.Getenv("PATH"))
	start(t, cmd).says(t, "has counted to 41")
	eventually(t, func() error {
		for _, event := range other.heard() {
			if string(event.Components["count"]) == "1" {
				return nil
			}
		}
		return need(false, "its counter has not risen")
	})
}
