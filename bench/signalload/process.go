package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"
)

// process is a server under test.
type process struct {
	addr string
	pid  int
}

// withServer runs use against a fresh process of program.
func withServer(ctx context.Context, program string, use func(*process) error) error {
	probe, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	addr := probe.Addr().String()
	_ = probe.Close()

	server := exec.CommandContext(ctx, program, addr)
	// The stock server logs every event by default, which would be a handicap.
	server.Env = append(os.Environ(), "RUST_LOG=off")
	if err := server.Start(); err != nil {
		return err
	}
	defer func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	}()
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
		if err == nil {
			_ = conn.Close()
			break
		}
		if time.Now().After(deadline) || ctx.Err() != nil {
			return fmt.Errorf("%s is not listening: %w", program, err)
		}
	}
	if err := use(&process{addr, server.Process.Pid}); err != nil {
		return fmt.Errorf("%s: %w", program, err)
	}
	return nil
}

// cpu is the time that the process's threads have run, in user and kernel mode.
func (p *process) cpu() (time.Duration, error) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", p.pid))
	if len(threads) == 0 {
		return 0, fmt.Errorf("/proc has no CPU times for process %d", p.pid)
	}
	var total time.Duration
	for _, thread := range threads {
		ns, err := strconv.ParseInt(field(thread, `^(\d+)`), 10, 64)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", thread, err)
		}
		total += time.Duration(ns)
	}
	return total, nil
}

// resident is the process's memory in bytes.
func (p *process) resident() (float64, error) {
	kib, err := strconv.ParseFloat(field(fmt.Sprintf("/proc/%d/status", p.pid), `VmRSS:\s*(\d+)`), 64)
	return kib * 1024, err
}

// field returns what the pattern's one group matches in a file, or "".
func field(path, pattern string) string {
	content, _ := os.ReadFile(path)
	if match := regexp.MustCompile(pattern).FindSubmatch(content); match != nil {
		return string(match[1])
	}
	return ""
}
