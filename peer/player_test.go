package peer_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

func TestAMemberCanChangeItsNameAndMetadata(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{Name: "Ada"})
	no, ready := errors.New("no"), map[string]string{"ready": "yes"}
	fails(t, "a long name", a.Describe(strings.Repeat("n", 129), nil), peer.ErrInvalid)
	fails(t, "Atomically", a.Atomically(func() error { return errors.Join(a.Describe("never", nil), no) }), no)
	r.Settle()
	a.frame = func() { must(t, a.Describe("Ada L.", ready)) }
	r.Run(time.Second)
	want := peer.Member{Domain: a.Domain(), Player: a.Player(), Name: "Ada L.", Meta: ready}
	equal(t, "events", b.saw(peer.MemberChanged), []peer.Event{{Kind: peer.MemberChanged, Domain: a.Domain(), Member: &want}})
	equal(t, "as it sees itself", a.asMember(), &want)
	late, _ := r.join(peer.Config{}).Member(a.Domain())
	equal(t, "to a late joiner", late, want)
}

func TestAPlayerWhoRestartsIsBackInItsScopesAndHearsOfAllThatItHolds(t *testing.T) {
	for _, away := range []time.Duration{0, 30 * time.Second} {
		r, a, b, _ := trio(t, peer.Config{})
		r.enter(b, "cave")
		must(t, b.Subscribe("tower", true))
		avatar, chest := r.spawn(b, peer.In("cave"), peer.Focus, peer.At(0, 0)), r.spawn(b, peer.In("home"), peer.DestroyOnLeave(false))
		bat, bell, fish := r.spawn(a, peer.In("cave")), r.spawn(a, peer.In("tower")), r.spawn(a, peer.In("lake"))
		b.machine.Crash()
		r.Run(away)
		forgetEvents(b)
		b.machine.Restart()
		r.Settle()

		me, _ := a.Member(b.Domain())
		equal(t, "scope, and Entered events", []any{me.Scope, len(b.saw(peer.Entered))}, []any{"cave", 1})
		for e, want := range map[peer.Entity][]string{avatar: {"shown", "acquired"}, chest: {"shown", "acquired"}, bat: {"shown"}, bell: {"shown"}, fish: nil} {
			story := strings.NewReplacer("spawned", "shown", "appeared", "shown").Replace(strings.Join(b.story(e), " "))
			equal(t, "the events of what is in "+info(a.Peer, e).Scope, strings.Fields(story), want)
		}
	}
}

func TestWhatAPlayerLeavesBehindIsItsOwnAgainUnlessTheHostRemovesIt(t *testing.T) {
	r := newRoom(t, steady)
	host, ada := r.join(peer.Config{}), r.join(peer.Config{Key: key(1)})
	bag, tent := r.spawn(ada, peer.DestroyOnLeave(false), health.With(3)), r.spawn(ada, peer.DestroyOnLeave(false))
	r.avatar(ada, 0)
	ada.machine.Leave()
	r.soon(func() bool { return host.Holds(tent) })
	equal(t, "her belongings", slices.Collect(host.Belongings(ada.Player())), []peer.Entity{bag, tent})
	must(t, host.Despawn(tent))

	ada = r.join(peer.Config{Key: key(1)})
	r.passes(bag, ada)
	equal(t, "when she is back", slices.Collect(ada.Belongings(ada.Player())), []peer.Entity{bag})
	everywhere(r, health, bag, 3)
}
