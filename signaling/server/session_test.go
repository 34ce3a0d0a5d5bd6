package server

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dunlin/dunlin/signaling"
	"github.com/dunlin/dunlin/signaling/lobby"
)

// stay is a session, and what its latest socket has heard.
type stay struct {
	t       *testing.T
	path    string
	session *signaling.Session
	conn    signaling.Conn

	mu    sync.Mutex
	met   map[signaling.PeerID]bool
	ended error
}

func newStay(t *testing.T, url string) *stay {
	if rest, absolute := strings.CutPrefix(url, "ws://"); absolute {
		_, path, _ := strings.Cut(rest, "/")
		url = "/" + path
	}
	return &stay{t: t, path: url, session: signaling.NewSession(signaling.WebSocket{KeepAlive: patience})}
}

func (s *site) stay(url string) *stay {
	s.t.Helper()
	return newStay(s.t, url).redial(s)
}

func (p *stay) try(s *site) error {
	conn, err := p.session.Dial(p.t.Context(), "ws"+s.web.URL[len("http"):]+p.path)
	if err != nil {
		return err
	}
	p.t.Cleanup(func() { _ = conn.Close() })
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conn, p.met, p.ended = conn, map[signaling.PeerID]bool{}, nil
	go func() {
		for err := error(nil); err == nil; {
			var event signaling.Event
			event, err = conn.Receive()
			p.mu.Lock()
			if p.conn == conn {
				p.met[event.Peer], p.ended = event.Kind != signaling.PeerLeft, err
			}
			p.mu.Unlock()
		}
	}()
	return nil
}

func (p *stay) redial(s *site) *stay {
	p.t.Helper()
	if err := p.try(s); err != nil {
		p.t.Fatal(err)
	}
	return p
}

func (p *stay) drop() { _ = p.conn.Close() }

func (p *stay) awaitEnd() error {
	p.t.Helper()
	var err error
	eventually(p.t, "the socket ends", func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		err = p.ended
		return err != nil
	})
	return err
}

// together waits until each has had a signal from each other. By then each has
// also read the passes that were sent before.
func together(players ...*stay) {
	for _, p := range players {
		p.mu.Lock()
		clear(p.met)
		p.mu.Unlock()
	}
	for _, to := range players {
		for _, from := range players {
			to.t.Helper()
			eventually(to.t, "they are in one group", func() bool {
				_ = from.conn.Send(to.conn.ID(), []byte("1"))
				to.mu.Lock()
				defer to.mu.Unlock()
				return from == to || to.met[from.conn.ID()]
			})
		}
	}
}

func (s *site) awaitSockets(n int) {
	s.t.Helper()
	eventually(s.t, fmt.Sprint("there are ", n, " sockets"), func() bool { return s.census().members == n })
}

// restart stops the server, lets the players read its last words, and starts another.
func (s *site) restart(players ...*stay) *site {
	s.t.Helper()
	s.stop()
	for _, p := range players {
		_ = p.awaitEnd()
	}
	return serve(s.t, s.config)
}

func statusOf(err error) int {
	if refused, ok := errors.AsType[*signaling.RefusedError](err); ok {
		return refused.Status
	}
	if later, ok := errors.AsType[*signaling.UnavailableError](err); ok {
		return later.Status
	}
	return 0
}

func TestARedialReturnsToItsOwnMatch(t *testing.T) {
	const duel = "/duel?next=2"
	s := serve(t, Config{}) // with no secret
	a, b, c, d, waiter := s.stay(duel), s.stay(duel), s.stay(duel), s.stay(duel), s.stay(duel)
	together(a, b)
	together(c, d)
	a.drop()
	together(a.redial(s), b)
	together(c.redial(s), d) // before the server knows that its last socket is dead

	s = s.restart(a, b, c, d, waiter)
	newcomer := s.stay(duel)
	for _, p := range []*stay{a, c, waiter, b, d} {
		p.redial(s)
	}
	together(a, b)
	together(c, d)
	together(waiter, newcomer)
}

func TestAMatchThatIsFillingKeepsTheSeatOfAPlayerWhoseSocketIsDown(t *testing.T) {
	for _, restart := range []bool{false, true} {
		const trio = "/trio?next=3"
		s := serve(t, Config{})
		a, b := s.stay(trio), s.stay(trio)
		together(a, b)
		b.drop()
		s.awaitSockets(1)
		if restart {
			s = s.restart(a)
			a.redial(s)
		}
		c, d := s.stay(trio), s.stay(trio)
		b.redial(s)
		if restart { // b's pass might have listed a third player, so c was not let in
			together(a, b, s.stay(trio))
			together(c, d, s.stay(trio))
		} else {
			together(a, b, c)
			together(d, s.stay(trio), s.stay(trio))
		}
	}
}

func TestNobodyIsMatchedWithAWaiterWhoHasGone(t *testing.T) {
	s := serve(t, Config{})
	s.stay("/duel?next=2").drop()
	s.awaitSockets(0)
	together(s.stay("/duel?next=2"), s.stay("/duel?next=2"))
}

