package peer_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/signaling"
)

func TestMembersComeWithTheirNamesAndMetadata(t *testing.T) {
	r := newRoom(t, steady)
	a := r.join(peer.Config{Name: "Ada", Meta: map[string]string{"team": "red"}})
	b := r.join(peer.Config{Name: "Bo"})
	want := []peer.Member{{Domain: a.Domain(), Player: a.Player(), Name: "Ada", Meta: map[string]string{"team": "red"}}, {Domain: b.Domain(), Player: b.Player(), Name: "Bo"}}
	slices.SortFunc(want, func(x, y peer.Member) int { return int(x.Domain) - int(y.Domain) })
	for p, other := range map[*player]*player{a: b, b: a} {
		equal(t, "members", p.Members(), want)
		equal(t, "joined", p.saw(peer.Joined), []peer.Event{other.joined()})
		equal(t, "state and host", []any{p.State(), p.Host()}, []any{peer.Connected, a.Domain()})
	}
	if trip := a.RoundTrip(b.Domain()); trip < 55*time.Millisecond || trip > 70*time.Millisecond {
		t.Errorf("the round trip is %v, want about 60ms", trip)
	}
}

func TestEachRefusalHasItsOwnError(t *testing.T) {
	r := newRoom(t, steady)
	a := r.join(peer.Config{Build: "1.2", MaxMembers: 2})
	fails(t, "another build", r.refusal(peer.Config{Build: "1.3"}), peer.ErrBuild)
	fails(t, "another tick rate", r.refusal(peer.Config{Build: "1.2", TickRate: 30}), peer.ErrTickRate)
	fails(t, "a late authority", r.refusal(peer.Config{Build: "1.2", Authority: true}), peer.ErrNoAuthority)
	r.Run(2 * time.Second)
	equal(t, "the state of a host that has refused them all", a.State(), peer.Connected)
	b := r.join(peer.Config{Build: "1.2"})
	err := r.refusal(peer.Config{Build: "1.2"})
	fails(t, "a third of two", err, peer.ErrRoomFull)
	if err != nil && !strings.Contains(err.Error(), "2 of 2") {
		t.Errorf("%q does not give the room's size", err)
	}
	equal(t, "joined", a.saw(peer.Joined), []peer.Event{b.joined()})
	b.machine.Restart() // Its own seat is not taken from it.
	b.machine.Leave()
	r.Settle()
	r.join(peer.Config{Build: "1.2"})
}

func TestABadConfigIsRefusedByName(t *testing.T) {
	for field, cfg := range map[string]peer.Config{
		"Name":           {Name: strings.Repeat("n", 129)},
		"Meta":           {Meta: map[string]string{"k": strings.Repeat("v", 4096)}},
		"Key":            {Key: key(1)[:32]},
		"TickRate":       {TickRate: -1},
		"StreamRate":     {TickRate: 10, StreamRate: 11},
		"MaxMembers":     {MaxMembers: 513},
		"MaxLinks":       {Degree: 8, MaxLinks: 6},
		"Range":          {Range: -1},
		"NoClientSpawns": {NoClientSpawns: true},
		"ICEServers":     {ICEServers: []signaling.ICEServer{{URLs: []string{"turn:"}}}},
	} {
		_, err := peer.Offline(cfg)
		fails(t, field, err, peer.ErrInvalid)
		if err != nil && !strings.Contains(err.Error(), field) {
			t.Errorf("%q does not name %s", err, field)
		}
	}
	_, err := peer.Connect("http://user:secret@localhost/room?token=secret", peer.Config{})
	fails(t, "not a WebSocket URL", err, peer.ErrInvalid)
	if err != nil && strings.Contains(err.Error(), "secret") {
		t.Errorf("%q gives a secret away", err)
	}
}

func TestAPoliteLeaveHandsEverythingOverFirst(t *testing.T) {
	r, leaver, b, c := trio(t, peer.Config{})
	avatar, statue := r.avatar(leaver, 0), r.spawn(leaver, peer.DestroyOnLeave(false), heading.With(0))
	item := r.spawn(leaver, peer.ByRequest, heading.With(0))
	torch, gift := r.spawn(b, peer.ByRequest, peer.DestroyOnLeave(true)), r.spawn(leaver, peer.ByRequest, peer.DestroyOnLeave(true))
	must(t, r.await(leaver.Request(torch)), r.await(c.Request(gift)))
	must(t, leaver.Lock(item, true), heading.Set(leaver.Peer, item, 1), heading.Set(leaver.Peer, statue, 2))
	leaver.machine.Leave()
	r.Until(900*time.Millisecond, func() bool { return len(c.saw(peer.Left)) > 0 })
	equal(t, "held as the leaver goes", b.Holds(item) || c.Holds(item), true)
	r.Settle()
	equal(t, "left", c.saw(peer.Left), []peer.Event{leaver.left(peer.Quit)})
	equal(t, "the leaver", []any{leaver.State(), leaver.Err()}, []any{peer.Closed, nil})
	equal(t, "avatar, torch and gift", []bool{exists(c.Peer, avatar), exists(c.Peer, torch), exists(c.Peer, gift)}, []bool{false, false, true})
	equal(t, "state of the others", []peer.State{b.State(), c.State()}, []peer.State{peer.Connected, peer.Connected})
	everywhere(r, heading, item, 1)
	everywhere(r, heading, statue, 2)
}

func TestACrashedPlayersAvatarIsHiddenAfterFiveSeconds(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{})
	avatar := r.avatar(b, 0)
	forgetEvents(a)
	b.machine.Crash()
	r.Run(4500 * time.Millisecond)
	equal(t, "events so far", a.events, nil)
	r.Run(2500 * time.Millisecond)
	equal(t, "events", a.events, []peer.Event{b.left(peer.TimedOut), {Kind: peer.Despawned, Entity: avatar}})
	equal(t, "shown to a late joiner", exists(r.join(peer.Config{}).Peer, avatar), false)
}

