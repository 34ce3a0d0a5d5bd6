package delivery

import (
	"bytes"
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/link"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// MaxNote bounds a note's data, so that it fits one packet.
	MaxNote = 1000
	// Every peer relays a note to everyone, so a sender's go behind all else beyond this many bytes a second.
	noteRate = 16 << 10
	// relayPatience lets a relayed note share a packet.
	relayPatience = 4 * time.Millisecond
	// newestLife is how long a channel's newest note keeps older ones out. No link holds one back for
	// longer, and a relay that forges a far newer one must not mute the channel once it is off the route.
	newestLife = 10 * time.Second
)

// Note is an unreliable message. It waits for nothing, and gets no answer.
type Note struct {
	From    mesh.ID
	Channel string
	// Tick is when it was sent; or, if Timed, the tick until which it is held.
	Tick  clock.Tick
	Timed bool
	// Latest means that it replaces its sender's earlier notes on the channel.
	Latest bool
	Data   []byte

	serial uint64
	at     time.Duration
}

// Routes sends what need not arrive.
type Routes interface {
	Send(now time.Duration, to mesh.ID, msg []byte, d mesh.Delivery) bool
	// Spread passes a message on down its origin's tree.
	Spread(now time.Duration, origin, via mesh.ID, msg []byte, d mesh.Delivery)
	// OnRoute reports whether what origin spreads should come from via.
	OnRoute(now time.Duration, origin, via mesh.ID) bool
}

// Notes is one peer's unreliable messages.
type Notes struct {
	self   mesh.ID
	room   Room
	routes Routes

	serial  uint64
	queue   []Note
	senders map[mesh.ID]*noteSender
	dropped uint64
}

// noteSender is what is remembered of one member's notes.
type noteSender struct {
	count, bytes int
	newest       map[string]newest
	// direct and spread have the serials of its last notes to this peer and to everyone, so that none is taken twice.
	direct, spread window
	// drainedAt is when those to everyone will have been paid for at noteRate.
	drainedAt time.Duration
}

type newest struct {
	serial uint64
	at     time.Duration
}

// window remembers recent serials.
type window [64]uint64

// first records a serial, and reports whether it is new.
func (w *window) first(serial uint64) bool {
	slot := &w[serial%uint64(len(w))]
	isNew := *slot != serial
	*slot = serial
	return isNew
}

// NewNotes returns a Notes with none in it.
func NewNotes(self mesh.ID, room Room, routes Routes) *Notes {
	return &Notes{self: self, room: room, routes: routes, senders: map[mesh.ID]*noteSender{}}
}

// Append numbers a note, and appends it as it travels.
func (n *Notes) Append(w wire.Writer, note Note) wire.Writer {
	n.serial++
	return w.Uvarint(n.serial).Flags(note.Timed, note.Latest).Uvarint(uint64(max(note.Tick, 0))).Text(note.Channel).Raw(note.Data)
}

func readNote(now time.Duration, from mesh.ID, r *wire.Reader) Note {
	note := Note{From: from, serial: r.Uvarint(), at: now}
	r.Flags(&note.Timed, &note.Latest)
	note.Tick, note.Channel, note.Data = clock.Tick(r.Uvarint()), string(r.Bytes(lww.MaxName)), bytes.Clone(r.Rest())
	return note
}

// Send sends a note to one member, or to all if to is zero. Each hop resends a Latest note, so that the last one arrives.
func (n *Notes) Send(now time.Duration, to mesh.ID, note Note, lane mesh.Lane) {
	d := mesh.Delivery{Lane: lane, Reliable: note.Latest}
	switch to {
	case n.self:
		_ = n.Direct(now, to, n.Append(wire.Start(wire.Note), note)) // It was encoded just now.
	case everyone:
		w := wire.Start(wire.NoteAll).Byte(mesh.MaxHops).Byte(byte(lane)).Uint64(uint64(n.self))
		n.routes.Spread(now, n.self, 0, n.Append(w, note), d)
	default:
		n.routes.Send(now, to, n.Append(wire.Start(wire.Note), note), d)
	}
}