func TestALobbysSeatIsHeldUntilAGoodbyeABanOrItsTimeIsUp(t *testing.T) {
	for name, free := range map[string]func(*site, *lobby.Owner, *stay){
		"goodbye": func(s *site, _ *lobby.Owner, p *stay) {
			p.redial(s).session.Leave()
			p.drop()
			s.awaitSockets(1)
		},
		"ban":  func(_ *site, o *lobby.Owner, _ *stay) { update(t, o, lobby.Change{Ban: []string{"bob"}}) },
		"time": func(s *site, _ *lobby.Owner, _ *stay) { s.sweep(time.Now().Add(s.config.SeatHold)) },
	} {
		s := serve(t, Config{TokenSecret: tokenSecret})
		owner := s.create("alice", lobby.Settings{Name: name, MaxPlayers: 2})
		code := owner.Room.Code
		early := s.join("eve", code, "", nil)
		s.stay(owner.URL)
		bob := s.stay(s.join("bob", code, "", nil).URL)
		bob.drop()
		s.awaitSockets(1)

		s.join("eve", code, "", lobby.ErrFull)
		s.refuses(409, "room_full", early.URL)
		if open := s.names("eve", lobby.Filter{Open: true}); open != "" {
			t.Errorf("%s is offered", open)
		}
		free(s, owner, bob)
		s.dial(early.URL)
	}
}

func TestPlayersBringBackALobbysCapAndBansAfterARestart(t *testing.T) {
	s := serve(t, Config{TokenSecret: tokenSecret, Secret: rand.Text(), Settle: time.Minute, MaxMessage: 200})
	owner := s.create("alice", lobby.Settings{Name: "Den", MaxPlayers: 3}) // who never dials
	code := owner.Room.Code
	early, trollsTicket := s.join("eve", code, "", nil), s.join("troll", code, "", nil)
	bob, cy, troll := s.stay(s.join("bob", code, "", nil).URL), s.stay(s.join("cy", code, "", nil).URL), s.stay(trollsTicket.URL)
	update(t, owner, lobby.Change{Ban: []string{"troll"}})
	_ = troll.awaitEnd()
	s.awaitSockets(2)
	di := s.stay(s.join("di", code, "", nil).URL)

	s = s.restart(bob, cy, di)
	if err := newStay(t, early.URL).try(s); statusOf(err) != http.StatusServiceUnavailable {
		t.Errorf("a newcomer who dials before any player: %v", err)
	}
	troll.redial(s) // with a record from before its ban
	bob.redial(s)
	if err := troll.awaitEnd(); statusOf(err) != http.StatusForbidden {
		t.Errorf("the banned player's socket ended with %v", err)
	}
	s.refuses(403, "banned", trollsTicket.URL)
	s.awaitSockets(1)
	s.join("eve", code, "", lobby.ErrFull)
	s.refuses(409, "room_full", early.URL)
	together(bob, cy.redial(s), di.redial(s))
}

func TestASeatIsHeldWhenItsNodeDies(t *testing.T) {
	t.Parallel()
	nodes, _ := threeNodes(t, Config{})
	owner := nodes[0].create("", lobby.Settings{MaxPlayers: 2})
	a, b := nodes[0].stay(owner.URL), nodes[1].stay(nodes[1].join("", owner.Room.Code, "", nil).URL)
	together(a, b)
	nodes[1].kill()
	nodes[2].awaitSockets(1)
	nodes[2].join("", owner.Room.Code, "", lobby.ErrFull)
	together(a, b.redial(nodes[2]))
}

func TestAStockSocketHearsNothingOfSessions(t *testing.T) {
	s := serve(t, Config{TokenSecret: tokenSecret})
	owner := s.create("alice", lobby.Settings{})
	stock, bob := s.dial(owner.URL), s.stay(s.join("bob", owner.Room.Code, "", nil).URL)
	update(t, owner, lobby.Change{Name: new("renamed")})
	stock.write(`"KeepAlive"`)
	_ = bob.conn.Send(signaling.PeerID(stock.id), []byte("1"))
	other := &client{id: string(bob.conn.ID())}
	stock.expect(newPeer(other), signalFrom(other, "1"))
	if want := `{"IdAssigned":"` + stock.id + `"}`; stock.greeting != want {
		t.Errorf("greeted with %s", stock.greeting)
	}
}

func TestASocketThatAsksHasItsKeepAliveAnsweredEvenWhileItIsSlowed(t *testing.T) {
	t.Parallel()
	s := serve(t, Config{MessageRate: 1, LimitLoopback: true})
	c := s.dial("/r?echo=1")
	c.write(`"KeepAlive"`)
	c.expect(`"KeepAlive"`)
	for range 3 { // over the burst, by 28 s
		c.write(strings.Repeat(" ", 60_000))
	}
	c.expect(`"KeepAlive"`)
}
