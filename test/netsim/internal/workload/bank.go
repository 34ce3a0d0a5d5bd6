package workload

import (
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim/internal/observe"
)

var (
	gold    = peer.NewComponent[int]("balance")
	ledgers = peer.NewComponent[[]byte]("ledger")
)

var errChangedMind = errors.New("the player changed its mind")

// bank is the "chests" activity. Players move gold between their purses and chests with Atomically,
// and ignore Voided. All start at 0 and may be overdrawn, so in a settled room they must add up to 0.
type bank struct {
	*Game
	chests []peer.Entity
}

// banker is one process's part in it.
type banker struct {
	*Player
	bank    *bank
	random  *rand.Rand
	request *peer.Call
}

func (b *bank) join(p *Player) turn {
	return (&banker{Player: p, bank: b, random: rand.New(rand.NewPCG(b.scenario.Seed, 0x62616e6b<<32|uint64(p.number)))}).turn
}

func (b *banker) turn(f frame) {
	if !f.transacts {
		return
	}
	if b.number == 0 && b.bank.chests == nil {
		for range b.world.Chests {
			chest, err := b.peer.Spawn(peer.Kind("chest"), peer.ByRequest, gold.With(0))
			b.bank.chests = append(b.bank.chests, chest)
			b.ok("spawn a chest", err)
		}
	}
	var purse peer.Entity
	var chests []peer.Entity
	for e := range gold.All(b.peer) {
		if info, _ := b.peer.Info(e); info.Kind == "chest" {
			chests = append(chests, e)
		} else if b.peer.Holds(e) && info.Player == b.peer.Player() {
			purse = e
		}
	}
	if purse == 0 {
		_, err := b.peer.Spawn(peer.Kind("purse"), peer.DestroyOnLeave(false), gold.With(0))
		b.ok("spawn a purse", err)
		return
	}
	if len(chests) == 0 {
		return
	}
	chest := chests[b.random.IntN(len(chests))]
	if b.peer.Holds(chest) {
		b.deposit(purse, chest)
		b.passOn(chest)
	} else if !b.request.Pending() {
		b.request = b.peer.Request(chest)
	}
}

// deposit sometimes fails halfway, and sometimes writes a value that takes many packets.
func (b *banker) deposit(purse, chest peer.Entity) {
	amount := 1 + b.random.IntN(9)
	add := func(e peer.Entity, amount int) error {
		had, _ := gold.Get(b.peer, e)
		return gold.Set(b.peer, e, had+amount)
	}
	err := b.peer.Atomically(func() error {
		if err := add(purse, -amount); err != nil {
			return err
		}
		switch b.random.IntN(10) {
		case 0:
			return errChangedMind
		case 1:
			if err := ledgers.Set(b.peer, chest, b.noise()); err != nil {
				return err
			}
		}
		return add(chest, amount)
	})
	if !errors.Is(err, errChangedMind) {
		b.ok("make a deposit", err)
	}
}

func (b *banker) noise() []byte {
	const most = 8 << 10
	data := make([]byte, b.random.IntN(most))
	for i := range data {
		data[i] = byte(b.random.Uint32())
	}
	return data
}

func (b *banker) passOn(chest peer.Entity) {
	members := b.peer.Members()
	switch b.random.IntN(5) {
	case 0:
		b.ok("lock a chest", b.peer.Lock(chest, true))
	case 1:
		b.ok("release a chest", b.peer.Release(chest))
	case 2:
		to := members[b.random.IntN(len(members))].Domain
		if err := b.peer.Give(chest, to); !errors.Is(err, peer.ErrNoMember) {
			b.ok("give a chest", err)
		}
	}
}

func (b *bank) dispute() *observe.Dispute { return nil }

func (b *bank) conclude() {
	if b.witness == nil {
		return
	}
	total := 0
	for _, balance := range gold.All(b.witness) {
		total += balance
	}
	if total != 0 && !slices.ContainsFunc(b.chests, b.observer.Tainted) {
		b.observer.WrongValue("the purses and chests add up to %d gold, and not to 0", total)
	}
}
