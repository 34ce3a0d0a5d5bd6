package node

import (
	"bytes"
	"slices"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/link"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// The limits on notes.
const (
	// MaxLooseNote bounds the data of a note that is not sent reliably.
	MaxLooseNote = 1000
	// MaxNoteWait bounds how long a note waits for a later tick.
	MaxNoteWait = time.Minute
	// These bound the notes that wait for the game, from any one member.
	maxNotes     = 8192
	maxNoteBytes = 8 << 20
	maxChannels  = 256
	// Every peer relays a note to everyone, so a sender's go behind all else beyond this many bytes a second.
	noteRate = 16 << 10
)

// Note is a message on a plain channel that gets no answer.
type Note struct {
	From    mesh.ID
	Channel string
	// Tick is when it was sent; or, if Timed, the tick at which it is to be delivered.
	Tick  clock.Tick
	Timed bool
	// Latest means that it replaces its sender's earlier notes on the channel.
	Latest bool
	Data   []byte

	serial uint64
	at     time.Duration
}

type notes struct {
	serial  uint64
	inbox   []Note
	senders map[mesh.ID]*sender
	// Dropped counts the notes for which there was no room.
	dropped uint64
}

// sender is what is remembered of one member's notes.
type sender struct {
	count, bytes int
	newest       map[string]uint64
	// relayed has the serial numbers of its last notes to everyone.
	relayed [64]uint64
	// drainedAt is when those will have been paid for at noteRate.
	drainedAt time.Duration
}

// EncodeNote returns a note as it travels, in a transaction or by itself.
func (n *Node) EncodeNote(w wire.Writer, note Note) wire.Writer {
	n.notes.serial++
	return w.Uvarint(n.notes.serial).Flags(note.Timed, note.Latest).Uvarint(uint64(max(note.Tick, 0))).Text(note.Channel).Raw(note.Data)
}

// SendNote sends a note outside any transaction, to one member, or to all if to
// is zero. Each hop resends a Latest note, so that the last one arrives.
func (n *Node) SendNote(now time.Duration, to mesh.ID, note Note, lane mesh.Lane) {
	d := mesh.Delivery{Lane: lane, Reliable: note.Latest}
	switch to {
	case n.ID():
		r := wire.NewReader(n.EncodeNote(nil, note))
		_ = n.hear(now, to, &r) // It was encoded just now.
	case 0:
		w := wire.Start(wire.NoteAll).Byte(mesh.MaxHops).Byte(byte(lane)).Uint64(uint64(n.ID()))
		n.Spread(now, n.ID(), 0, n.EncodeNote(w, note), d)
	default:
		n.Send(now, to, n.EncodeNote(wire.Start(wire.Note), note), d)
	}
}

// sender returns the entry of a peer that is reachable or has a seat, or nil. A
// note in a transaction can come after its author has gone.
func (n *Node) sender(id mesh.ID) *sender {
	s := n.notes.senders[id]
	if c := n.Charter(); s == nil && (n.Reachable(id) || c != nil && c.Seat(id) != nil) {
		if n.notes.senders == nil {
			n.notes.senders = map[mesh.ID]*sender{}
		}
		for other, s := range n.notes.senders {
			if s.count == 0 && !n.Reachable(other) {
				delete(n.notes.senders, other)
			}
		}
		s = &sender{newest: map[string]uint64{}}
		n.notes.senders[id] = s
	}
	return s
}

func (n *Node) onNoteAll(now time.Duration, via mesh.ID, msg []byte) error {
	_, r := wire.Open(msg)
	hops, lane, from := r.Byte(), mesh.Lane(r.Count(int(mesh.Bulk))), mesh.ID(r.Uint64())
	var timed, latest bool
	peek := r
	serial := peek.Uvarint()
	if peek.Flags(&timed, &latest); peek.Err() != nil || hops > mesh.MaxHops || lane == mesh.Urgent || len(msg) > link.MaxUnreliable {
		return wire.ErrMalformed
	}
	s := n.sender(from)
	if s == nil || from == n.ID() || s.relayed[serial%uint64(len(s.relayed))] == serial {
		return nil
	}
	if s.relayed[serial%uint64(len(s.relayed))] = serial; hops > 0 {
		relay := bytes.Clone(msg)
		relay[1]--
		d := mesh.Delivery{Lane: lane, Reliable: latest, Patience: 4 * time.Millisecond}
		if s.drainedAt > now+time.Second {
			d.Lane, d.Reliable = mesh.Bulk, false
		} else {
			s.drainedAt = max(s.drainedAt, now) + time.Duration(len(msg))*time.Second/noteRate
		}
		n.Spread(now, from, via, relay, d)
	}
	return n.hear(now, from, &r)
}

// hear queues a note for the game.
func (n *Node) hear(now time.Duration, from mesh.ID, r *wire.Reader) error {
	note := Note{From: from, serial: r.Uvarint(), at: now}
	r.Flags(&note.Timed, &note.Latest)
	note.Tick, note.Channel, note.Data = clock.Tick(r.Uvarint()), string(r.Bytes(lww.MaxName)), bytes.Clone(r.Rest())
	s := n.sender(from)
	if r.Err() != nil || s == nil {
		return r.Err()
	}
	if note.Latest {
		if newest, known := s.newest[note.Channel]; note.serial <= newest || !known && len(s.newest) >= maxChannels {
			return nil
		}
		s.newest[note.Channel] = note.serial
		n.removeNotes(func(old *Note) bool {
			return old.Latest && !old.Timed && old.From == from && old.Channel == note.Channel
		})
	}
	if s.count >= maxNotes || s.bytes > maxNoteBytes {
		n.notes.dropped++
		return nil
	}
	s.count, s.bytes, n.notes.inbox = s.count+1, s.bytes+len(note.Data), append(n.notes.inbox, note)
	return nil
}

func (n *Node) removeNotes(unwanted func(*Note) bool) {
	n.notes.inbox = slices.DeleteFunc(n.notes.inbox, func(note Note) bool {
		if !unwanted(&note) {
			return false
		}
		s := n.notes.senders[note.From]
		s.count, s.bytes = s.count-1, s.bytes-len(note.Data)
		return true
	})
}

// TakeNotes passes on the notes that are due at a tick, in order of arrival.
// One whose sender the game has not yet heard of waits a moment.
func (n *Node) TakeNotes(now time.Duration, tick clock.Tick, deliver func(*Note) (known bool)) {
	n.removeNotes(func(note *Note) bool {
		if note.Timed && note.Tick > tick {
			return now-note.at > MaxNoteWait+time.Second
		}
		return deliver(note) || now-note.at > 5*time.Second
	})
}

// DroppedNotes counts the notes that came while too many were waiting for the game.
func (n *Node) DroppedNotes() uint64 { return n.notes.dropped }
