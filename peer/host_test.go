package peer_test

import (
	"slices"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

func TestTheLastSurvivorLearnsThatItIsTheHost(t *testing.T) {
	for _, gap := range []time.Duration{0, 1500 * time.Millisecond, 6 * time.Second} {
		t.Run(gap.String(), func(t *testing.T) {
			r, a, b, last := trio(t, peer.Config{})
			item := r.spawn(a, peer.ByRequest, health.With(1))
			a.machine.Crash()
			r.Run(gap)
			b.machine.Crash()
			r.soon(func() bool { return last.Host() == last.Domain() && last.Holds(item) })
			changes := last.saw(peer.HostChanged)
			equal(t, "the last change of host", changes[len(changes)-1].Domain, last.Domain())
			equal(t, "events", last.story(item), []string{"spawned", "acquired"})
			equal(t, "a newcomer's world", get(health, r.join(peer.Config{}), item), 1)
		})
	}
}

func TestTheHostCanBePassedOnWithNoSpawnOrDespawn(t *testing.T) {
	r, a, b, c := trio(t, peer.Config{})
	r.avatar(a, 0)
	item := r.spawn(b, peer.ByRequest)
	forgetEvents(a, b, c)
	fails(t, "by a member", b.PassHost(c.Domain()), peer.ErrDenied)
	fails(t, "to nobody", a.PassHost(peer.Nobody), peer.ErrNoMember)
	must(t, a.PassHost(c.Domain()))
	r.Run(5 * time.Second)
	for _, p := range []*player{a, b, c} {
		equal(t, "events", p.events, []peer.Event{{Kind: peer.HostChanged, Domain: c.Domain()}})
	}
	must(t, b.Release(item))
	r.passes(item, c)
	c.machine.Leave()
	r.soon(func() bool { return b.Host() == a.Domain() })
}

func TestAKickedPlayerMayReturnAndABannedOneMayNot(t *testing.T) {
	r := newRoom(t, steady)
	host, b, troll := r.join(peer.Config{}), r.join(peer.Config{}), r.join(peer.Config{Key: key(1)})
	fails(t, "by a member", b.Kick(troll.Domain(), false), peer.ErrDenied)
	for _, ban := range []bool{false, true} {
		avatar, item := r.avatar(troll, 0), r.spawn(troll, peer.ByRequest)
		forgetEvents(b)
		must(t, troll.Lock(item, true), host.Kick(troll.Domain(), ban))
		r.Until(3*time.Second, func() bool { return troll.machine.Err() != nil && host.Holds(item) && !exists(b.Peer, avatar) })
		fails(t, "the kicked peer", troll.Err(), peer.ErrKicked)
		equal(t, "left", b.saw(peer.Left), []peer.Event{troll.left(peer.Kicked)})
		if !ban {
			troll = r.join(peer.Config{Key: key(1)})
		}
	}
	host.machine.Leave() // The ban is the room's, and outlasts its host.
	r.Settle()
	fails(t, "a banned key", r.refusal(peer.Config{Key: key(1)}), peer.ErrKicked)
}

func TestAnAuthorityHostsAndCanReserveSpawning(t *testing.T) {
	r := newRoom(t, rough)
	server := r.join(peer.Config{Authority: true, NoClientSpawns: true})
	client := r.join(peer.Config{})
	equal(t, "domain and host", []peer.Domain{server.Domain(), client.Host()}, []peer.Domain{peer.AuthorityDomain, peer.AuthorityDomain})
	fails(t, "a client's spawn", second(client.Spawn()), peer.ErrDenied)
	must(t, second(client.Spawn(peer.Local)))
	pawn := r.spawn(server, peer.ByRequest)
	must(t, server.Give(pawn, client.Domain()))
	r.passes(pawn, client)
	must(t, health.Set(client.Peer, pawn, 3))
	r.Settle()
	everywhere(r, health, pawn, 3)

	r.enter(client, "arena")
	equal(t, "scopes", len(ofKind(client.Peer, peer.ScopeKind)), 1)
	r.enter(client, "arena/pit") // The client holds the scope around this one, and may not spawn.
	equal(t, "scopes", len(ofKind(client.Peer, peer.ScopeKind)), 2)
}

func TestAnAuthorityJoinsARoomThatAcceptsOne(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{AcceptAuthority: true})
	avatar := r.avatar(a, 0)
	server := r.join(peer.Config{Authority: true})
	r.soon(func() bool { return b.Host() == peer.AuthorityDomain })
	equal(t, "its world", slices.Collect(server.Entities()), []peer.Entity{avatar})
}

func TestTheOldestBanLapsesAfter256(t *testing.T) {
	r := newRoom(t, "network: lan")
	host := r.join(peer.Config{})
	for n := range uint64(257) {
		troll := r.join(peer.Config{Key: key(n)})
		must(t, host.Kick(troll.machine.Peer().Domain(), true))
		r.soon(func() bool { return troll.machine.Err() != nil })
	}
	fails(t, "the second", r.refusal(peer.Config{Key: key(1)}), peer.ErrKicked)
	must(t, r.refusal(peer.Config{Key: key(0)}))
}
