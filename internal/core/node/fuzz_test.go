package node_test

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/klauspost/compress/flate"

	"github.com/dunlin/dunlin/internal/core/delivery"
	"github.com/dunlin/dunlin/internal/core/link"
	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/internal/core/space"
	"github.com/dunlin/dunlin/internal/core/stream"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/ownership"
)

// stage is a room with a few entities, whose last member is a troll.
type stage struct {
	*room
	host, troll *member
	// avatar and wolf are the host's, puppet is the troll's, and door is shared.
	avatar, wolf, puppet, door lww.ID
}

func newStage(t testing.TB, size int, options ...func(*node.Config)) stage {
	r := newRoom(t, size, options...)
	s := stage{room: r, host: r.members[0], troll: r.members[size-1]}
	s.avatar = s.host.spawn(lww.Pinned, component("health", "full"))
	s.wolf = s.host.spawn(lww.Request, component("health", "full"))
	s.door = s.host.spawn(lww.Shared, at(0))
	s.puppet = s.troll.spawn(lww.Proximity, at(0), component(ownership.Focus, "\xf5"))
	r.run(3 * step)
	return s
}

func at(x float64) lww.Component {
	return lww.Component{Name: ownership.Position, Value: space.Append(nil, space.Vec{X: x}, false), Streamed: true}
}

// say has the troll send a draft: a message less what a fuzzer could never get right, such as its signature.
func (s stage) say(to *member, draft []byte) {
	switch t, _ := wire.Open(draft); t {
	case wire.Advert, wire.Charter:
		s.troll.tell(to, s.troll.Mesh.Sign(slices.Clone(draft)))
	case wire.Transaction:
		s.troll.tell(to, s.troll.seal(draft))
	case wire.Snapshot:
		s.testify(to, draft[1:])
	case wire.Repair:
		s.claimToHold(to, s.puppet)
		s.claimToHold(to, lww.ID{Maker: s.puppet.Maker, Entity: s.puppet.Entity + 1})
		s.run(2 * step)
		s.troll.Mesh.Post(s.now, to.ID(), draft, mesh.Urgent)
	case wire.Signal, wire.RepairAsk, wire.Poll, wire.PollReply, wire.Call, wire.CallReply, wire.Recall, wire.Recalled:
		s.troll.Mesh.Post(s.now, to.ID(), draft, mesh.Urgent)
	default:
		if len(draft) > 0 {
			s.troll.tell(to, draft)
		}
	}
}

func deflate(head, body []byte) []byte {
	out := bytes.NewBuffer(slices.Clone(head))
	_ = flate.StatelessDeflate(out, body, true, nil) // A Buffer cannot fail.
	return out.Bytes()
}

