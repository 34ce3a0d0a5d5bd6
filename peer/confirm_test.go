package peer_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

var (
	coins = peer.NewComponent[int]("coins", peer.Confirmed)
	sack  = peer.NewComponent[[]string]("sack", peer.Confirmed)
)

// party returns a steady room of players with keys, of which the first is the host.
func party(t *testing.T, size int, cfg peer.Config) (room, []*player) {
	t.Helper()
	r := newRoom(t, steady)
	var players []*player
	for i := range size {
		cfg.Key = key(uint64(i + 1))
		players = append(players, r.join(cfg))
	}
	r.Run(time.Second)
	return r, players
}

// decide runs until a call has ended, however long its side waits for a quorum.
func (r room) decide(call *peer.Call) error {
	r.t.Helper()
	r.Until(time.Minute, call.Done)
	return call.Err()
}

// mint spawns a scarce entity, and waits until every peer has it.
func (r room) mint(p *player, opts ...peer.SpawnOption) (e peer.Entity) {
	r.t.Helper()
	must(r.t, r.decide(p.Confirm(func() (err error) {
		e, err = p.Spawn(opts...)
		return err
	})))
	r.soon(func() bool { return r.all(func(p *peer.Peer) bool { return exists(p, e) }) })
	return e
}

func (p *player) earn(e peer.Entity, amount int) error {
	return coins.Set(p.Peer, e, get(coins, p, e)+amount)
}

func (p *player) deposit(e peer.Entity, amount int) *peer.Call {
	return p.Confirm(func() error { return p.earn(e, amount) })
}

func (p *player) take(item, bag peer.Entity) *peer.Call {
	return p.Confirm(func() error {
		return errors.Join(sack.Set(p.Peer, bag, append(get(sack, p, bag), info(p.Peer, item).Kind)), p.Despawn(item))
	})
}

func TestOfTwoWhoTakeOneSwordOneIsToldWhyNot(t *testing.T) {
	r, all := party(t, 3, peer.Config{})
	host, b, c := all[0], all[1], all[2]
	for name, sword := range map[string]peer.Entity{
		"scarce":   r.mint(host, peer.Kind("sword"), peer.Shared),
		"ordinary": r.spawn(host, peer.Kind("sword"), peer.Shared),
	} {
		bags := []peer.Entity{r.spawn(b), r.spawn(c)}
		for _, p := range all {
			p.frame = func() {
				swords := len(get(sack, p, bags[0])) + len(get(sack, p, bags[1]))
				if exists(p.Peer, sword) {
					swords++
				}
				equal(t, name+" swords in a frame", swords, 1)
			}
		}
		first, second := b.take(sword, bags[0]), c.take(sword, bags[1])
		equal(t, "what shows before the answer", exists(b.Peer, sword), true)
		errs := []error{r.decide(first), r.decide(second)}
		winner := slices.Index(errs, nil)
		if winner < 0 {
			t.Fatalf("nobody got the %s sword: %v", name, errs)
		}
		fails(t, "the loser", errs[1-winner], peer.ErrConflict)
		r.Run(time.Second)
		everywhere(r, sack, bags[winner], []string{"sword"})
		equal(t, "the winner's events", all[1+winner].story(sword), []string{"spawned", "despawned"})
		fails(t, "a late taker", host.take(sword, bags[0]).Err(), peer.ErrConflict)
		for _, p := range all {
			p.frame = nil
		}
	}
}

func TestAnOfflineWorldConfirmsInOneUpdate(t *testing.T) {
	p := offline(t, peer.Config{})
	var chest peer.Entity
	for want := 1; want <= 3; want++ {
		call := p.Confirm(func() (err error) {
			if chest == 0 {
				chest, err = p.Spawn(peer.Keyed("chest"), health.With(7))
			}
			return errors.Join(err, coins.Set(p, chest, want))
		})
		p.Update()
		got, _ := coins.Get(p, chest)
		equal(t, "done, coins and held", fmt.Sprint(call.Done(), call.Err(), got, p.Holds(chest)), fmt.Sprint(true, nil, want, true))
	}
}

