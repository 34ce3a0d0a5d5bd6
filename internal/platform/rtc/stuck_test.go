//go:build !js

package rtc

import (
	"context"
	"log/slog"
	"net"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// snare is a log that stops pion as it takes in a datagram, which it does with the association locked.
type snare struct {
	slog.Handler
	sprung           atomic.Bool
	caught, released chan struct{}
}

func (*snare) Enabled(context.Context, slog.Level) bool { return true }

func (s *snare) Handle(_ context.Context, line slog.Record) error {
	if strings.Contains(line.Message, "] DATA: tsn=") && !s.sprung.Swap(true) {
		close(s.caught)
		<-s.released
	}
	return nil
}

func TestALinkThatIsStuckInPionHoldsUpNobodyAndFreesItsSocket(t *testing.T) {
	t.Setenv("PION_LOG_TRACE", "sctp")
	log := &snare{Handler: slog.DiscardHandler, caught: make(chan struct{}), released: make(chan struct{})}
	a, b := newEnd(t, Config{Loopback: true, Logger: slog.New(log)}, true), newEnd(t, Config{Loopback: true, ChannelOnly: true}, false)
	defer close(log.released)
	b.Apply(next(t, a.signals))
	candidate := next(t, a.signals)
	b.Apply(candidate)
	connect(t, a, b)
	b.Send([]byte("bait"))
	next(t, log.caught)

	taken := make(chan int)
	go func() {
		n := 0
		for n <= maxBuffered && a.Send(make([]byte, 1000)) {
			n += 1000
		}
		a.Close()
		a.endpoint.Wait()
		taken <- n
	}()
	if got, want := next(t, taken), maxBuffered/1000*1000; got != want {
		t.Errorf("the link took %d bytes, want %d", got, want)
	}

	address := "127.0.0.1:" + regexp.MustCompile(`127\.0\.0\.1 (\d+)`).FindStringSubmatch(candidate.Text)[1]
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		if socket, err := net.ListenPacket("udp4", address); err == nil {
			_ = socket.Close()
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("its socket is still open: %v", err)
		}
	}
}