// drafts returns what the troll could say next, in every type of message.
func (s stage) drafts() (drafts [][]byte) {
	troll, term, tick := s.troll, s.host.Mesh.Charter().Term(), s.troll.Tick(s.now)
	start := func(t wire.Type) wire.Writer { return wire.Start(t).Uint32(term.Number).Uint64(uint64(term.Host)) }
	name := func(w wire.Writer, id lww.ID) wire.Writer {
		return w.Uint64(uint64(id.Maker)).Uint32(uint32(id.Entity))
	}
	identity, self := troll.identity(), uint64(troll.ID())
	world := troll.Store.Encode()
	drafts = [][]byte{
		wire.Start(wire.Advert).Raw(identity[:]).Count(99).Uint64(self).Count(1).Uint16(7).Flags(true).Text("socket").Count(1).Uint64(uint64(term.Host)).Count(5),
		wire.Start(wire.AdvertList).Uint64(self).Count(1),
		wire.Start(wire.CharterNews).Uint64(self).Count(2).Count(1),
		wire.Start(wire.CharterAsk).Uint64(uint64(term.Host)).Count(1).Count(1),
		wire.Start(wire.Routed).Byte(3).Byte(3).Uint64(self).Uint64(uint64(term.Host)).Uint64(0).Byte(byte(wire.MailAck)).Count(1),
		wire.Start(wire.Signal).Byte(byte(mesh.Offer)).Flags(true).Uint64(1).Uint16(0).Text("v=0"),
		wire.Start(wire.AdvertNews).Uint64(self).Count(200),
		wire.Start(wire.AdvertAsk).Uint64(self),
		wire.Start(wire.ClaimAsk).Text("0"),
		wire.Start(wire.Time).Uint64(1).Uint64(2),
		wire.Start(wire.Positions).Uint64(self).Count(5000).Uint16(0),
		wire.Start(wire.Ask).Uint64(uint64(term.Host)).Count(1).Count(9),
		wire.Start(wire.Pruned).Uint64(self),
		wire.Start(wire.Ahead).Uint64(self).Count(9),
		start(wire.SnapshotAsk).Flags(true),
		wire.Start(wire.WitnessAsk).Byte(1),
		wire.Start(wire.Snapshot).Raw(world),
		wire.Start(wire.Snapshot).Raw(s.doctored()),
		wire.Start(wire.ChunkAsk).Uint64(uint64(term.Host)).Raw(make([]byte, 32)),
		wire.Start(wire.Chunk).Raw(deflate(nil, world)),
		wire.Start(wire.NoChunk).Raw(make([]byte, 32)),
		start(wire.Digest).Uint32(0).Raw(make([]byte, 64)),
		start(wire.Digest).Uint32(1<<32 - 1),
		name(start(wire.DigestList).Uint32(0), s.wolf).Uint64(self).Uint32(1).Uint32(1),
		name(start(wire.Mismatch), s.puppet).Uint64(self).Uint32(1).Uint32(1),
		name(wire.Start(wire.RepairAsk), s.wolf),
		name(start(wire.Repair), s.puppet).Count(1).Uint64(self).Count(2).Raw(world),
		name(start(wire.Repair), s.puppet).Count(1).Uint64(self).Count(2).Raw(s.doctored()),
		wire.Start(wire.Poll).Count(1).Uint32(2).Uint64(uint64(term.Host)),
		wire.Start(wire.PollReply).Count(1).Flags(true).Count(3),
		wire.Start(wire.CallReply).Uvarint(0).Count(0).Count(1).Byte(byte(delivery.Refused)).Text("no"),
		wire.Start(wire.Recall).Count(0).Count(1),
		wire.Start(wire.Recalled).Count(0).Count(1),
		wire.Start(wire.StreamAck).Flags(true).Count(1),
		troll.Notes.Append(wire.Start(wire.Note), delivery.Note{Channel: "chat", Timed: true, Tick: tick, Data: []byte("hello")}),
	}
	for _, ops := range [][]lww.Op{
		{{Kind: lww.Set, ID: s.door, Components: []lww.Component{at(1)}}, {Kind: lww.Remove, ID: s.puppet, Components: []lww.Component{at(0)}}},
		{{Kind: lww.Grant, ID: s.puppet, To: term.Host, Components: []lww.Component{at(1)}}, {Kind: lww.Despawn, ID: s.avatar}},
		{troll.spawning(lww.Request, component(ownership.InScope, "\x63a/b"), component(ownership.IsScope, "\xf5"))},
		{{Kind: lww.Seize, ID: s.wolf, Epoch: lww.Epoch{Term: troll.Mesh.Room().NextTerm()}, To: troll.ID(), Traits: &lww.Traits{Policy: lww.Request}}},
	} {
		tx := lww.Tx{Ops: ops, Notes: [][]byte{[]byte("\x00\x00\x00\x04chat")}}
		drafts = append(drafts, mesh.Unsigned(troll.transaction(troll.ID(), troll.Gossip.Position(troll.ID())+1, tx)))
	}

	// The rest are easier to overhear than to write.
	heard := map[wire.Type]bool{}
	troll.tap = func(_ *member, packet []byte) bool {
		link.Dissect(packet, func(msg []byte, _ bool) {
			t, r := wire.Open(msg)
			switch t {
			case wire.Mail:
				_, _ = r.Uvarint(), r.Uvarint()
				msg = r.Rest()
			case wire.Charter, wire.Advert, wire.Transaction:
				msg = mesh.Unsigned(msg)
			default:
			}
			if !heard[t] {
				heard[t], drafts = true, append(drafts, bytes.Clone(msg))
			}
		})
		return false
	}
	moved := at(2)
	moved.Tick = tick + 1
	troll.Streams.Put(s.now, s.puppet, moved, stream.Style{})
	troll.SendNote(s.now, 0, delivery.Note{Channel: "aim", Latest: true, Data: []byte{1}}, mesh.Fresh)
	troll.Exchange.Stage(s.now, []*delivery.Message{{Kind: delivery.ForLease, Entity: s.wolf}})
	troll.SendCalls(s.now)
	troll.Mesh.Room().OpenTerm(s.now)
	s.run(300 * time.Millisecond)
	return drafts
}

