package node_test

import (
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
	"github.com/dunlin/dunlin/internal/core/confirm/ledger"
	"github.com/dunlin/dunlin/internal/core/delivery"
	"github.com/dunlin/dunlin/internal/core/link"
	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/internal/core/stream"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/ownership"
)

var record = flag.Bool("record", false, "write the vectors of this protocol version")

// play is a short life of a room, in which every type of message is sent.
type play struct {
	*room
	host, guest, third *member
	wolf               lww.ID
	// heard has the first message of each type, and cut the pairs of members that cannot hear each other.
	heard map[string][]byte
	cut   map[[2]*member]bool
}

func (p *play) hear(msg []byte, first bool) {
	if !first {
		return
	}
	kind, r := wire.Open(msg)
	if p.heard[kind.String()] == nil {
		p.heard[kind.String()] = bytes.Clone(msg)
	}
	switch kind {
	case wire.Data:
		link.Dissect(msg, p.hear)
	case wire.Routed:
		p.hear(msg[mesh.RoutedOverhead:], true)
	case wire.Mail:
		_, _ = r.Uvarint(), r.Uvarint()
		p.hear(r.Rest(), true)
	}
}

// enter starts a member, and has the host admit it.
func (p *play) enter() *member {
	m := p.start(func(c *node.Config) { c.Presence.Radius, c.Mesh.Screens, c.Mesh.Application = 10, true, []byte("ada") })
	m.tap = func(to *member, packet []byte) bool {
		p.hear(packet, true)
		return !p.cut[[2]*member{m, to}] && !p.cut[[2]*member{to, m}]
	}
	p.run(time.Second)
	for _, a := range p.members[0].Applicants() {
		p.members[0].Screen(p.now, a.ID, nil)
	}
	p.run(time.Second)
	return m
}

// isolate cuts a member off from all the rest for a while.
func (p *play) isolate(m *member, meanwhile func()) {
	for _, other := range p.members {
		p.cut[[2]*member{m, other}] = true
	}
	meanwhile()
	clear(p.cut)
}

func (p *play) say(m *member, said *delivery.Message) {
	m.Commit(p.now, node.Frame{Tick: m.Tick(p.now), Said: []*delivery.Message{said}})
	m.SendCalls(p.now)
}

func (p *play) talk() {
	p.guest.SendNote(p.now, 0, delivery.Note{Channel: "aim", Latest: true, Data: []byte{1}}, mesh.Fresh)
	p.guest.SendNote(p.now, p.host.ID(), delivery.Note{Channel: "chat", Data: []byte{2}}, mesh.Fresh)
	p.say(p.guest, &delivery.Message{Kind: delivery.ToHolder, Entity: p.wolf, Name: "bite", Data: []byte{3}})
	p.run(time.Second)
	for _, call := range p.host.TakePost(p.now, p.host.Tick(p.now)).Messages {
		p.host.Answer(p.now, call, delivery.Reply{})
	}
	p.run(time.Second)
}

// move streams to a player in range by itself, and to the rest once a second.
func (p *play) move() {
	p.guest.spawn(lww.Pinned, at(3), component(ownership.Focus, "\xf5"))
	p.third.spawn(lww.Pinned, at(4), component(ownership.Focus, "\xf5"))
	herd := make([]lww.ID, 12)
	for i := range herd {
		herd[i] = p.host.spawn(lww.Pinned, at(0))
	}
	p.run(time.Second)
	for x := range 20 {
		moved := at(float64(x) / 8)
		moved.Tick = p.host.Tick(p.now)
		for _, id := range herd {
			p.host.Streams.Put(p.now, id, moved, stream.Style{Grid: stream.Grid{Step: 1.0 / 8}})
		}
		p.run(100 * time.Millisecond)
	}
}

// mend spoils one store, and waits for digests to find that.
func (p *play) mend() {
	spoil := lww.Op{Kind: lww.Set, ID: p.wolf, Components: []lww.Component{component("health", "\x01")}}
	p.guest.Store.Apply(&lww.Tx{Stamp: lww.Stamp{Author: p.host.ID(), Seq: 99}, Ops: []lww.Op{spoil}})
	p.run(gossip.Retention)
}

