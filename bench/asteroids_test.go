package main

import "testing"

func TestTheAsteroidsStayWithinTheirBytes(t *testing.T) {
	upload, seen, err := streamAsteroids(1, 1, "{latency: 30ms}")
	t.Logf("%.1f kB/s, %.3f seen", upload, seen)
	if err != nil || upload > 25 || seen < 0.99 {
		t.Errorf("%.1f kB/s, with %.3f of the updates seen, and error %v", upload, seen, err)
	}
}