// collect does for a node what its game would.
func (m *member) collect() {
	now := m.room.now
	tick := m.Tick(now)
	for _, message := range m.TakePost(now, tick).Messages {
		if message.Kind != delivery.ToAll {
			m.Answer(now, message, delivery.Reply{})
		}
	}
	for _, request := range m.TakeRequests(now, tick) {
		m.Decide(now, tick, request, false)
	}
}

// FuzzMessage gives a node any one message of the mesh, of gossip or of
// ownership. Every signature passes, so that no parser can hide behind one.
func FuzzMessage(f *testing.F) {
	for _, draft := range newStage(f, 2, gullible).drafts() {
		f.Add(draft)
	}
	f.Fuzz(func(t *testing.T, draft []byte) {
		s := newStage(t, 2, gullible)
		s.say(s.host, draft)
		s.run(120 * time.Millisecond)
		s.host.collect()
		if _, err := lww.DecodeSnapshot(s.host.Store.Encode(), 1<<30, func(string, []byte) bool { return true }); err != nil {
			t.Fatalf("nobody could join from this node any more: %v", err)
		}
	})
}

// An input of FuzzNode is a list of moves with this between them, which survives insertions as a length would not.
var between = []byte("\n--\n")

// A move's first byte is one of these, with the victim in its top bit.
const (
	aDraft = iota
	aRawMessage
	aPacket
	aSignal
	aWait
	aHangUp
	moveKinds
)

// FuzzNode has a member do anything at all, with its own key. The other two must keep their room and what they hold.
func FuzzNode(f *testing.F) {
	all := [][]byte{
		append([]byte{aSignal}, `{"Dunlin":{"kind":1,"token":"5","text":"v=0"}}`...),
		{aPacket, byte(wire.Data), 0, 99, 0, 0, 0, 0, 0, 0, 0, 1 << 2, byte(wire.AdvertList)},
		{aRawMessage, byte(wire.Mail), 1, 2, 3},
		{aWait, 3},
	}
	f.Add(bytes.Join(append(all, []byte{aHangUp}), between))
	all = nil
	for _, draft := range newStage(f, 3).drafts() {
		all = append(all, append([]byte{aDraft}, draft...))
		f.Add(append([]byte{aDraft}, draft...))
		f.Add(append([]byte{aDraft | 1<<7}, draft...))
	}
	f.Add(bytes.Join(all, between))
	f.Fuzz(func(t *testing.T, moves []byte) {
		s := newStage(t, 3)
		for _, move := range bytes.SplitN(moves, between, 64) {
			if len(move) > 0 {
				s.play(s.members[move[0]>>7], move[0]&127%moveKinds, move[1:])
			}
		}
		s.run(400 * time.Millisecond)
		for _, m := range s.members[:2] {
			m.collect()
			if m.Err() != nil || m.Mesh.Charter().Host != s.host.ID() || !m.Mesh.Charter().Present(m.ID()) {
				t.Fatalf("node %s has lost its host or its seat: %v", m.socket, m.Err())
			}
			for _, id := range []lww.ID{s.avatar, s.wolf} {
				if m.value(id, "health") != "full" || m.lease(id).Holder != s.host.ID() {
					t.Fatalf("node %s has the host's %v as %+v", m.socket, id.Entity, m.lease(id))
				}
			}
			if has, made := m.Gossip.Position(s.host.ID()), s.host.Gossip.Position(s.host.ID()); has > made {
				t.Fatalf("node %s has %d of the host's %d transactions", m.socket, has, made)
			}
		}
	})
}

func (s stage) play(victim *member, kind byte, data []byte) {
	var direct mesh.LinkID
	for id, far := range victim.ends {
		if far.member == s.troll {
			direct = max(direct, id)
		}
	}
	switch {
	case kind == aHangUp:
		victim.LinkClosed(s.now, direct)
	case len(data) == 0:
	case kind == aDraft:
		s.say(victim, data)
	case kind == aRawMessage:
		s.troll.tell(victim, data)
	case kind == aPacket:
		victim.Packet(s.now, direct, data)
	case kind == aSignal:
		victim.SocketData(s.now, s.troll.socket, data)
	case kind == aWait:
		s.run(time.Duration(data[0]) * step)
	}
	s.run(step)
}
