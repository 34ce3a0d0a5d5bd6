package main

import (
	"fmt"
	"net/http"
	"net/http/pprof"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/dunlin/dunlin/signaling/relay"
	"github.com/dunlin/dunlin/signaling/server"
)

// adminHandler serves what operators need and players must not see. turn may
// be nil.
func adminHandler(s *server.Server, turn *relay.Server) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(s.Metrics(), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	if turn != nil {
		registry.MustRegister(
			prometheus.NewGaugeFunc(
				prometheus.GaugeOpts{Name: "dunlin_relay_allocations", Help: "Relayed ports in use."},
				func() float64 { return float64(turn.Allocations()) }),
			prometheus.NewCounterFunc(
				prometheus.CounterOpts{Name: "dunlin_relay_bytes_total", Help: "Payload relayed, both ways."},
				func() float64 { return float64(turn.RelayedBytes()) }),
		)
	}

	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /ready", func(w http.ResponseWriter, _ *http.Request) {
		if err := s.Ready(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ready")
	})
	// pprof.Cmdline is left out, as the command line may hold secrets.
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
	mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	return mux
}