// sender returns what is remembered of a member, or nil for a stranger.
func (n *Notes) sender(id mesh.ID) *noteSender {
	if n.room.Whereabouts(id) == Stranger {
		return nil
	}
	if n.senders[id] == nil {
		maps.DeleteFunc(n.senders, func(id mesh.ID, s *noteSender) bool { return s.count == 0 && !n.room.Whereabouts(id).reachable() })
		n.senders[id] = &noteSender{newest: map[string]newest{}}
	}
	return n.senders[id]
}

// Direct takes a note to this peer alone, whose sender is proved.
func (n *Notes) Direct(now time.Duration, from mesh.ID, msg []byte) error {
	_, r := wire.Open(msg)
	note := readNote(now, from, &r)
	if s := n.sender(from); r.Err() == nil && s != nil && s.direct.first(note.serial) {
		n.hear(s, note)
	}
	return r.Err()
}

// Spread takes a note to everyone from the neighbour via, and passes it on.
func (n *Notes) Spread(now time.Duration, via mesh.ID, msg []byte) error {
	_, r := wire.Open(msg)
	hops, lane := r.Byte(), mesh.Lane(r.Count(int(mesh.Bulk)))
	note := readNote(now, mesh.ID(r.Uint64()), &r)
	if r.Err() != nil || hops > mesh.MaxHops || lane == mesh.Urgent || len(msg) > link.MaxUnreliable {
		return wire.ErrMalformed
	}
	s := n.sender(note.From)
	if s == nil || note.From == n.self || !n.routes.OnRoute(now, note.From, via) || !s.spread.first(note.serial) {
		return nil
	}
	if hops > 0 {
		relay := bytes.Clone(msg)
		relay[1]--
		d := mesh.Delivery{Lane: lane, Reliable: note.Latest, Patience: relayPatience}
		if s.drainedAt > now+time.Second {
			d.Lane, d.Reliable = mesh.Bulk, false
		} else {
			s.drainedAt = max(s.drainedAt, now) + time.Duration(len(msg))*time.Second/noteRate
		}
		n.routes.Spread(now, note.From, via, relay, d)
	}
	n.hear(s, note)
	return nil
}

// hear queues a note for the game.
func (n *Notes) hear(s *noteSender, note Note) {
	if note.Latest {
		if !s.supersede(&note) {
			return
		}
		n.remove(func(old *Note) bool {
			return old.Latest && !old.Timed && old.From == note.From && old.Channel == note.Channel
		})
	}
	if s.count >= maxQueued || s.bytes > maxQueuedBytes {
		n.dropped++
		return
	}
	s.count++
	s.bytes += len(note.Data)
	n.queue = append(n.queue, note)
}

// supersede makes a note its channel's newest, or reports false if it is not.
func (s *noteSender) supersede(note *Note) bool {
	stale := func(_ string, last newest) bool { return note.at-last.at > newestLife }
	last, known := s.newest[note.Channel]
	if !known {
		maps.DeleteFunc(s.newest, stale)
	}
	if known && note.serial <= last.serial && !stale(note.Channel, last) || !known && len(s.newest) >= maxChannels {
		return false
	}
	s.newest[note.Channel] = newest{note.serial, note.at}
	return true
}

func (n *Notes) remove(gone func(*Note) bool) {
	n.queue = slices.DeleteFunc(n.queue, func(note Note) bool {
		if !gone(&note) {
			return false
		}
		s := n.senders[note.From]
		s.count--
		s.bytes -= len(note.Data)
		return true
	})
}

// Take returns the notes that are due at a tick, in order of arrival. One whose sender the game is about to be shown waits a moment.
func (n *Notes) Take(now time.Duration, tick clock.Tick) (taken []Note) {
	n.remove(func(note *Note) bool {
		switch where := n.room.Whereabouts(note.From); {
		case note.Timed && note.Tick > tick:
			return now-note.at > MaxHold+time.Second
		case where == Arriving || where == Stranger:
			return now-note.at > roomPatience
		}
		taken = append(taken, *note)
		return true
	})
	return taken
}

// Dropped counts the notes that came while too many were waiting for the game.
func (n *Notes) Dropped() uint64 { return n.dropped }
