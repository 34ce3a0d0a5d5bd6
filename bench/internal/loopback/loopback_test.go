package loopback

import (
	"testing"
	"time"
)

func TestBothSystemsDeliverAndPayForIt(t *testing.T) {
	w := Workload{Peers: 3, Rate: 20, Warmup: 3 * time.Second, Duration: 2 * time.Second}
	for name, system := range map[string]System{"dunlin": new(Dunlin), "gossipsub": new(GossipSub), "lean gossipsub": &GossipSub{Degree: 3}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, err := Measure(t.Context(), system, w)
			if err != nil {
				t.Fatal(err)
			}
			t.Logf("%+v", r)
			if r.Delivered <= 0 || r.Delivered > 1 {
				t.Errorf("delivered a share of %v", r.Delivered)
			}
			// Sending that went round the meter would show here.
			if least := r.Delivered * float64(w.Rate*(w.Peers-1)*UpdateSize); r.BytesPerS < least {
				t.Errorf("counted %.0f bytes a second, though the updates delivered alone come to %.0f", r.BytesPerS, least)
			}
		})
	}
}
