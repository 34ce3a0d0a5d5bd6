package mesh

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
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
	// Mail to a peer that stays unreachable this long is given up.
	mailPatience = 3 * time.Second
)

// mailbox is the state of reliable, ordered, signed delivery to and from one peer.
type mailbox struct {
	// outbox has the letters from number acked+1 on, of which the first sent have left.
	outbox      []letter
	acked       uint64
	sent, bytes int
	resendAt    time.Duration
	resends     int

	received   uint64
	early      map[uint64][]byte
	earlyBytes int
}

type letter struct {
	signed []byte
	lane   Lane
}

// Post sends mail: it arrives once, in order and signed, whatever the routes do,
// unless the peer stays unreachable. It reports false if too much is waiting.
func (m *Mesh) Post(now time.Duration, to ID, msg []byte, lane Lane) bool {
	p := m.members[to]
	if p == nil || p == m.self || len(msg) > MaxMail || len(p.mail.outbox) >= maxMailQueued || p.mail.bytes > maxMailBytes {
		return false
	}
	box := &p.mail
	if len(box.outbox) == 0 {
		if !slices.Contains(m.mailing, p) {
			m.mailing = append(m.mailing, p)
		}
		if box.acked == 0 {
			// The peer may remember numbers from before this one forgot it. The clock has outrun those.
			box.acked = uint64(now-m.bornAt) / uint64(10*time.Microsecond)
		}
	}
	// Each letter says how many before it are still wanted, so the receiver can skip what was given up.
	number := box.acked + uint64(len(box.outbox)) + 1
	w := wire.Start(wire.Mail).Uint64(uint64(to)).Uvarint(number).Count(len(box.outbox)).Raw(msg)
	box.outbox = append(box.outbox, letter{m.Sign(w), lane})
	box.bytes += len(msg)
	m.sendMail(now, p)
	return true
}

// sendMail sends what the window allows.
func (m *Mesh) sendMail(now time.Duration, p *member) {
	box, flying := &p.mail, 0
	for i, l := range box.outbox[:min(len(box.outbox), mailWindow)] {
		if flying > mailWindowBytes {
			break
		}
		if flying += len(l.signed); i == box.sent {
			m.send(now, p.id, l.signed, Delivery{Lane: l.lane, Reliable: true}, box.resends == 0)
			box.sent++
			// Each hop resends for itself, so this timer is only for broken routes, and allows for a slow link.
			wait := 2*m.RoundTrip(p.id) + 250*time.Millisecond + time.Duration(flying)*10*time.Microsecond
			box.resendAt = now + wait<<min(box.resends, 3)
		}
	}
}

func (m *Mesh) tendMail(now time.Duration) {
	m.mailing = slices.DeleteFunc(m.mailing, func(p *member) bool {
		switch box := &p.mail; {
		case !p.reachable && p.link == nil && now-p.lostAt > mailPatience:
			box.acked += uint64(len(box.outbox))
			box.outbox, box.sent, box.bytes, box.resends = nil, 0, 0, 0
		case len(box.outbox) > 0 && now >= box.resendAt:
			box.sent = 0
			box.resends++
			m.sendMail(now, p)
		}
		return len(p.mail.outbox) == 0
	})
}

func (m *Mesh) onMail(now time.Duration, from ID, msg []byte) error {
	_, r := wire.Open(Unsigned(msg))
	to, number, behind, body := ID(r.Uint64()), r.Uvarint(), uint64(r.Count(maxMailQueued)), r.Rest()
	if len(body) == 0 || len(body) > MaxMail || to != m.self.id || number <= behind {
		return wire.ErrMalformed
	}
	p := m.members[from]
	if p == nil || p == m.self {
		return nil
	}
	var err error
	if box := &p.mail; number > box.received && box.early[number] == nil {
		if !m.Verify(&p.identity, msg) {
			return wire.ErrMalformed
		}
		if floor := number - behind - 1; floor > box.received {
			box.received, box.early, box.earlyBytes = floor, nil, 0
		}
		if number == box.received+1 {
			err = m.openMail(now, p, body)
		} else if number <= box.received+mailWindow && box.earlyBytes <= mailWindowBytes {
			if box.early == nil {
				box.early = map[uint64][]byte{}
			}
			box.early[number] = bytes.Clone(body)
			box.earlyBytes += len(body)
		}
	}
	ack := wire.Start(wire.MailAck).Uvarint(p.mail.received)
	m.Send(now, from, ack, Delivery{Lane: Normal, Reliable: true, Patience: 20 * time.Millisecond})
	return err
}

// openMail delivers the next letter, and those that were waiting for it.
func (m *Mesh) openMail(now time.Duration, from *member, body []byte) (err error) {
	for box := &from.mail; body != nil; {
		box.received++
		if t, r := wire.Open(body); t == wire.Signal {
			err = cmp.Or(err, m.onMailedStep(now, from, r))
		} else if charter.IsLetter(body) {
			err = cmp.Or(err, m.room.Receive(now, from.id, body))
		} else {
			err = cmp.Or(err, m.handler.Mail(now, from.id, body))
		}
		body = box.early[box.received+1]
		box.earlyBytes -= len(body)
		delete(box.early, box.received+1)
	}
	return err
}

func (m *Mesh) onMailAck(now time.Duration, from ID, r wire.Reader) error {
	number, p := r.Uvarint(), m.members[from]
	if r.End() != nil || p == nil || number <= p.mail.acked || number > p.mail.acked+uint64(len(p.mail.outbox)) {
		return r.Err()
	}
	box := &p.mail
	done := int(number - box.acked)
	box.outbox, box.acked, box.sent, box.resends = slices.Delete(box.outbox, 0, done), number, max(box.sent-done, 0), 0
	box.bytes = 0
	for _, l := range box.outbox {
		box.bytes += len(l.signed)
	}
	m.sendMail(now, p)
	return nil
}
