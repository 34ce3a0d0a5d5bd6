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

	"github.com/dunlin/dunlin/internal/link"
	"github.com/dunlin/dunlin/internal/node"
	"github.com/dunlin/dunlin/internal/wire"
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
		case kind == wire.Mail:
			_, _, _ = r.Uint64(), r.Uvarint(), r.Uvarint()
			hear(mesh.Unsigned(r.Rest()), true)
		}
	}
	r := &room{t: t, now: time.Hour}
	for range 4 {
		m := r.start()
		m.tap = func(_ *member, packet []byte) bool { hear(packet, true); return true }
		r.run(2 * time.Second)
	}
	host, guest, lost := r.members[0], r.members[1], r.members[3]
	wolf := host.spawn(lww.Request, at(1), component("health", "\x09"))
	r.run(time.Second)
	moved := at(2)
	moved.Tick = host.Tick(r.now)
	host.Streams.Write(r.now, host.Store.Record(wolf), moved, false)
	guest.SendNote(r.now, 0, node.Note{Channel: "aim", Latest: true, Data: []byte{1}}, mesh.Fresh)
	guest.SendNote(r.now, host.ID(), node.Note{Channel: "chat", Data: []byte{2}}, mesh.Fresh)
	guest.Leases.Call(r.now, &ownership.Call{Kind: ownership.ForLease, Entity: wolf})
	r.run(time.Second)
	host.collect()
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
}
