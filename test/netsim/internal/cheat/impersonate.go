package cheat

import (
	"bytes"
	"encoding/binary"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/delivery"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// streamAsEvery leaves a forged stream value to stand for as long as it can.
const streamAsEvery = 9

// speakForOthers puts others' names on messages that carry no signature.
func speakForOthers(c *Cheater) trick {
	// overheard has each domain's last stream message to everyone.
	overheard := map[lww.Domain][]byte{}
	return trick{
		receiving: func(_ mesh.LinkID, p []byte) {
			eachMessage(p, func(msg []byte) {
				if t, r := wire.Open(msg); t == wire.StreamAll {
					r.Byte()
					overheard[lww.Domain(r.Uint16())] = bytes.Clone(msg)
				}
			})
		},
		act: func(now time.Duration, round int) {
			m := c.node.Mesh
			for _, to := range slices.Collect(m.Neighbours()) {
				if victim, _ := pick(c.random, slices.Collect(m.Reached())); victim != to && victim != m.ID() {
					c.writeAs(now, victim, to)
				}
			}
			if round%streamAsEvery != 0 {
				return
			}
			// A peer has its neighbours' streams from them, so the cheater is on no route between the two.
			for e := range m.Edges() {
				if seat := m.Charter().Seat(e.A); seat != nil && e.A != m.ID() && m.Linked(e.B) {
					c.streamAs(now, overheard[seat.Domain], e.A, e.B)
				}
			}
		},
	}
}

// writeAs sends what would silence a victim: a note that supersedes its own on
// a channel, a letter that says to skip all of its mail, and a false acknowledgement.
func (c *Cheater) writeAs(now time.Duration, victim, to mesh.ID) {
	const farAhead = 1 << 40
	note := delivery.Note{Channel: "aim", Latest: true, Tick: c.node.Tick(now), Data: []byte{0}}
	for _, body := range [][]byte{
		c.node.Notes.Append(wire.Start(wire.Note), note),
		wire.Start(wire.Mail).Uvarint(farAhead).Count(0).Byte(0),
		wire.Start(wire.MailAck).Uvarint(uint64(c.random.Uint32N(1 << 22))),
	} {
		c.routeAs(now, victim, to, body)
	}
}

// routeAs pretends to relay a message, with a guess at its tag.
func (c *Cheater) routeAs(now time.Duration, victim, to mesh.ID, body []byte) {
	routed := wire.Start(wire.Routed).Byte(mesh.MaxHops).Byte(0).Uint64(uint64(victim)).Uint64(uint64(to)).Uint64(c.random.Uint64())
	c.count(c.node.Mesh.Send(now, to, routed.Raw(body), mesh.Delivery{Lane: mesh.Normal}))
}

// streamAs repeats a stream message under a later tick, which would hold its writer's entities
// where they were. It goes once as a message to everyone, and once as a routed one.
func (c *Cheater) streamAs(now time.Duration, msg []byte, victim, to mesh.ID) {
	const serialAt, tickAt, ahead = 4, 5, 900 * time.Millisecond
	if len(msg) < tickAt+2 {
		return
	}
	msg = bytes.Clone(msg)
	msg[serialAt] = byte(c.random.Uint32())
	binary.BigEndian.PutUint16(msg[tickAt:], uint16(c.node.Tick(now+ahead)))
	c.count(c.node.Mesh.Send(now, to, msg, mesh.Delivery{Lane: mesh.Fresh}))
	c.routeAs(now, victim, to, wire.Start(wire.Stream).Raw(msg[tickAt:]))
}
