package mesh

import (
	"bytes"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/link"
	"github.com/dunlin/dunlin/internal/core/wire"
)

// The limits on mail between one pair.
const (
	maxMailQueued = 4096
	maxMailBytes  = 8 << 20
	// mailWindow is how far the sender runs ahead of the acknowledgements, in letters and in bytes.
	mailWindow      = 128
	mailWindowBytes = 1 << 20
	// MaxMail bounds one letter.
	MaxMail = 512 << 10

	// maxMailDelay bounds what the resend timer learns from acknowledgements that were slow.
	maxMailDelay = 2 * time.Second
)

// mailbox is reliable, ordered delivery to and from one peer, from end to end.
type mailbox struct {
	out outbox
	in  inbox
}

type letter struct {
	msg    []byte
	lane   Lane
	sentAt time.Duration
	// via is the link on which it was last queued, at mark.
	via  *conn
	mark link.Mark
}

// outbox keeps letters until they are acknowledged. Each hop resends for
// itself, so the timer here is only for a route that has broken.
type outbox struct {
	// letters are from number acked+1 on, and the first sent of them have left.
	letters     []letter
	acked       uint64
	sent, bytes int

	// The timer runs for the oldest letter. wait is its length.
	resendAt, wait time.Duration
	resends        int
	// delay is the mean time from a letter's first sending to its acknowledgement.
	delay time.Duration
}

// add queues a letter, and reports false if too much is waiting.
func (o *outbox) add(now time.Duration, body []byte, lane Lane) bool {
	if len(body) > MaxMail || len(o.letters) >= maxMailQueued || o.bytes > maxMailBytes {
		return false
	}
	// Each letter says how many before it are still wanted, so the receiver can skip what was given up.
	number := o.acked + uint64(len(o.letters)) + 1
	msg := wire.Start(wire.Mail).Uvarint(number).Count(len(o.letters)).Raw(body)
	o.letters = append(o.letters, letter{msg: msg, lane: lane, sentAt: now})
	o.bytes += len(msg)
	return true
}

// take returns the letters that should leave now, on a route with this round trip.
func (o *outbox) take(now, roundTrip time.Duration) []letter {
	if o.sent > 0 && o.letters[0].mark.Waiting() && o.letters[0].via.up() {
		o.resendAt = now + o.wait // It has not even left, and a copy would only lengthen the queue.
	}
	if o.sent > 0 && now >= o.resendAt {
		o.sent = 0
		o.resends++
	}
	first, flying := o.sent, 0
	for i, l := range o.letters[:min(len(o.letters), mailWindow)] {
		if flying > mailWindowBytes {
			break
		}
		flying += len(l.msg)
		o.sent = max(o.sent, i+1)
	}
	if o.sent > first {
		o.wait = 2*max(roundTrip, o.delay) + 250*time.Millisecond + time.Duration(flying)*10*time.Microsecond
	}
	if first == 0 {
		o.resendAt = now + o.wait<<min(o.resends, 3)
	}
	return o.letters[first:o.sent]
}

// resendBy brings the timer forward, since the route that the letters took has broken.
func (o *outbox) resendBy(at time.Duration) { o.resendAt, o.resends = min(o.resendAt, at), 0 }

// acknowledge forgets the letters up to a number.
func (o *outbox) acknowledge(now time.Duration, number uint64) {
	if number <= o.acked || number > o.acked+uint64(len(o.letters)) {
		return
	}
	done := int(number - o.acked)
	o.delay += (min(now-o.letters[done-1].sentAt, maxMailDelay) - o.delay) / 4
	for _, l := range o.letters[:done] {
		o.bytes -= len(l.msg)
	}
	o.letters, o.acked, o.sent, o.resends = slices.Delete(o.letters, 0, done), number, max(o.sent-done, 0), 0
	o.resendAt = now + o.wait
}

// abandon gives up every letter.
func (o *outbox) abandon() { *o = outbox{acked: o.acked + uint64(len(o.letters))} }

// inbox puts letters in order.
type inbox struct {
	received   uint64
	early      map[uint64][]byte
	earlyBytes int
}

// receive takes in a letter, and delivers those whose turn has come.
func (in *inbox) receive(r wire.Reader, deliver func(body []byte)) error {
	number, behind, body := r.Uvarint(), uint64(r.Count(maxMailQueued)), r.Rest()
	if len(body) == 0 || len(body) > MaxMail || number <= behind {
		return wire.ErrMalformed
	}
	if number <= in.received || in.early[number] != nil {
		return nil
	}
	if floor := number - behind - 1; floor > in.received {
		*in = inbox{received: floor}
	}
	if number > in.received+1 {
		in.keep(number, body)
		return nil
	}
	for body != nil {
		in.received++
		deliver(body)
		body = in.early[in.received+1]
		in.earlyBytes -= len(body)
		delete(in.early, in.received+1)
	}
	return nil
}

func (in *inbox) keep(number uint64, body []byte) {
	if number > in.received+mailWindow || in.earlyBytes > mailWindowBytes {
		return
	}
	if in.early == nil {
		in.early = map[uint64][]byte{}
	}
	in.early[number] = bytes.Clone(body)
	in.earlyBytes += len(body)
}