// trade has the guest write the host's entity with its consent, before and after the committee grows.
func (p *play) trade() {
	for gold := range byte(2) {
		p.confirm(p.guest, gold)
		p.run(time.Second)
		for _, proposal := range p.host.TakeConfirmed(p.now, new(ledger.View)).Proposals {
			p.host.Consent(p.now, proposal, nil, nil)
		}
		p.run(2 * time.Second)
	}

	// A newcomer fetches a world of more than one chunk, and then misses an entry of the log.
	p.host.spawn(lww.Pinned, component("map", strings.Repeat("#", 70<<10)))
	p.isolate(p.enter(), func() {
		p.confirm(p.host, 9)
		p.run(4 * time.Second)
	})
	p.run(4 * time.Second)
}

func (p *play) confirm(m *member, gold byte) {
	write := ledger.Write{Entity: p.wolf, Values: []ledger.Value{{Name: "gold", Data: []byte{gold}}}}
	if _, err := m.Confirm(p.now, ledger.Tx{Writes: []ledger.Write{write}}); err != nil {
		p.t.Fatal(err)
	}
}

// part keeps a member away until the others have pruned what it wrote and said, and it what they did.
func (p *play) part() {
	p.isolate(p.third, func() {
		p.run(3 * time.Second)
		p.third.spawn(lww.Pinned, component("health", "\x02"))
		p.say(p.guest, &delivery.Message{Kind: delivery.ToAll, Name: "chat", Data: []byte{4}})
		p.run(2 * gossip.Retention)
	})
	p.run(20 * time.Second)
}

// prompt sends what only a large room, a lost packet or a lost quorum would, and asks for what is not there.
func (p *play) prompt() {
	host := uint64(p.host.ID())
	for _, msg := range []wire.Writer{
		wire.Start(wire.CharterNews).Uint64(host).Count(9).Count(1),
		wire.Start(wire.CharterAsk).Uint64(host).Count(1).Count(1),
		wire.Start(wire.AdvertNews).Uint64(uint64(p.third.ID())).Count(9999),
		wire.Start(wire.Ask).Uint64(host).Count(1).Count(1),
		wire.Start(wire.ChunkAsk).Uint64(host).Raw(make([]byte, 32)),
		wire.Start(wire.ClaimAsk).Text(p.guest.socket),
		wire.Start(wire.Time).Uint64(1),
		wire.Start(wire.GoAlone).Byte(0x50).Raw(make([]byte, 16)),
	} {
		p.guest.tell(p.host, msg)
	}
	p.run(time.Second)
}

func overhear(t *testing.T) map[string][]byte {
	p := &play{room: &room{t: t, now: time.Hour}, heard: map[string][]byte{}, cut: map[[2]*member]bool{}}
	p.host, p.guest, p.third = p.enter(), p.enter(), p.enter()
	p.wolf = p.host.spawn(lww.Request, at(1), component("health", "\x09"))
	p.run(time.Second)
	p.talk()
	p.move()
	p.mend()
	p.trade()

	// A link fails, and is offered again through the mesh.
	p.cut[[2]*member{p.host, p.guest}] = true
	p.run(5 * time.Second)
	p.part()
	p.prompt()
	p.guest.Quit(p.now)
	p.run(time.Second)
	return p.heard
}

// A vector changes if a format does, which needs a new protocol version. It also changes if
// the room only behaves otherwise, and then -record may replace it.
func TestMessagesMatchTheGoldenVectors(t *testing.T) {
	path, heard := fmt.Sprintf("testdata/version%d.txt", wire.Version), overhear(t)
	if *record {
		var out bytes.Buffer
		for _, kind := range slices.Sorted(maps.Keys(heard)) {
			fmt.Fprintf(&out, "%s %x\n", kind, heard[kind])
		}
		if err := os.WriteFile(path, out.Bytes(), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	file, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	vectors := map[string]string{}
	for line := range strings.Lines(string(file)) {
		kind, vector, _ := strings.Cut(strings.TrimSpace(line), " ")
		vectors[kind] = vector
	}
	// These are only signed, and never travel as messages.
	inner := []wire.Type{wire.Claim, wire.Consent, wire.Handover}
	for kind := range wire.Type(255) {
		name := kind.String()
		switch got := hex.EncodeToString(heard[name]); {
		case name == "unknown" || slices.Contains(inner, kind):
		case got == "":
			t.Errorf("the room sent no %s", name)
		case got != vectors[name]:
			t.Errorf("%s is\n%s, want\n%s", name, got, vectors[name])
		}
	}
}
