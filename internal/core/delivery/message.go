package delivery

import (
	"bytes"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// MaxHold bounds how far ahead a timed message's tick may be.
	MaxHold = time.Minute
	// maxSerial is the highest of another's serials that this peer's clock follows.
	maxSerial = 1 << 53
)

// Kind says whom a reliable message is for. All but ToAll are calls, which get one answer.
type Kind uint8

// The kinds of message.
const (
	// ToHolder is for whoever holds an entity. It is with one peer at a time, which
	// handles it or sends it back, so it is handled once however the lease moves.
	ToHolder Kind = iota
	// ForLease asks an entity's holder for its lease.
	ForLease
	// ToPeer is for one member.
	ToPeer
	// ToAll is for every other member.
	ToAll
)

// Message is something that a game sends reliably.
type Message struct {
	Kind Kind
	// Peer is the other party. A sender sets it only for ToPeer.
	Peer   mesh.ID
	Entity lww.ID
	// Name is the channel's or the method's.
	Name string
	// Tick is when it was sent; or, if Timed, the tick until which it is held.
	Tick  clock.Tick
	Timed bool
	Lane  mesh.Lane
	Data  []byte

	serial uint64
	// epoch is the lease to which a call was addressed, and round the [round] in which it went.
	epoch lww.Epoch
	round uint64
	// ordinal counts the messages that its sender has mailed to one member, so that the member can see a gap.
	ordinal uint64

	// at is when it arrived.
	at     time.Duration
	ticket ticket
	// follows is the serial of the last message that a broadcast's sender had mailed to this peer on its channel.
	follows uint64
}

// Outcome is how a call ended.
type Outcome uint8

// The outcomes.
const (
	Handled Outcome = iota
	Refused
	NoEntity
	NoMember
	Busy
	// Unknown means that the other party was lost with the call in hand, or did not answer in time.
	Unknown
	// Undelivered means that the call could not be brought to a game in time, so none has handled it.
	Undelivered
	// Moved sends a call back to follow its entity's lease. No call ends with it.
	Moved
)

// Reply is the answer to a call.
type Reply struct {
	Outcome Outcome
	// Seq is the place of the handler's writes in the log of the peer that answers. Zero means that it wrote nothing.
	Seq uint64
	// Data is the handler's value, or the reason for a refusal.
	Data []byte
}

// Result is the end of one of this peer's calls. The call's Peer is the one that answered.
type Result struct {
	Call *Message
	Reply
}

func (m *Message) appendHead(w wire.Writer) wire.Writer {
	return w.Uvarint(m.serial).Flags(m.Timed).Uvarint(uint64(max(m.Tick, 0))).Text(m.Name)
}

func readHead(r *wire.Reader) *Message {
	m := &Message{serial: r.Uvarint()}
	r.Flags(&m.Timed)
	m.Tick, m.Name = clock.Tick(r.Uvarint()), string(r.Bytes(lww.MaxName))
	return m
}

func (m *Message) appendCall(w wire.Writer) wire.Writer {
	w = m.appendHead(w).Byte(byte(m.Kind))
	if m.Kind == ToPeer {
		w = w.Uvarint(m.ordinal)
	} else {
		w = w.Uint64(uint64(m.Entity.Maker)).Uint32(uint32(m.Entity.Entity)).Uvarint(m.round).
			Uint32(m.epoch.Term.Number).Uint64(uint64(m.epoch.Term.Host)).Uint32(m.epoch.Counter)
	}
	return w.Raw(m.Data)
}

func readCall(r *wire.Reader) *Message {
	m := readHead(r)
	m.Kind = Kind(r.Count(int(ToPeer)))
	if m.Kind == ToPeer {
		m.ordinal = r.Uvarint()
	} else {
		m.Entity, m.round = lww.ID{Maker: lww.Player(r.Uint64()), Entity: lww.Entity(r.Uint32())}, r.Uvarint()
		m.epoch = lww.Epoch{Term: lww.Term{Number: r.Uint32(), Host: mesh.ID(r.Uint64())}, Counter: r.Uint32()}
	}
	m.Data = bytes.Clone(r.Rest())
	return m
}

// appendBroadcast names the messages to single members that must be seen before m.
func appendBroadcast(w wire.Writer, m *Message, earlier []*Message) wire.Writer {
	w = m.appendHead(w).Count(len(earlier))
	for _, send := range earlier {
		w = w.Uint64(uint64(send.Peer)).Uvarint(send.serial)
	}
	return w.Raw(m.Data)
}

func readBroadcast(r *wire.Reader, self mesh.ID) *Message {
	m := readHead(r)
	m.Kind = ToAll
	for range r.Count(maxCalls) {
		to, serial := mesh.ID(r.Uint64()), r.Uvarint()
		if to == self {
			m.follows = serial
		}
	}
	m.Data = bytes.Clone(r.Rest())
	return m
}

func (reply Reply) append(w wire.Writer) wire.Writer {
	return w.Byte(byte(reply.Outcome)).Uvarint(reply.Seq).Raw(reply.Data)
}

func readReply(r *wire.Reader) Reply {
	return Reply{Outcome: Outcome(r.Count(int(Moved))), Seq: r.Uvarint(), Data: bytes.Clone(r.Rest())}
}
