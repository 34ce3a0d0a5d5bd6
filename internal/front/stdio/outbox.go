package stdio

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"
)

const (
	// maxUnread is how much output may wait before the session pauses.
	maxUnread = 16 << 20
	// flushGrace is how long an interrupted session waits for its reader.
	flushGrace = time.Second
)

// outbox writes lines from its own goroutine, so that a program may send many
// requests before it reads a reply.
type outbox struct {
	ended chan struct{} // closed when the writer has gone
	err   error         // why, if it failed

	mu      sync.Mutex
	filled  sync.Cond
	queued  []byte
	writing int // bytes
	closed  bool
}

func newOutbox(out io.Writer) *outbox {
	b := &outbox{ended: make(chan struct{})}
	b.filled.L = &b.mu
	go func() {
		defer close(b.ended)
		for lines := b.take(); lines != nil; lines = b.take() {
			if _, err := out.Write(lines); err != nil {
				b.err = fmt.Errorf("write replies: %w", err)
				return
			}
		}
	}()
	return b
}

func (b *outbox) add(line []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.queued = append(append(b.queued, line...), '\n')
	b.filled.Signal()
}

// take waits for lines. It returns nil once the outbox is closed and empty.
func (b *outbox) take() (lines []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.writing = 0; b.queued == nil && !b.closed; {
		b.filled.Wait()
	}
	lines, b.queued, b.writing = b.queued, nil, len(b.queued)
	return lines
}

func (b *outbox) full() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.queued)+b.writing > maxUnread
}

// flush closes the outbox and waits until it is written, or ctx has ended.
func (b *outbox) flush(ctx context.Context) error {
	b.mu.Lock()
	b.closed = true
	b.filled.Signal()
	b.mu.Unlock()
	select {
	case <-b.ended:
		return b.err
	case <-ctx.Done():
	}
	select {
	case <-b.ended:
	case <-time.After(flushGrace):
	}
	return nil
}
