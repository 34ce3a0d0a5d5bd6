package stdio

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/dunlin/dunlin/peer"
)

// busyPatience is how long a write waits for the peer's quota before it gets busy.
// The input waits behind it, which slows a fast program to what the room allows.
const busyPatience = time.Second

// input is one line.
type input struct {
	line []byte
	// followed means that the next line has already come.
	followed bool
}

// Serve runs a session on p, with requests from in and lines to out. At the end
// of input it sees the last replies out. It returns then, or when ctx ends, with
// p closed. A read or a write that is blocked at that point is left behind.
func Serve(ctx context.Context, p *peer.Peer, in io.Reader, out io.Writer, options Options) error {
	requests, done := make(chan input), make(chan struct{})
	defer close(done)
	var readErr error
	go func() {
		defer close(requests)
		readErr = readLines(in, requests, done)
	}()

	box := newOutbox(out)
	s := NewSession(p, box.add, options)
	inputEnded, err := s.loop(ctx, requests, box)
	err = errors.Join(err, s.Close(), box.flush(ctx))
	if inputEnded {
		err = errors.Join(err, readErr)
	}
	return err
}

func (s *Session) loop(ctx context.Context, requests <-chan input, box *outbox) (inputEnded bool, err error) {
	frames := time.NewTicker(time.Second / time.Duration(s.peer.TickRate()))
	defer frames.Stop()
	var putOff []byte
	var giveUp time.Time
	for !inputEnded || !s.Idle() {
		// A program that stops reading is a stalled game: the peer goes on
		// relaying, and hands its leases to those who are playing.
		stalled, next := box.full(), requests
		if stalled || inputEnded || putOff != nil {
			next = nil
		}
		select {
		case in, ok := <-next:
			inputEnded = !ok
			// Only a frame renews the quota, so a write must not wait ahead of the program's own frame op.
			if ok && !s.handle(in.line, !s.options.GameFrames) {
				putOff, giveUp = in.line, time.Now().Add(busyPatience)
			} else if !in.followed {
				s.Flush()
			}
		case now := <-frames.C:
			switch {
			case stalled:
			case s.options.GameFrames && !inputEnded:
				s.settle() // A server's answer needs no frame.
			default:
				s.Frame()
			}
			if putOff != nil && s.handle(putOff, now.Before(giveUp)) {
				putOff = nil
				s.Flush()
			}
			if s.peer.State() == peer.Closed {
				return inputEnded, s.peer.Err()
			}
		case <-box.ended:
			return inputEnded, nil // flush reports why
		case <-ctx.Done():
			return inputEnded, nil
		}
	}
	return true, nil
}

// readLines sends each line of in. One longer than MaxLine is cut just past it.
func readLines(in io.Reader, lines chan<- input, done <-chan struct{}) error {
	reader := bufio.NewReaderSize(in, 64<<10)
	var line []byte
	for {
		part, more, err := reader.ReadLine()
		if err != nil && !errors.Is(err, io.EOF) {
			return fmt.Errorf("read requests: %w", err)
		}
		if err != nil && line == nil {
			return nil
		}
		line = append(line, part[:min(len(part), MaxLine+1-len(line))]...)
		if more {
			continue
		}
		ahead, _ := reader.Peek(reader.Buffered())
		select {
		case lines <- input{line, bytes.IndexByte(ahead, '\n') >= 0}:
			line = nil
		case <-done:
			return nil
		}
	}
}
