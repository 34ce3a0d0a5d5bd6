package mesh

import (
	"encoding/json"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
)

const (
	// maxSignal bounds the text of one step.
	maxSignal = 16 << 10
	// maxPace bounds the round trip that a handshake allows for.
	maxPace = 3 * time.Second
)

// Besides the three steps of WebRTC, there are three of Dunlin's own.
const (
	// decline turns an offer down, so that the offerer need not wait for a timeout.
	decline SignalKind = Candidate + 1 + iota
	// occupied tells a newcomer that the room is not empty, so it should not found one.
	occupied
	// claim says which run of a key is behind the socket that sends it.
	claim
)

// step is a Signal on its way, through the server as JSON or through the mesh as mail.
type step struct {
	Kind  SignalKind `json:"kind"`
	Token uint64     `json:"token,string,omitempty"`
	Text  string     `json:"text,omitempty"`
	// Pace is the round trip that the sender allows for, in milliseconds.
	Pace uint16 `json:"pace,omitempty"`
	// Waiting means that the sender is in no room. Otherwise Room is how many peers it reaches, itself too.
	Waiting bool   `json:"waiting,omitempty"`
	Room    uint16 `json:"room,omitempty"`
	// Spare marks an offer of a link that is not for the backbone.
	Spare bool `json:"-"`
}

// envelope keeps Dunlin's signals apart from those of stock matchbox clients.
type envelope struct {
	Dunlin *step
}

func (s *step) pace() time.Duration { return min(time.Duration(s.Pace)*time.Millisecond, maxPace) }

func (s *step) letter() []byte {
	return wire.Start(wire.Signal).Byte(byte(s.Kind)).Flags(s.Spare).Uint64(s.Token).Uint16(s.Pace).Text(s.Text)
}

func readStep(r wire.Reader) (step, error) {
	s := step{Kind: SignalKind(r.Byte())}
	r.Flags(&s.Spare)
	s.Token, s.Pace, s.Text = r.Uint64(), r.Uint16(), string(r.Bytes(maxSignal))
	return s, r.End()
}

// parseStep reads what another socket sent, and reports false if it is not Dunlin's.
func parseStep(data []byte) (step, bool) {
	var e envelope
	if json.Unmarshal(data, &e) != nil || e.Dunlin == nil || len(e.Dunlin.Text) > maxSignal {
		return step{}, false
	}
	return *e.Dunlin, true
}
