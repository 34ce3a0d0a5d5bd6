package predict_test

import (
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/predict"
	"github.com/dunlin/dunlin/test/netsim"
)

func positionView() *predict.View[peer.Vec] {
	return predict.NewView(peer.Position, predict.Style[peer.Vec]{Lerp: predict.LerpVec})
}

func TestOwnAvatarMovesEvenlyOnAFastDisplay(t *testing.T) {
	for name, walked := range map[string]func(*peer.Peer) float64{
		"by ticks":  func(p *peer.Peer) float64 { return float64(p.Tick()) },
		"by frames": func(p *peer.Peer) float64 { return p.Time().Seconds() * 60 },
	} {
		for _, hertz := range []time.Duration{75, 144, 240} {
			r := &room{t: t, sim: netsim.New(t, "")}
			p, view := r.sim.Join(peer.Config{}, nil).Peer(), positionView()
			e, err := p.Spawn(peer.At(0, 0))
			r.must(err)
			var last float64
			for i := range 2 * hertz {
				r.run(time.Second / hertz)
				p.Update()
				r.must(peer.Position.Set(p, e, peer.Vec{X: walked(p)}))
				view.Update(p)
				at, _ := view.Get(e)
				pace, behind := (at.X-last)*float64(hertz)/60, walked(p)-at.X
				if i > hertz && (math.Abs(pace-1) > 0.01 || behind < 0 || behind > 1) {
					t.Fatalf("moved %s at %d Hz, it is drawn at %.2f of its speed, %.2f ticks behind", name, hertz, pace, behind)
				}
				last = at.X
			}
		}
	}
}

func TestHeldValueIsDrawnAtOnceAtOneFrameATick(t *testing.T) {
	r, view := newRoom(t), positionView()
	player := r.sim.Join(peer.Config{}, nil)
	e, err := player.Peer().Spawn()
	r.must(err)
	player.Frame = func(p *peer.Peer, _ []peer.Event) {
		want := peer.Vec{X: float64(p.Tick())}
		r.must(peer.Position.Set(p, e, want))
		view.Update(p)
		if at, _ := view.Get(e); at != want {
			t.Fatalf("drawn at %v, want %v", at, want)
		}
	}
	r.run(time.Second)
}

func TestViewPassesOverValuesThatAreNotFinite(t *testing.T) {
	type pose struct{ Joints [2]float32 }
	poses := peer.NewComponent[pose]("pose", peer.Streamed)
	lerp := func(a, b pose, t float64) pose {
		return pose{[2]float32{0, predict.Lerp(a.Joints[1], b.Joints[1], t)}}
	}
	r := newPeerRoom(t, 2)
	nan := float32(math.NaN())
	e := r.spawn(r.clients[0], poses.With(pose{[2]float32{0, nan}}))
	var views []*predict.View[pose]
	for _, c := range r.clients {
		view := predict.NewView(poses, predict.Style[pose]{Lerp: lerp})
		c.afterFrame, views = func() { view.Update(c.peer) }, append(views, view)
	}
	for _, step := range []struct{ written, drawn float32 }{{nan, 0}, {1, 1}, {float32(math.Inf(-1)), 1}, {2, 2}} {
		r.must(poses.Set(r.clients[0].peer, e, pose{[2]float32{0, step.written}}))
		r.run(5 * time.Second)
		for i, view := range views {
			if got := maps.Collect(view.All()); got[e].Joints[1] != step.drawn || (len(got) == 0) != (step.drawn == 0) {
				t.Errorf("after %v, peer %d draws %v", step.written, i, got)
			}
		}
	}
}

func TestOnlyWhatIsInSightIsSimulatedOrDrawn(t *testing.T) {
	r := newPeerRoom(t, 2)
	host, guest := r.clients[0], r.clients[1]
	plain := positionView()
	host.afterFrame = func() { plain.Update(host.peer) }
	r.must(guest.peer.Enter("world/cave"))
	r.run(time.Second)
	bat := r.spawn(guest, peer.In("world/cave"), peer.ByRequest, peer.At(0, 0), shotOf.With(shot{}))

	want := func(when string, exists, simulated, drawn bool) {
		t.Helper()
		r.run(2 * time.Second)
		w := host.loop.World()
		_, smooth := host.view.Get(bat)
		_, viewed := plain.Get(bat)
		got := []bool{w.Exists(bat), len(maps.Collect(shots.Simulated(w))) > 0, smooth, viewed}
		if !slices.Equal(got, []bool{exists, simulated, drawn, drawn}) {
			t.Errorf("%s: it exists, is simulated, and is in each view: %v", when, got)
		}
	}
	want("from the root", false, false, false)
	r.must(host.peer.Enter("world/village"))
	want("from next door", true, false, true)
	r.must(host.peer.Enter("world/cave"))
	want("in the cave", true, true, true)
	if scope := host.loop.World().Scope(bat); scope != "world/cave" {
		t.Errorf("its scope is %q", scope)
	}
	r.must(host.peer.Enter("moon"))
	want("from afar", false, false, false)
	r.must(guest.peer.Enter("moon"))
	want("as the supervisor of the empty cave", true, true, false)
}
