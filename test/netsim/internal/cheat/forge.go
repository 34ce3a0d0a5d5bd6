package cheat

import (
	"crypto/sha256"
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// forge speaks in others' names: it signs for them, alters what it relays,
// replays what it has seen, and mints ids that are theirs.
func forge(c *Cheater) trick {
	return trick{
		act: func(now time.Duration, round int) {
			if r := c.prey(c.heldByAnother); r != nil {
				c.impersonate(now, r)
				if round%10 == 0 {
					c.mintAs(now, r.Live().Holder)
				}
			}
			if old, ok := pick(c.random, c.packets); ok {
				c.count(c.Driver.Send(old.link, old.bytes))
			}
			if old, ok := pick(c.random, c.messages); ok && wire.Type(old[0]) != wire.Pulse {
				c.tell(now, old)
			}
		},
		sending: func(_ mesh.LinkID, p []byte) {
			eachMessage(p, func(msg []byte) {
				if c.relayed(msg) && c.random.IntN(4) == 0 {
					msg[len(msg)-1-c.random.IntN(len(msg)/2)] ^= 1
					c.attempts++
				}
			})
		},
	}
}

// transaction returns a message with any stamp after an author's first, and any body, under n's signature.
func transaction(n *node.Node, stamp lww.Stamp, body []byte) []byte {
	head := func() wire.Writer {
		return wire.Start(wire.Transaction).Uint64(uint64(stamp.Author)).Uvarint(stamp.Seq)
	}
	msg := head().Raw(body)
	sum := sha256.Sum256(msg)
	proof := n.Mesh.Sign(head().Raw(sum[:]))
	return msg.Raw(proof[len(mesh.Unsigned(proof)):])
}

// impersonate has an entity's holder deface it and say goodbye, under the cheater's signature.
func (c *Cheater) impersonate(now time.Duration, r *lww.Record) {
	n, victim := c.node, r.Live().Holder
	tx := lww.Tx{Tick: n.Tick(now), Ops: []lww.Op{{Kind: lww.Set, ID: r.ID, Epoch: r.Live().Epoch, Components: c.graffiti(now)}}}
	c.tell(now, transaction(n, lww.Stamp{Author: victim, Seq: n.Gossip.Position(victim) + 1}, tx.EncodeBody()))

	identity, _ := n.Mesh.Identity(victim)
	advert := charter.Stance{Host: n.Mesh.Charter().Host, Domain: 1, Returning: true}.Append(wire.Start(wire.Advert).Raw(identity[:]).Uvarint(1 << 40))
	c.tell(now, n.Mesh.Sign(advert.Flags(false, true).Text("").Count(0)))
}

// mintAs spawns under the id that a member will use next, and under the last one in its domain.
func (c *Cheater) mintAs(now time.Duration, victim mesh.ID) {
	seat := c.node.Mesh.Charter().Seat(victim)
	if seat == nil {
		return
	}
	spawn := func(maker lww.Player, counter uint32, state []lww.Component) lww.Op {
		id := lww.ID{Maker: maker, Entity: lww.MakeEntity(seat.Domain, counter)}
		return lww.Op{Kind: lww.Spawn, ID: id, Components: state, Traits: &lww.Traits{DestroyOnLeave: true}}
	}
	next := c.node.Store.Minted(seat.Domain) + 1
	// What it spawns in its own name is its own, and the host shows that under another domain.
	c.commit(now, spawn(seat.Player, next, c.graffiti(now)), spawn(c.player(), next, nil), spawn(c.player(), lww.MaxCounter, nil))
}
