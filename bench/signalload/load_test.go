//go:build linux

package main

import (
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/dunlin/dunlin/signaling/server"
)

func TestEveryLoadIsMeasuredAndALostSignalIsAnError(t *testing.T) {
	fresh := func() *process {
		s := server.New(server.Config{MaxMessage: 1000})
		web := httptest.NewServer(s)
		t.Cleanup(func() {
			_ = s.Close()
			web.Close()
		})
		return &process{addr: web.Listener.Addr().String(), pid: os.Getpid()}
	}
	for _, l := range []load{{window: 1}, {window: 4, batched: true}, {rate: 1000}} {
		if got, err := l.run(t.Context(), fresh(), 2, 500, 20*time.Millisecond); err != nil || got.perSecond <= 0 || got.p99 < got.p50 {
			t.Errorf("%+v: %+v, %v", l, got, err)
		}
	}
	if _, err := (load{window: 1}).run(t.Context(), fresh(), 2, 2000, 20*time.Millisecond); err == nil {
		t.Error("a server that refused the signals was given a figure")
	}
}

func TestTheTableHasMediansAndRanges(t *testing.T) {
	r := newReport([]string{"bin/a"})
	for _, value := range []float64{12345, 0.5, 2000} {
		r.add(0, "Speed", value)
	}
	if got, want := r.markdown(), "| | `a` |\n| --- | ---: |\n| Speed | 2,000 (0.5–12,345) |\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
