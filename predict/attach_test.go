package predict_test

import (
	"math"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/predict"
)

// keepSeated has every player check in each frame, in both kinds of view, that a rider is drawn on its seat.
func (r *room) keepSeated(rider, cart peer.Entity) (frames *int) {
	frames = new(int)
	for _, p := range r.players() {
		plain := positionView()
		p.afterFrame = func() {
			plain.Update(p.peer)
			_, predicted := p.loop.World().Parent(rider)
			_, attached := p.peer.Parent(rider)
			for view, riding := range map[*predict.View[peer.Vec]]bool{p.view: predicted, plain: attached} {
				at, drawn := view.Get(rider)
				under, seen := view.Get(cart)
				if riding && (drawn != seen || drawn && at != peer.Vec{X: under.X + seat.X, Y: under.Y + seat.Y}) {
					r.t.Fatalf("domain %v draws the rider at %v (%v), and the cart at %v", p.peer.Domain(), at, drawn, under)
				} else if riding && drawn {
					*frames++
				}
			}
		}
	}
	return frames
}

func TestRiderIsDrawnOnItsVehicleThroughHandoffsAndACrash(t *testing.T) {
	r := newPeerRoom(t, 4)
	rider, driver := r.clients[1], r.clients[2]
	cart := r.spawn(driver, peer.At(50, 0), peer.ByRequest)
	r.run(time.Second)
	for _, c := range r.clients {
		c.input = func(send func(peer.Entity, move)) {
			if c.peer.Holds(cart) {
				send(cart, move{DX: 1})
			}
		}
	}
	rider.mode = func(peer.Entity) predict.Mode { return predict.Interpolated }
	frames := r.keepSeated(rider.avatar, cart)
	r.must(rider.peer.Attach(rider.avatar, cart))
	r.must(peer.Position.Set(rider.peer, rider.avatar, seat))
	for _, next := range []*player{rider, r.clients[0], r.clients[3]} {
		r.run(time.Second)
		r.must(driver.peer.Give(cart, next.peer.Domain()))
		driver = next
	}
	r.run(time.Second)
	driver.machine.Crash()
	r.run(9 * time.Second)
	if at, _ := rider.view.Get(rider.avatar); *frames < 4500 || at.X < 300 {
		t.Errorf("it rode for %d frames, to %v", *frames, at)
	}
}

func TestBoardingIsPredictedAndThenConfirmedOrUndone(t *testing.T) {
	for _, refuse := range []bool{false, true} {
		r := newServedRoom(t, 2, 0)
		c := r.clients[0]
		cart := r.spawn(r.authority, peer.At(50, 0))
		r.run(time.Second)
		r.keepSeated(c.avatar, cart)
		r.authority.refuse = refuse
		c.once(c.avatar, move{Board: cart})
		r.run(2 * frame)
		if at, _ := c.view.Get(c.avatar); at != (peer.Vec{X: 50, Y: 2}) {
			t.Errorf("at once it is drawn at %v", at)
		}
		r.run(2 * time.Second)
		want := map[bool]peer.Vec{false: {X: 50, Y: 2}, true: {}}[refuse]
		for _, p := range r.players() {
			drawn, _ := p.view.Get(c.avatar)
			if at, _ := p.peer.WorldPosition(c.avatar); at != want || drawn != want {
				t.Errorf("refused: %v; it is at %v, and drawn at %v", refuse, at, drawn)
			}
		}
		if refuse {
			continue
		}
		r.clients[1].once(r.clients[1].avatar, move{Take: cart})
		r.run(2 * time.Second)
		for _, p := range r.players() {
			if _, exists := p.peer.Info(c.avatar); exists || p.loop.World().Exists(c.avatar) {
				t.Error("the rider outlives its cart")
			}
		}
	}
}

func TestWorldRefusesACycleAndRewindsAFamily(t *testing.T) {
	w := predict.NewWorld(0)
	w.Insert(1)
	w.Insert(2)
	w.Advance()
	if !w.Attach(2, 1) || w.Attach(1, 2) || w.Attach(1, 1) || w.Attach(1, 3) {
		t.Error("want the first attachment alone")
	}
	w.Advance()
	w.Despawn(1)
	if w.Exists(2) {
		t.Error("the child outlives its parent")
	}
	w.Rewind(1)
	if parent, _ := w.Parent(2); parent != 1 {
		t.Errorf("after a rewind its parent is %v", parent)
	}
}

func TestRiderTurnsWithItsVehicleAndAlightsWithNoJump(t *testing.T) {
	r := newPeerRoom(t, 2)
	a, b := r.clients[0], r.clients[1]
	turn := peer.NewComponent[predict.Quat]("turn", peer.Streamed)
	cart := r.spawn(a, peer.At(50, 0), turn.With(predict.Turn(peer.Vec{Z: 1}, math.Pi/2)))
	rider := r.spawn(a, peer.ChildOf(r.spawn(a, peer.ChildOf(cart))), peer.At(4, 0))
	turns := predict.NewView(turn, predict.Style[predict.Quat]{Lerp: predict.LerpQuat})
	view := predict.NewView(peer.Position, predict.Style[peer.Vec]{Lerp: predict.LerpVec, Attach: func(vehicle peer.Entity, at, own peer.Vec) peer.Vec {
		q, _ := turns.Get(vehicle)
		own = q.Rotate(own)
		return peer.Vec{X: at.X + own.X, Y: at.Y + own.Y}
	}})
	var last peer.Vec
	stride := 0.0
	b.afterFrame = func() {
		turns.Update(b.peer)
		view.Update(b.peer)
		at, _ := view.Get(rider)
		stride, last = max(stride, at.Distance(last)), at
	}
	r.run(time.Second)
	if last.Distance(peer.Vec{X: 50, Y: 4}) > 1e-9 {
		t.Errorf("it is drawn at %v", last)
	}
	stride = 0
	r.must(a.peer.Detach(rider))
	r.run(2 * time.Second)
	if last != (peer.Vec{X: 54}) || stride > 1 {
		t.Errorf("it went to %v, by up to %v in a frame", last, stride)
	}
}
