package cheat

import (
	"bytes"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	garbageInARound = 8
	// A malformed transaction gets its author banned, so it comes last.
	lastGarbage = 70
)

var letters = []wire.Type{wire.Signal, wire.RepairAsk, wire.Repair, wire.Poll, wire.PollReply, wire.Call, wire.CallReply, wire.Recall, wire.Recalled}

// garbage sends noise at every depth: as datagrams, as messages in sound packets, and under a true signature.
func garbage(c *Cheater) trick {
	return trick{act: func(now time.Duration, round int) {
		if round == lastGarbage {
			c.commit(now, lww.Op{Kind: lww.Seize + 1})
		}
		for range garbageInARound {
			if old, ok := pick(c.random, c.packets); ok {
				c.count(c.Driver.Send(old.link, c.noise(wire.Data+wire.Type(2*c.random.IntN(2)))))
			}
			if old, ok := pick(c.random, c.messages); ok {
				c.tell(now, c.mangle(old))
			}
			c.tell(now, c.noise(wire.Type(c.random.IntN(int(wire.NoteAll)+1))))
			to, _ := pick(c.random, slices.Collect(c.node.Mesh.Reached()))
			kind, _ := pick(c.random, letters)
			c.count(c.node.Mesh.Post(now, to, c.noise(kind), mesh.Normal))
		}
	}}
}

// noise returns a type byte and then random ones. Small values are common, as they get further into a parser.
func (c *Cheater) noise(t wire.Type) []byte {
	w := wire.Start(t)
	for range c.random.IntN(64) {
		w = w.Byte(byte(c.random.Uint32()) >> c.random.IntN(8))
	}
	return w
}

// mangle returns a real message with a byte changed, and perhaps cut short.
func (c *Cheater) mangle(msg []byte) []byte {
	msg = bytes.Clone(msg)
	msg[c.random.IntN(len(msg))] = byte(c.random.Uint32())
	return msg[:min(len(msg), 1+c.random.IntN(2*len(msg)))]
}
