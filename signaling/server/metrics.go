package server

import "github.com/prometheus/client_golang/prometheus"

// Metrics returns the server's metrics, to register with Prometheus. No label
// is a client's choice, so their number is bounded.
func (s *Server) Metrics() prometheus.Collector { return s.metrics }

type metrics struct {
	opened, signals, throttled, malformed, unroutable prometheus.Counter
	closed, refusals                                  *prometheus.CounterVec

	all []prometheus.Collector
}

func newMetrics(s *Server) *metrics {
	const prefix = "dunlin_signal_"
	m := &metrics{}
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		c := prometheus.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, labels)
		m.all = append(m.all, c)
		return c
	}
	m.opened = counters("sockets_opened_total", "Sockets upgraded.").WithLabelValues()
	m.closed = counters("sockets_closed_total", "Sockets closed, by reason.", "reason")
	m.refusals = counters("refusals_total", "Requests refused, by error code.", "reason")
	m.signals = counters("signals_total", "Signals relayed for this node's sockets.").WithLabelValues()
	m.throttled = counters("throttled_total", "Messages delayed by the rate limit.").WithLabelValues()
	skipped := counters("skipped_total", "Messages that were not relayed, by reason.", "reason")
	m.malformed, m.unroutable = skipped.WithLabelValues("malformed"), skipped.WithLabelValues("unknown_receiver")

	gauge := func(name, help string, read func(census) int) {
		opts := prometheus.GaugeOpts{Name: prefix + name, Help: help}
		m.all = append(m.all, prometheus.NewGaugeFunc(opts, func() float64 { return float64(read(s.census())) }))
	}
	gauge("sockets", "Sockets on this node.", func(c census) int { return c.sockets })
	gauge("members", "Sockets in the whole cluster.", func(c census) int { return c.members })
	gauge("rooms", "Occupied rooms in the whole cluster.", func(c census) int { return c.rooms })
	gauge("lobbies", "Lobbies in the whole cluster.", func(c census) int { return c.lobbies })
	gauge("nodes", "Live nodes, this one included.", func(c census) int { return c.nodes })
	return m
}

func (m *metrics) Describe(to chan<- *prometheus.Desc) {
	for _, c := range m.all {
		c.Describe(to)
	}
}

func (m *metrics) Collect(to chan<- prometheus.Metric) {
	for _, c := range m.all {
		c.Collect(to)
	}
}

type census struct{ sockets, members, rooms, lobbies, nodes int }

func (s *Server) census() census {
	c := census{lobbies: s.lobbies.size()}
	s.mu.Lock()
	c.sockets = s.open
	s.mu.Unlock()
	s.hub.mu.RLock()
	defer s.hub.mu.RUnlock()
	c.rooms, c.members = s.hub.roster.Size()
	c.nodes = 1 + len(s.hub.others)
	return c
}