func TestATransactionRunsAgainstWhatItReadOrNotAtAll(t *testing.T) {
	r, all := party(t, 3, peer.Config{})
	a, b := all[0], all[2]
	left, right := r.mint(a, peer.Shared, coins.With(1)), r.mint(a, peer.Shared, coins.With(1))
	oneOf := func(what string, first, second *peer.Call) {
		t.Helper()
		if x, y := r.decide(first), r.decide(second); (x == nil) == (y == nil) || !errors.Is(errors.Join(x, y), peer.ErrConflict) {
			t.Errorf("%s: got %v and %v, want one conflict", what, x, y)
		}
		r.Run(time.Second)
	}

	// Each empties one chest, provided that the other has a coin.
	empty := func(p *player, this, other peer.Entity) *peer.Call {
		return p.Confirm(func() error { return coins.Set(p.Peer, this, 1-get(coins, p, other)) })
	}
	oneOf("write skew", empty(a, left, right), empty(b, right, left))

	// Each spawns a third chest, provided that there are two.
	third := func(p *player) *peer.Call {
		return p.Confirm(func() error {
			for range coins.All(p.Peer) {
			}
			return second(p.Spawn(peer.Shared, coins.With(0)))
		})
	}
	oneOf("phantom", third(a), third(b))

	blind := func(p *player) *peer.Call { return p.Confirm(func() error { return coins.Set(p.Peer, left, 5) }) }
	first, next := blind(a), blind(b)
	must(t, r.decide(first), r.decide(next))
}

func TestAKeyedSpawnHappensOnce(t *testing.T) {
	r, all := party(t, 4, peer.Config{})
	boss := func(p *player) *peer.Call {
		return p.Confirm(func() error { return second(p.Spawn(peer.Keyed("boss"), peer.Kind("boss"), peer.Shared)) })
	}
	var calls []*peer.Call
	for _, p := range all {
		calls = append(calls, boss(p))
	}
	spawned := 0
	for _, call := range calls {
		if err := r.decide(call); err == nil {
			spawned++
		} else {
			fails(t, "a second boss", err, peer.ErrConflict)
		}
	}
	r.Run(time.Second)
	e, _ := all[0].Keyed("boss")
	equal(t, "calls that succeeded", spawned, 1)
	for _, p := range all {
		equal(t, "bosses", ofKind(p.Peer, "boss"), []peer.Entity{e})
		equal(t, "Spawned events", len(p.saw(peer.Spawned)), 1)
	}

	must(t, r.decide(all[1].Confirm(func() error { return all[1].Despawn(e) })))
	late := r.join(peer.Config{})
	equal(t, "a newcomer knows the key in its first frame", isThere(late.Keyed("boss")), true)
	fails(t, "after its death", r.decide(boss(late)), peer.ErrConflict)
}

func isThere[T any](_ T, ok bool) bool { return ok }

func TestWhatConfirmRefusesChangesNothing(t *testing.T) {
	r, all := party(t, 2, peer.Config{Validate: func(name string, value peer.Raw) error {
		if name == "coins" && bytes.Equal(value, []byte{13}) {
			return errors.New("unlucky")
		}
		return nil
	}})
	p := all[1]
	mine, theirs := r.mint(p, coins.With(1), health.With(1), peer.ByRequest), r.spawn(all[0])
	note, blob := peer.NewChannel[string]("note"), strings.Repeat("x", 200<<10)
	for _, c := range []struct {
		name, says string
		want       error
		do         func() error
	}{
		{"without consent", "consent", peer.ErrDenied, func() error { return coins.Set(p.Peer, theirs, 1) }},
		{"a despawn without consent", "consent", peer.ErrDenied, func() error { return p.Despawn(theirs) }},
		{"too large", "448 KiB", peer.ErrTooLarge, func() (err error) {
			for range 3 {
				err = errors.Join(err, second(p.Spawn(sack.With([]string{blob}))))
			}
			return err
		}},
		{"against the rules", "unlucky", peer.ErrDenied, func() error { return coins.Set(p.Peer, mine, 13) }},
		{"an ordinary write", "only Confirmed", peer.ErrInvalid, func() error { return health.Set(p.Peer, mine, 2) }},
		{"a message", "message", peer.ErrInvalid, func() error { return note.Broadcast(p.Peer, "hello") }},
		{"a handoff", "handed over", peer.ErrInvalid, func() error { return p.Give(mine, all[0].Domain()) }},
		{"a local spawn", "local", peer.ErrInvalid, func() error { return second(p.Spawn(peer.Local)) }},
		{"another Confirm", "inside Confirm", peer.ErrInvalid, func() error { return p.deposit(mine, 1).Err() }},
		{"an empty key", "1 to 256 bytes", peer.ErrInvalid, func() error { return second(p.Spawn(peer.Keyed(""))) }},
		{"one key twice", "key", peer.ErrConflict, func() error {
			return errors.Join(second(p.Spawn(peer.Keyed("k"))), second(p.Spawn(peer.Keyed("k"))))
		}},
	} {
		forgetEvents(all...)
		err := r.decide(p.Confirm(func() error { return errors.Join(p.earn(mine, 1), c.do()) }))
		fails(t, c.name, err, c.want)
		if err != nil && !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: %q does not say %q", c.name, err, c.says)
		}
		r.Run(500 * time.Millisecond)
		everywhere(r, coins, mine, 1)
		equal(t, c.name+": events", append(all[0].events, p.events...), nil)
	}

	fails(t, "a write outside Confirm", coins.Set(p.Peer, mine, 2), peer.ErrInvalid)
	fails(t, "one under an ordinary declaration", peer.NewComponent[int]("coins").Set(p.Peer, mine, 2), peer.ErrInvalid)
	fails(t, "a despawn outside Confirm", p.Despawn(mine), peer.ErrDenied)
	fails(t, "a key outside Confirm", second(p.Spawn(peer.Keyed("k"))), peer.ErrInvalid)

	var withdrawn *peer.Call
	_ = p.Atomically(func() error {
		withdrawn = p.deposit(mine, 1)
		return peer.ErrBusy
	})
	fails(t, "inside an Atomically that fails", r.decide(withdrawn), peer.ErrBusy)
	r.Run(time.Second)
	everywhere(r, coins, mine, 1)
}

