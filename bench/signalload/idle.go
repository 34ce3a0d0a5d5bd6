package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"
)

const (
	idleRoomSize = 4
	// settle is long enough for every socket to have been pinged, by a server
	// that pings.
	settle = 12 * time.Second
	// spareFiles is what a process needs besides its sockets.
	spareFiles = 20
)

// fitIdle lowers a count of sockets to what one process may open here.
func fitIdle(want int) (int, error) {
	limit, err := strconv.Atoi(field("/proc/self/limits", `Max open files\s+\S+\s+(\d+)`))
	if err != nil {
		return 0, errors.New("/proc does not give the limit on open files; this needs Linux")
	}
	return min(want, limit-spareFiles), nil
}

// weighIdle returns the server's whole resident memory, divided by its sockets.
func weighIdle(ctx context.Context, p *process, count int) (float64, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var dropped atomic.Int64
	for i := range count {
		s, err := dial(ctx, p.addr, fmt.Sprint("idle", i/idleRoomSize), 512)
		if err != nil {
			return 0, err
		}
		context.AfterFunc(ctx, func() { _ = s.conn.Close() })
		go func() {
			for err == nil {
				_, err = s.read()
			}
			dropped.Add(1)
		}()
	}
	select {
	case <-time.After(settle):
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	resident, err := p.resident()
	if n := dropped.Load(); n > 0 {
		return 0, fmt.Errorf("%d idle sockets were dropped", n)
	}
	return resident / float64(count), err
}
