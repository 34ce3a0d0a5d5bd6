package delivery

import (
	"cmp"
	"slices"
	"time"

	"github.com/dunlin/dunlin/mesh"
)

// The limits on what one member may have waiting for the game. Reliable and unreliable messages are counted apart.
const (
	maxQueued      = 8192
	maxQueuedBytes = 8 << 20
	// maxChannels bounds the channels of one member whose last message is remembered.
	maxChannels = 256
)

// inbox has one sender's messages on channels.
type inbox struct {
	// owed is set if broadcasts were skipped while the sender had a seat. A merge may since have made it a stranger.
	owed   bool
	sender mesh.ID
	// queue is in order of serial.
	queue []*Message
	bytes int
	// mailed is the serial up to which the sender's messages to this peer alone have come, or never will.
	mailed uint64
	// ordinal counts those messages, the ones that the game has been told it missed too.
	ordinal uint64
	// passed has the serial of the last message that the game was given on each channel.
	passed map[string]uint64

	// skipped has the broadcasts that are being recalled. All else waits, as any channel may be among them.
	skipped []span
	recall  recall
	// footing is the answer to the last recall. A broadcast names only what is new since
	// the one before, so after a skip the answer's past stands in for those that were not seen.
	footing ticket
}

// span is the broadcasts that follow a sender's first after, up to its last.
type span struct{ after, last uint64 }

func newInbox(sender mesh.ID) *inbox { return &inbox{sender: sender, passed: map[string]uint64{}} }

func (in *inbox) idle() bool { return len(in.queue) == 0 && len(in.skipped) == 0 }

// add reports false if there is no room.
func (in *inbox) add(m *Message) bool {
	if len(in.queue) >= maxQueued || in.bytes > maxQueuedBytes {
		return false
	}
	i, _ := slices.BinarySearchFunc(in.queue, m.serial+1, func(m *Message, serial uint64) int { return cmp.Compare(m.serial, serial) })
	in.queue = slices.Insert(in.queue, i, m)
	in.bytes += len(m.Data)
	return true
}

// remove offers each message in order, and removes those for which gone is true.
func (in *inbox) remove(gone func(*Message) bool) {
	in.queue = slices.DeleteFunc(in.queue, func(m *Message) bool {
		if !gone(m) {
			return false
		}
		in.bytes -= len(m.Data)
		return true
	})
}

// pass reports whether the game may still be given m. Mail that was given up
// for lost can turn up after all, when later messages have gone ahead.
func (in *inbox) pass(m *Message) bool {
	if m.Timed {
		return true
	}
	last, known := in.passed[m.Name]
	if m.serial < last {
		return false
	}
	if !known && len(in.passed) >= maxChannels {
		clear(in.passed)
	}
	in.passed[m.Name] = m.serial
	return true
}

func (in *inbox) skip(now time.Duration, after, last uint64) {
	if len(in.skipped) == 0 {
		in.recall = recall{begun: true, since: now}
	}
	in.skipped = append(in.skipped, span{after, last})
}

// overtaken returns the broadcasts that have come ahead of mail on their channel.
func (in *inbox) overtaken() (early []*Message) {
	for _, m := range in.queue {
		if m.follows > in.mailed {
			early = append(early, m)
		}
	}
	return early
}