func TestAHolderCannotPassOffAValueAsConfirmed(t *testing.T) {
	r, all := party(t, 2, peer.Config{})
	forged := r.spawn(all[0], peer.NewComponent[int]("coins").With(999))
	equal(t, "the forged coins are read", isThere(coins.Get(all[1].Peer, forged)), false)
}

func TestATradeNeedsTheOtherSidesConsent(t *testing.T) {
	r, all := party(t, 3, peer.Config{})
	buyer, seller := all[1], all[2]
	purse, stall := r.mint(buyer, coins.With(10)), r.mint(seller, coins.With(0), sack.With([]string{"sword"}))
	trade := func(p *player, price int) func() error {
		return func() error {
			return errors.Join(p.earn(purse, -price), p.earn(stall, price), sack.Remove(p.Peer, stall), sack.Set(p.Peer, purse, []string{"sword"}))
		}
	}
	var held *peer.Proposal
	seller.frame = func() {
		for offer := range seller.Proposals() {
			equal(t, "who asks", offer.From, buyer.Domain())
			price, _ := coins.Proposed(offer, stall)
			if offer.Matches(trade(seller, 7)) {
				held = offer
				offer.Hold()
			} else {
				offer.Refuse(fmt.Sprint("not for ", price))
			}
		}
	}
	err := r.decide(buyer.Confirm(trade(buyer, 3)))
	if !errors.Is(err, peer.ErrDenied) || !strings.Contains(err.Error(), "not for 3") {
		t.Errorf("a low bid: got %v", err)
	}

	// The seller agrees, but has sold the sword elsewhere by then.
	call := buyer.Confirm(trade(buyer, 7))
	r.soon(func() bool { return held != nil })
	must(t, r.decide(seller.Confirm(func() error { return sack.Set(seller.Peer, stall, []string{"shield"}) })))
	held.Accept()
	fails(t, "stale consent", r.decide(call), peer.ErrConflict)
	everywhere(r, coins, purse, 10)

	held, call = nil, buyer.Confirm(trade(buyer, 7))
	r.soon(func() bool { return held != nil })
	r.Run(5 * time.Second)
	held.Accept()
	must(t, r.decide(call))
	r.Run(time.Second)
	everywhere(r, coins, purse, 3)
	everywhere(r, coins, stall, 7)
}

func TestAScarceEntityMovesUnderItsLease(t *testing.T) {
	r, all := party(t, 3, peer.Config{})
	a, b, c := all[0], all[1], all[2]
	cart := r.mint(b, peer.ByRequest, coins.With(5), health.With(1))
	must(t, r.await(c.Request(cart)))
	must(t, health.Set(c.Peer, cart, 2), r.decide(c.deposit(cart, 1)))
	fails(t, "the last holder", r.decide(b.deposit(cart, 1)), peer.ErrDenied)
	c.machine.Crash()
	r.soon(func() bool { return a.Holds(cart) || b.Holds(cart) })
	everywhere(r, coins, cart, 6)
	everywhere(r, health, cart, 2)
}
