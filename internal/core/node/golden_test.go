package node_test

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dunlin/dunlin/gossip"
	"github.com/dunlin/dunlin/internal/core/link"
	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/ownership"
)

var record = flag.Bool("record", false, "write the vectors of a new protocol version")

var vectorFile = fmt.Sprintf("testdata/version%d.txt", wire.Version)

// overhear plays a short life of a room, and returns the first message of each type.
func overhear(t *testing.T) map[string][]byte {
	heard := map[string][]byte{}
	var hear func(msg []byte, first bool)
	hear = func(msg []byte, first bool) {
		kind, r := wire.Open(msg)
		if first && heard[kind.String()] == nil {
			heard[kind.String()] = bytes.Clone(msg)
		}
		switch {
		case !first:
		case kind == wire.Data:
			link.Dissect(msg, hear)
		case kind == wire.Routed:
			hear(msg[mesh.RoutedOverhead:], true)
		case kind == wire.Mail:
			_, _, _ = r.Uint64(), r.Uvarint(), r.Uvarint()
			hear(mesh.Unsigned(r.Rest()), true)
		}
	}
	r := &room{t: t, now: time.Hour}
	for range 4 {
		m := r.start(func(c *node.Config) { c.Presence.Radius = 10 })
		m.tap = func(_ *member, packet []byte) bool { hear(packet, true); return true }
		r.run(2 * time.Second)
	}
	host, guest, lost := r.members[0], r.members[1], r.members[3]
	wolf := host.spawn(lww.Request, at(1), component("health", "\x09"))
	r.run(time.Second)
	guest.SendNote(r.now, 0, node.Note{Channel: "aim", Latest: true, Data: []byte{1}}, mesh.Fresh)
	guest.SendNote(r.now, host.ID(), node.Note{Channel: "chat", Data: []byte{2}}, mesh.Fresh)
	guest.Leases.Call(r.now, &ownership.Call{Kind: ownership.ForLease, Entity: wolf})
	r.run(time.Second)
	host.collect()

	// A player in range is streamed to by itself, and the rest once a second.
	guest.spawn(lww.Pinned, at(3), component(ownership.Focus, "\xf5"))
	r.run(time.Second)
	for x := range 20 {
		moved := at(float64(x))
		moved.Tick = host.Tick(r.now)
		host.Streams.Write(r.now, host.Store.Record(wolf), moved, false)
		r.run(100 * time.Millisecond)
	}

	// One store goes wrong, and is mended.
	guest.Store.Apply(&lww.Tx{Stamp: lww.Stamp{Author: host.ID(), Seq: 99}, Ops: []lww.Op{set(wolf, component("health", "\x01"))}})
	r.run(gossip.Retention)

	// A peer hears of what it lacks, and asks for what has been pruned.
	guest.Gossip.Want(r.now, host.ID(), lww.Stamp{Author: host.ID(), Seq: 99})
	guest.tell(host, wire.Start(wire.Ask).Uint64(uint64(host.ID())).Uvarint(1).Uvarint(1))
	r.run(time.Second)

	// A link fails, and is offered again through the mesh.
	guest.tap = func(to *member, packet []byte) bool { hear(packet, true); return to != host }
	r.run(5 * time.Second)

	// Only a large room tells of a charter without sending it.
	guest.tell(lost, wire.Start(wire.CharterNews).Uint64(uint64(host.ID())).Count(9).Count(1))
	r.run(time.Second)

	lost.tap = func(*member, []byte) bool { return false }
	r.run(3 * time.Second)
	return heard
}

// A vector changes if a format does, which needs a new protocol version. It also changes if
// the room only behaves otherwise, and then -record may replace it.
func TestMessagesMatchTheGoldenVectors(t *testing.T) {
	heard := overhear(t)
	if *record {
		var out bytes.Buffer
		for _, kind := range slices.Sorted(maps.Keys(heard)) {
			fmt.Fprintf(&out, "%s %x\n", kind, heard[kind])
		}
		if err := os.WriteFile(vectorFile, out.Bytes(), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	file, err := os.ReadFile(vectorFile)
	if err != nil {
		t.Fatal(err)
	}
	vectors := 0
	for lines := bufio.NewScanner(bytes.NewReader(file)); lines.Scan(); vectors++ {
		kind, want, _ := strings.Cut(lines.Text(), " ")
		if got := hex.EncodeToString(heard[kind]); got != want {
			t.Errorf("%s is\n%s, want\n%s", kind, got, want)
		}
	}
	if vectors != len(heard) {
		t.Errorf("there are %d vectors for %d types of message", vectors, len(heard))
	}
	for kind := range wire.Type(255) {
		if name := kind.String(); name != "unknown" && heard[name] == nil {
			t.Errorf("%s has no vector", name)
		}
	}
}
