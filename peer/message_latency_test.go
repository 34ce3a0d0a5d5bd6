package peer_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim"
)

// BenchmarkMessageLatency reports simulated time, from a message's frame to the frame that
// is given it, over five seeds. Every peer writes ten times a second, so each message has a past.
func BenchmarkMessageLatency(b *testing.B) {
	for _, peers := range []int{4, 16} {
		b.Run(fmt.Sprint("peers=", peers), func(b *testing.B) {
			took := map[string][]time.Duration{}
			for b.Loop() {
				for seed := range 5 {
					timeMessages(b, peers, seed+1, took)
				}
			}
			for kind, all := range took {
				slices.Sort(all)
				b.ReportMetric(all[len(all)/2].Seconds()*1000, kind+"-p50-ms")
			}
		})
	}
}

func timeMessages(b *testing.B, peers, seed int, took map[string][]time.Duration) {
	send, broadcast := peer.NewChannel[time.Duration]("send"), peer.NewChannel[time.Duration]("broadcast")
	ping := peer.NewMethod[time.Duration, time.Duration]("ping")
	netsim.Play(b, fmt.Sprintf("{seed: %d, peers: %d, duration: 16s}", seed, peers), func(sim *netsim.Sim, number int) (peer.Config, netsim.Frame) {
		var own peer.Entity
		var pings []peer.Reply[time.Duration]
		return peer.Config{}, func(p *peer.Peer, _ []peer.Event) {
			for _, at := range send.Receive(p) {
				took["send"] = append(took["send"], sim.Now()-at)
			}
			for _, at := range broadcast.Receive(p) {
				took["broadcast"] = append(took["broadcast"], sim.Now()-at)
			}
			ping.Handle(p, func(_ *peer.Message, at time.Duration) (time.Duration, error) { return at, nil })
			pings = slices.DeleteFunc(pings, func(r peer.Reply[time.Duration]) bool {
				if r.Done() && r.Err() == nil {
					took["call"] = append(took["call"], sim.Now()-r.Value())
				}
				return r.Done()
			})
			tick := int(p.Tick()) + 7*number
			switch {
			case own == 0:
				own, _ = p.Spawn(health.With(0))
			case sim.Over() || sim.Now() < 8*time.Second:
			case tick%6 == 0:
				_ = health.Set(p, own, tick)
			case tick%12 == 3:
				var others []peer.Entity
				for e := range health.All(p) {
					if e != own {
						others = append(others, e)
					}
				}
				to := others[tick/12%len(others)]
				send.Send(p, info(p, to).Holder, sim.Now())
				pings = append(pings, ping.Send(p, to, sim.Now()))
			case tick%24 == 9:
				_ = broadcast.Broadcast(p, sim.Now())
			}
		}
	})
}
