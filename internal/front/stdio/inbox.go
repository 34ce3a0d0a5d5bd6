package stdio

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/front/cborjson"
	"github.com/dunlin/dunlin/peer"
)

// answerTime is how long a frame waits for answers. It is half of the default
// stall timeout, so that a slow answer does not cost the peer its leases.
const answerTime = 500 * time.Millisecond

var errUnanswered = errors.New("the receiver did not answer in time")

// inbox holds the messages that the program has asked to answer itself. The
// frame that brought them stays open until it has, so the lease cannot move
// between a message and the writes that it causes, and those commit with the answer.
type inbox struct {
	listening map[string]bool
	// reserved names the methods that [Session.Answer] will handle.
	reserved map[string]bool
	// unheeded names the methods called in this frame that the program will not answer.
	unheeded []string

	lastID     uint64
	letters    []letter // with consecutive ids, ending at lastID
	unanswered int
	deadline   time.Time
}

type letter struct {
	message *peer.Message
	reply   peer.Raw
	refusal error // errUnanswered at first
}

func (b *inbox) listen(channel string, on bool) {
	if b.listening == nil {
		b.listening = map[string]bool{}
	}
	b.listening[channel] = on
}

func (b *inbox) reserve(method string, on bool) {
	if b.reserved == nil {
		b.reserved = map[string]bool{}
	}
	b.reserved[method] = on
}

// admit returns the id under which m awaits an answer, or 0 if it needs none.
func (b *inbox) admit(m *peer.Message) uint64 {
	if m.Entity != 0 && b.reserved[m.Channel] {
		return 0
	}
	if !b.listening[m.Channel] {
		if m.Entity != 0 && !slices.Contains(b.unheeded, m.Channel) {
			b.unheeded = append(b.unheeded, m.Channel)
		}
		return 0
	}
	b.letters = append(b.letters, letter{message: m, refusal: errUnanswered})
	b.unanswered++
	b.lastID++
	b.deadline = time.Now().Add(answerTime)
	return b.lastID
}

// acknowledge accepts the calls that were reported with no id. The peer would refuse a call that nobody handled.
func (b *inbox) acknowledge(p *peer.Peer) {
	for _, name := range b.unheeded {
		peer.NewMethod[peer.Raw, peer.Raw](name).Handle(p, func(*peer.Message, peer.Raw) (peer.Raw, error) {
			return peer.Raw{}, nil
		})
	}
	b.unheeded = nil
}

func (b *inbox) answer(r request) error {
	if r.ID == 0 {
		return r.missing("id")
	}
	age := b.lastID - r.ID // an id from the future wraps round, and is too old
	count := uint64(len(b.letters))
	if age >= count || !errors.Is(b.letters[count-1-age].refusal, errUnanswered) {
		return fmt.Errorf("message %d awaits no answer; one is due within %v", r.ID, answerTime)
	}
	l := &b.letters[count-1-age]
	if r.Op == "refuse" {
		l.refusal = errors.New(cmp.Or(r.Reason, "refused"))
	} else {
		if r.Data == nil {
			r.Data = json.RawMessage("null")
		}
		reply, err := cborjson.FromJSON(r.Data)
		if err != nil {
			return err
		}
		l.reply, l.refusal = reply, nil
	}
	b.unanswered--
	return nil
}

// open reports whether a message awaits its answer.
func (b *inbox) open() bool { return b.unanswered > 0 }

// overdue reports whether the program has had its time to answer.
func (b *inbox) overdue() bool { return !time.Now().Before(b.deadline) }

// close hands the answers to the peer, which sends them when the frame commits.
func (b *inbox) close(p *peer.Peer) {
	if len(b.letters) == 0 {
		return
	}
	methods := map[string]map[*peer.Message]letter{}
	for _, l := range b.letters {
		switch m := l.message; {
		case m.Entity != 0 && methods[m.Channel] == nil:
			methods[m.Channel] = map[*peer.Message]letter{m: l}
		case m.Entity != 0:
			methods[m.Channel][m] = l
		case l.refusal != nil:
			m.Refuse(l.refusal.Error())
		}
	}
	for name, letters := range methods {
		peer.NewMethod[peer.Raw, peer.Raw](name).Handle(p, func(m *peer.Message, _ peer.Raw) (peer.Raw, error) {
			return letters[m].reply, letters[m].refusal
		})
	}
	b.letters, b.unanswered = nil, 0
}