func TestAPlayerWhoRestartsGetsTheirDomainAndAvatarBack(t *testing.T) {
	for name, c := range map[string]struct {
		host  bool
		away  time.Duration
		story []string
	}{
		"at once":           {false, 0, nil},
		"the host, at once": {true, 0, nil},
		"after a while":     {false, 30 * time.Second, []string{"despawned", "spawned"}},
	} {
		t.Run(name, func(t *testing.T) {
			r, host, p, other := trio(t, peer.Config{})
			if c.host {
				p = host
			}
			domain, avatar := p.Domain(), r.spawn(p, health.With(7))
			forgetEvents(other)
			p.machine.Crash()
			r.Run(c.away)
			p.machine.Restart()
			equal(t, "as it joins", []any{p.Domain(), p.Holds(avatar), get(health, p, avatar)}, []any{domain, true, 7})
			must(t, health.Set(p.Peer, avatar, 8))
			if fresh := r.spawn(p); fresh <= avatar {
				t.Errorf("minted %v after %v", fresh, avatar)
			}
			r.Run(6 * time.Second)
			everywhere(r, health, avatar, 8)
			equal(t, "what another saw of the avatar", other.story(avatar), c.story)
			equal(t, "times that it left and joined", len(other.saw(peer.Left, peer.Joined)), len(c.story))
		})
	}
}

func TestASecondCopyWithTheSameKeyReplacesTheFirst(t *testing.T) {
	r := newRoom(t, steady)
	r.join(peer.Config{})
	old := r.join(peer.Config{Key: key(1)})
	avatar := r.avatar(old, 0)
	again := r.join(peer.Config{Key: key(1)})
	r.soon(func() bool { return old.machine.Err() != nil && again.Holds(avatar) })
	fails(t, "the first", old.Err(), peer.ErrReplaced)
	r.Settle()
}

func TestTheRoomOutlivesItsServer(t *testing.T) {
	r, a, b, c := trio(t, peer.Config{})
	forgetEvents(a, b, c)
	r.Do("signal: down")
	r.Run(3 * time.Second)
	equal(t, "connected to the server", a.Stats().ServerConnected, false)
	item := r.spawn(a, peer.ByRequest)
	must(t, r.await(b.Request(item)))
	r.Do("signal: up")
	equal(t, "a newcomer has the world", exists(r.join(peer.Config{}).Peer, item), true)
	equal(t, "events", a.saw(peer.Left, peer.StateChanged, peer.HostChanged), nil)
}

func TestMemberFindsThoseWhoAreHere(t *testing.T) {
	r := newRoom(t, steady)
	a, b := r.join(peer.Config{}), r.join(peer.Config{Name: "Bo"})
	bo, here := a.Member(b.Domain())
	equal(t, "member", []any{bo.Name, here}, []any{"Bo", true})
	b.machine.Leave()
	r.Settle()
	_, here = a.Member(b.Domain())
	equal(t, "here after its leave", here, false)
	equal(t, "the state of one who is left alone", a.State(), peer.Connected)
}

func TestFoundAfterAndLeaveTimeoutBoundTheirWaits(t *testing.T) {
	r := newRoom(t, steady)
	cfg := peer.Config{FoundAfter: 3 * time.Second, LeaveTimeout: 2 * time.Second, LinkTimeout: time.Minute}
	a := r.join(cfg)
	if took := r.Now(); took < 3*time.Second || took > 4*time.Second {
		t.Errorf("the room was founded at %v, want just after 3 s", took)
	}
	r.join(cfg).machine.Crash()
	r.spawn(a)
	a.machine.Leave()
	r.Run(1900 * time.Millisecond)
	equal(t, "state while its last write is unacknowledged", a.State(), peer.Connected)
	r.Until(time.Second, func() bool { return a.State() == peer.Closed })
}

func TestAPeerThatIsNotInARoomRefusesEverythingAndNeverPanics(t *testing.T) {
	p := newRoom(t, steady).Start(peer.Config{}, nil).Peer()
	chat := peer.NewChannel[string]("chat", peer.Unreliable)
	for _, want := range []error{peer.ErrNotReady, peer.ErrClosed} {
		for i, err := range []error{
			second(p.Spawn()), health.Set(p, 1, 1), health.Remove(p, 1), p.Despawn(1), p.Replicate(1, false), p.SetFocus(1, true),
			p.Request(1).Err(), p.Give(1, 2), p.Release(1), p.Lock(1, true), p.Commit(), p.PassHost(1), p.Kick(1, true),
			p.Enter("a"), p.Subscribe("a", true), p.Move(1, "a"),
			chat.Send(p, 1, "").Err(), chat.Broadcast(p, ""), damage.Send(p, 1, 1).Err(),
		} {
			fails(t, fmt.Sprint("call ", i), err, want)
		}
		_, scoped := p.Scope("a")
		equal(t, "what it has", []any{scoped, len(p.Members()), len(p.Update()), len(p.Inspect().Entities), len(p.Stats().Links)}, []any{false, 0, 0, 0, 0})
		must(t, p.Close())
	}
}

func TestARoomHolds32ByDefault(t *testing.T) {
	r := newRoom(t, "network: lan")
	host := r.join(peer.Config{})
	for range 31 {
		r.Start(peer.Config{}, nil)
	}
	r.soon(func() bool { return len(host.machine.Peer().Members()) == 32 })
	fails(t, "one more", r.refusal(peer.Config{}), peer.ErrRoomFull)
}
