//go:build browser

package e2e

import (
	"context"
	"math"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/signaling/server"
)

// BenchmarkBrowserLoop times the parts of a game's frame among 1,000 entities, as testdata/loop.js has them.
func BenchmarkBrowserLoop(b *testing.B) {
	site, browser := serveBinding(b)+"/?isolated", chromium(b)
	report := func(b *testing.B, script string, args ...any) {
		for part, times := range eval[map[string][]float64](open(b, browser, site), `import("/testdata/loop.js").then((loop) => loop.`+script+`)`, args...) {
			if len(times) == 0 {
				b.Fatalf("%s was never timed, as the machine is too busy", part)
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2], part+"-ms")
		}
		b.ReportMetric(0, "ns/op")
	}
	b.Run("own", func(b *testing.B) { report(b, "own(dunlin)") })
	b.Run("others", func(b *testing.B) { report(b, "others(dunlin, %q)", roomOfWolves(b)) })
}

// roomOfWolves returns the URL of a room in which a native peer keeps 1,000 entities moving.
func roomOfWolves(b *testing.B) string {
	signal := server.New(server.Config{Settle: -1})
	site := httptest.NewServer(signal)
	room := strings.Replace(site.URL, "http", "ws", 1) + "/den"
	p, err := peer.Join(b.Context(), room, peer.Config{Loopback: true})
	if err != nil {
		b.Fatal(err)
	}
	hp := peer.NewComponent[int]("hp")
	for i := range 1000 {
		if _, err := p.Spawn(peer.Kind("wolf"), peer.At(float64(i), 0), hp.With(i)); err != nil {
			b.Fatal(err)
		}
	}
	done := make(chan struct{})
	b.Cleanup(func() { <-done; signal.Close(); site.Close() })
	go func(ctx context.Context) {
		defer close(done)
		defer p.Close()
		for frames := time.Tick(time.Second / 60); ctx.Err() == nil; <-frames {
			p.Update()
			for e, at := range peer.Position.Held(p) {
				_ = peer.Position.Set(p, e, peer.Vec{X: at.X, Y: math.Sin(at.X + float64(p.Tick())/60)}) // It holds them all.
			}
		}
	}(b.Context())
	return room
}
