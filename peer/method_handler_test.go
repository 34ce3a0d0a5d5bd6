package peer_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

func TestSuccessComesWithTheHandlersWritesEvenStreamedOrLargeOnes(t *testing.T) {
	r := newRoom(t, rough)
	holder, caller := r.join(peer.Config{}), r.join(peer.Config{})
	ship := r.spawn(holder, heading.With(0))
	steer := peer.NewMethod[int, bool]("steer")
	holder.frame = func() {
		steer.Handle(holder.Peer, func(m *peer.Message, to int) (bool, error) {
			return true, errors.Join(heading.Set(holder.Peer, ship, float64(to)), scroll.Set(holder.Peer, ship, incompressible(byte(to), to%2*20_000)))
		})
	}
	for to := 1; to <= 20; to++ {
		must(t, r.await(steer.Send(caller.Peer, ship, to).Call))
		equal(t, "heading and scroll", []int{int(get(heading, caller, ship)), len(get(scroll, caller, ship))}, []int{to, to % 2 * 20_000})
	}
}

func TestACallThatNoHandlerTakesIsRefused(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{})
	npc := r.spawn(a, health.With(10))
	a.frame = func() { takeDamage(a) }
	fails(t, "another method", r.await(peer.NewMethod[int, int]("heal").Send(b.Peer, npc, 1).Call), peer.ErrDenied)
	fails(t, "its own call", r.await(peer.NewMethod[int, int]("heal").Send(a.Peer, npc, 1).Call), peer.ErrDenied)
}

func TestASecondCallInAFrameDoesNotRunOnWhatTheFirstGotRidOf(t *testing.T) {
	take := peer.NewMethod[int, peer.Domain]("take")
	for name, c := range map[string]struct {
		getRid func(p, other *player, e peer.Entity) error
		want   error
	}{
		"despawned": {func(p, _ *player, e peer.Entity) error { return p.Despawn(e) }, peer.ErrNoEntity},
		"given":     {func(p, other *player, e peer.Entity) error { return p.Give(e, other.Domain()) }, nil},
		"released":  {func(p, _ *player, e peer.Entity) error { return p.Release(e) }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			r, host, holder, caller := trio(t, peer.Config{})
			coin := r.spawn(holder, peer.ByRequest)
			runs := 0
			holder.frame = func() {
				take.Handle(holder.Peer, func(*peer.Message, int) (peer.Domain, error) {
					runs++
					return holder.Domain(), c.getRid(holder, host, coin)
				})
			}
			host.frame = func() {
				take.Handle(host.Peer, func(*peer.Message, int) (peer.Domain, error) { return host.Domain(), nil })
			}
			first, second := take.Send(caller.Peer, coin, 1), take.Send(caller.Peer, coin, 2)
			must(t, r.await(first.Call))
			if err := r.await(second.Call); !errors.Is(err, c.want) || runs != 1 || err == nil && second.Value() != host.Domain() {
				t.Errorf("the holder's handler ran %d times, and the second call ended with %v, %v", runs, second.Value(), err)
			}
		})
	}
}

func TestARefusalAlwaysMeansThatTheHandlersWritesWereUndone(t *testing.T) {
	hurt := func(p *player, m *peer.Message) error { return health.Set(p.Peer, m.Entity, 0) }
	for name, frame := range map[string]func(p *player){
		"Refuse in the handler": func(p *player) {
			damage.Handle(p.Peer, func(m *peer.Message, _ int) (int, error) {
				m.Refuse("no")
				return 0, hurt(p, m)
			})
		},
		"an outer Atomically fails": func(p *player) {
			_ = p.Atomically(func() error {
				takeDamage(p)
				return errors.New("no")
			})
		},
		"a panic": func(p *player) {
			defer func() { _ = recover() }()
			damage.Handle(p.Peer, func(m *peer.Message, _ int) (int, error) { panic(hurt(p, m)) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, a, b, _ := trio(t, peer.Config{})
			npc := r.spawn(a, health.With(10))
			a.frame = func() { frame(a) }
			fails(t, "the call", r.await(damage.Send(b.Peer, npc, 3).Call), peer.ErrDenied)
			r.Settle()
			everywhere(r, health, npc, 10)
		})
	}
}

func TestOneCallersCallsAreHandledInOrderWhileTheLeaseMoves(t *testing.T) {
	r := newRoom(t, rough)
	caller, holders := r.join(peer.Config{}), []*player{r.join(peer.Config{}), r.join(peer.Config{})}
	log := peer.NewMethod[int, bool]("log")
	book := r.spawn(holders[0], peer.ByRequest)
	var handled []int
	for i, p := range holders {
		p.frame = func() {
			log.Handle(p.Peer, func(_ *peer.Message, n int) (bool, error) {
				handled = append(handled, n)
				return true, nil
			})
			if p.Holds(book) && p.Tick()%20 == 0 {
				must(t, p.Give(book, holders[1-i].Domain()))
			}
		}
	}
	for n := range 200 {
		log.Send(caller.Peer, book, n)
		r.Run(20 * time.Millisecond)
	}
	r.soon(func() bool { return len(handled) >= 200 })
	if !slices.Equal(handled, upTo(200)) {
		t.Errorf("handled in the order %v", handled)
	}
}
