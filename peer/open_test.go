package peer_test

import (
	"context"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/signaling"
	"github.com/dunlin/dunlin/signaling/server"
)

// These tests run on real WebRTC, over loopback.

// patient does not take a loaded machine for a dead one.
var patient = peer.Config{Loopback: true, LinkTimeout: 20 * time.Second, StallTimeout: time.Minute, JoinTimeout: time.Minute}

func serve(t *testing.T, cfg server.Config) (url string) {
	running := goleak.IgnoreCurrent()
	t.Cleanup(func() { goleak.VerifyNone(t, running) })
	handler := server.New(cfg)
	web := httptest.NewServer(handler)
	t.Cleanup(func() {
		handler.Close()
		web.Close()
	})
	return "ws" + strings.TrimPrefix(web.URL, "http") + "/meadow"
}

func playUntil(t *testing.T, done func() bool, peers ...*peer.Peer) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("not done within a minute")
		}
		for _, p := range peers {
			p.Update()
		}
	}
}

func TestALoadedWorldCanBeOpenedToOthers(t *testing.T) {
	url := serve(t, server.Config{})
	golden, err := os.ReadFile(goldenWorld)
	must(t, err)
	founder := load(t, golden, patient)
	equal(t, "state and host", []any{founder.State(), founder.Host()}, []any{peer.Alone, founder.Domain()})
	must(t, second(founder.Spawn(label.With("made offline"))), founder.Open(url))
	fails(t, "opening twice", founder.Open(url), peer.ErrInvalid)
	playUntil(t, func() bool { return founder.Stats().ServerConnected && founder.State() == peer.Connected }, founder)

	guest, err := peer.Join(t.Context(), url, patient)
	must(t, err)
	defer guest.Close()
	playUntil(t, func() bool { return len(founder.Members()) == 2 && len(guest.Members()) == 2 }, founder, guest)
	equal(t, "the guest's world", describe(guest), describe(founder))
	brass := ofKind(guest, "key")[0]
	call := guest.Request(brass)
	playUntil(t, call.Done, founder, guest)
	must(t, call.Err(), label.Set(guest, brass, "bent"), guest.Close())
	playUntil(t, func() bool { return founder.Holds(brass) }, founder)
	got, _ := label.Get(founder, brass)
	equal(t, "the guest's last write", got, "bent")
}

func TestTwoOfflineWorldsMergeWhenOpened(t *testing.T) {
	url := serve(t, server.Config{})
	a, b := offline(t, patient), offline(t, patient)
	village(t, a)
	village(t, b)
	must(t, a.Open(url), b.Open(url))
	playUntil(t, func() bool { return len(describe(a)) == 8 && len(describe(b)) == 8 && a.Host() == b.Host() }, a, b)
	equal(t, "worlds", describe(a), describe(b))
}

func TestMembersHaveTheSubjectsOfTheirTokensAndABanCoversTheSubject(t *testing.T) {
	const secret = "for this test"
	url := serve(t, server.Config{TokenSecret: secret})
	as := func(subject string) peer.Config {
		cfg := patient
		cfg.Signaling = signaling.WebSocket{Token: func(context.Context) (string, error) {
			return server.Token{Subject: subject, Expires: time.Now().Add(time.Hour)}.Sign(secret)
		}}
		return cfg
	}
	connect := func(subject string) *peer.Peer {
		p, err := peer.Connect(url, as(subject))
		must(t, err)
		t.Cleanup(func() { _ = p.Close() })
		return p
	}
	subjects := func(p *peer.Peer) (all []string) {
		for _, m := range p.Members() {
			all = append(all, m.Subject)
		}
		slices.Sort(all)
		return all
	}
	host := offline(t, as("ada")) // It has its seat before it has a subject.
	must(t, host.Open(url))
	playUntil(t, func() bool { return host.Stats().ServerConnected }, host)
	troll := connect("troll")
	want := []string{"ada", "troll"}
	playUntil(t, func() bool { return slices.Equal(subjects(host), want) && slices.Equal(subjects(troll), want) }, host, troll)

	must(t, host.Kick(troll.Domain(), true))
	newKey := connect("troll")
	playUntil(t, func() bool { return newKey.State() != peer.Connecting }, host, troll, newKey)
	fails(t, "the same subject with a new key", newKey.Err(), peer.ErrKicked)
}
