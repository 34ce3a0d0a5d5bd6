package peer_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

// damage replies with the health that is left.
var damage = peer.NewMethod[int, int]("damage")

func takeDamage(p *player) {
	damage.Handle(p.Peer, func(m *peer.Message, amount int) (int, error) {
		left := get(health, p, m.Entity) - amount
		if err := health.Set(p.Peer, m.Entity, left); err != nil || left >= 0 {
			return left, err
		}
		return 0, errors.New("overkill")
	})
}

func TestAThousandHitsOnAnNPCThatKeepsChangingHandsTakeExactlyAThousand(t *testing.T) {
	r := newRoom(t, rough)
	players := []*player{r.join(peer.Config{}), r.join(peer.Config{}), r.join(peer.Config{}), r.join(peer.Config{})}
	npc := r.spawn(players[0], peer.ByRequest, health.With(1500))
	var hits []peer.Reply[int]
	handoffs := 0
	for i, p := range players {
		p.frame = func() {
			if takeDamage(p); len(hits) == 1000 {
				return
			}
			hits = append(hits, damage.Send(p.Peer, npc, 1))
			if p.Holds(npc) && p.Tick()%4 == 0 {
				handoffs++
				must(t, p.Give(npc, players[(i+1)%len(players)].Domain()))
			}
		}
	}
	r.soon(func() bool { return len(hits) == 1000 })
	left := map[int]bool{}
	for _, hit := range hits {
		must(t, r.await(hit.Call))
		left[hit.Value()] = true
	}
	r.Settle()
	everywhere(r, health, npc, 500)
	equal(t, "different replies", len(left), 1000)
	if handoffs < 20 {
		t.Errorf("it changed hands only %d times", handoffs)
	}
}

func TestAFailedHandlerRefusesAndItsWritesAreUndone(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{})
	npc := r.spawn(a, health.With(10))
	a.frame = func() { takeDamage(a) }
	first, over, last := damage.Send(b.Peer, npc, 4), damage.Send(b.Peer, npc, 7), damage.Send(b.Peer, npc, 1)
	must(t, r.await(first.Call), r.await(last.Call))
	if err := over.Err(); !errors.Is(err, peer.ErrDenied) || !strings.Contains(err.Error(), "overkill") {
		t.Errorf("got %v, want a denial with the handler's reason", err)
	}
	equal(t, "replies", []int{first.Value(), last.Value()}, []int{6, 5})
	fails(t, "another type", r.await(peer.NewMethod[string, int]("damage").Send(b.Peer, npc, "x").Call), peer.ErrDenied)
	r.Settle()
	everywhere(r, health, npc, 5)
}

func TestAMessageToASharedEntityGoesToItsSupervisor(t *testing.T) {
	r, host, b, c := trio(t, peer.Config{})
	boss := r.spawn(b, peer.Shared, health.With(10))
	host.frame = func() { takeDamage(host) }
	must(t, r.await(damage.Send(b.Peer, boss, 1).Call), r.await(damage.Send(host.Peer, boss, 2).Call))
	r.Settle()
	everywhere(r, health, boss, 7)
	equal(t, "messages at the others", slices.Concat(b.saw(peer.Received), c.saw(peer.Received)), nil)
}

func TestAMessageFollowsTheLeaseAwayFromAStalledHolder(t *testing.T) {
	r, host, b, c := trio(t, peer.Config{})
	npc := r.spawn(b, peer.ByRequest, health.With(10))
	host.frame, b.frame = func() { takeDamage(host) }, func() { takeDamage(b) }
	b.machine.Stall(4 * time.Second)
	hit := damage.Send(c.Peer, npc, 3)
	r.Until(2*time.Second, hit.Done)
	must(t, hit.Err())
	r.Settle()
	everywhere(r, health, npc, 7)
}

func TestAHolderThatDiesWithAMessageLeavesTheOutcomeUnknown(t *testing.T) {
	r, host, b, c := trio(t, peer.Config{})
	npc := r.spawn(b, peer.ByRequest, health.With(10))
	host.frame = func() { takeDamage(host) }
	b.frame = func() {
		if len(b.saw(peer.Received)) > 0 {
			b.machine.Crash()
		}
	}
	fails(t, "the call", r.await(damage.Send(c.Peer, npc, 3).Call), peer.ErrUnknownOutcome)
	r.Settle()
	everywhere(r, health, npc, 10)
	must(t, r.await(damage.Send(c.Peer, npc, 1).Call))
}

func TestCloseEndsTheCallsThatAreWaiting(t *testing.T) {
	p := offline(t, peer.Config{})
	npc, err := p.Spawn(health.With(1))
	hit := damage.Send(p, npc, 1)
	must(t, err, p.Close())
	fails(t, "a call in progress", hit.Err(), peer.ErrClosed)
	fails(t, "a later call", damage.Send(p, npc, 1).Err(), peer.ErrClosed)
	fails(t, "a later write", health.Set(p, npc, 2), peer.ErrClosed)
}

func TestACommitBeforeTheHandlerDoesNotAnswerForIt(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{})
	npc := r.spawn(a, health.With(10))
	a.frame = func() {
		must(t, a.Commit())
		takeDamage(a)
	}
	hit, over := damage.Send(b.Peer, npc, 4), damage.Send(b.Peer, npc, 7)
	must(t, r.await(hit.Call))
	equal(t, "reply", hit.Value(), 6)
	fails(t, "a refused message", r.await(over.Call), peer.ErrDenied)
}

func TestAMessageIsRefusedIfAStallVoidsWhatItsHandlerWrote(t *testing.T) {
	for name, c := range map[string]peer.Component[int]{"reliable": health, "streamed": peer.NewComponent[int]("health", peer.Streamed)} {
		t.Run(name, func(t *testing.T) {
			r, host, b, sender := trio(t, peer.Config{})
			npc := r.spawn(b, peer.ByRequest, c.With(10))
			b.machine.Stall(time.Minute) // The test runs its frames.
			hit := damage.Send(sender.Peer, npc, 3)
			r.Run(200 * time.Millisecond)
			b.Update()
			damage.Handle(b.Peer, func(m *peer.Message, amount int) (int, error) { return 0, c.Set(b.Peer, m.Entity, 10-amount) })
			r.soon(func() bool { return host.Holds(npc) })
			b.Update()
			fails(t, "the call", r.await(hit.Call), peer.ErrDenied)
			r.Settle()
			everywhere(r, c, npc, 10)
		})
	}
}

func TestACallToAGameThatNeverAnswersEndsAtCallTimeout(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{CallTimeout: 2 * time.Second})
	npc := r.spawn(a, health.With(10))
	a.machine.Stall(time.Minute)
	hit := damage.Send(b.Peer, npc, 1)
	r.Run(1900 * time.Millisecond)
	equal(t, "ended early", hit.Done(), false)
	r.Until(300*time.Millisecond, hit.Done)
	fails(t, "the call", hit.Err(), peer.ErrUnknownOutcome)
}

func TestACallIsPendingFromWhenItIsMadeUntilItIsDone(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{})
	npc := r.spawn(a, health.With(10))
	a.frame = func() { takeDamage(a) }
	var hit peer.Reply[int]
	state := func() string { return fmt.Sprint(hit.Pending(), hit.Done(), hit.Err(), hit.Value()) }
	equal(t, "not made", state(), "false false <nil> 0")
	hit = damage.Send(b.Peer, npc, 3)
	equal(t, "on its way", state(), "true false <nil> 0")
	r.soon(hit.Done)
	equal(t, "answered", state(), "false true <nil> 7")
}
