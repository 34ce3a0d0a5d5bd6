// Package wasm builds a program for the browser, with the go command.
package wasm

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Program is what a page needs to run a Go program.
type Program struct {
	Wasm []byte
	// Loader is wasm_exec.js, which must come from the toolchain that built Wasm.
	Loader []byte
}

const own = "github.com/dunlin/dunlin/"

// cold has the packages in which a frame spends little time. They are compiled with no inlining, which makes them
// smaller. To do that to all would save as much again, and make a frame twice as slow.
var cold = []string{
	"google.golang.org/protobuf/...", "go.etcd.io/raft/...", "github.com/klauspost/...", "github.com/fxamacker/...",
	"compress/...", "encoding/json", "fmt", "log/...", "math/big", "net/...", "os", "time",
	own + "signaling", own + "internal/core/charter", own + "internal/core/confirm/...", own + "internal/core/delivery", own + "internal/core/save",
	own + "ownership", own + "mesh", own + "gossip", own + "internal/platform/...",
}

// Build compiles a main package. The working directory must be in its module.
func Build(ctx context.Context, pkg string) (p Program, err error) {
	dir, err := os.MkdirTemp("", "dunlin-wasm-")
	if err != nil {
		return p, err
	}
	defer os.RemoveAll(dir)
	out := filepath.Join(dir, "main.wasm")
	args := []string{"build", "-trimpath", "-ldflags=-s -w", "-o", out}
	for _, pattern := range cold {
		args = append(args, "-gcflags="+pattern+"=-l")
	}
	if _, err := Go(ctx, append(args, pkg)...); err != nil {
		return p, err
	}
	root, err := Go(ctx, "env", "GOROOT")
	if err != nil {
		return p, err
	}
	if p.Loader, err = os.ReadFile(filepath.Join(root, "lib", "wasm", "wasm_exec.js")); err != nil {
		return p, err
	}
	linked, err := os.ReadFile(out)
	p.Wasm = joinData(linked)
	return p, err
}

// Gzipped returns the wasm as a server would send it.
func (p Program) Gzipped() []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(p.Wasm) // a buffer takes every write
	_ = w.Close()
	return packed.Bytes()
}

// Go runs the go command for the browser's platform, and returns what it printed.
func Go(ctx context.Context, args ...string) (string, error) {
	var complaints strings.Builder
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOOS=js", "GOARCH=wasm", "CGO_ENABLED=0"), &complaints
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s, which must run inside a clone of Dunlin: %w\n%s", args[0], err, &complaints)
	}
	return strings.TrimSpace(string(out)), nil
}
