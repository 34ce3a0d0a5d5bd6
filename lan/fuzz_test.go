package lan

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/dunlin/dunlin/signaling"
)

// FuzzMessages has another peer say anything, one message to a line. It is announced at most once, and before its signals.
func FuzzMessages(f *testing.F) {
	f.Add([]byte(`{"signal":1}
{"rank":2,"highest":18446744073709551615}
{"rank":3}
{"signal":{"Offer":"v=0"}}`))
	f.Fuzz(func(t *testing.T, lines []byte) {
		r := newRoom("self")
		r.found()
		r.members["other"] = &member{}
		for _, line := range bytes.SplitN(lines, []byte("\n"), 64) {
			(*roomHandler)(r).Receive("other", line)
		}
		(*roomHandler)(r).Lost("other")
		close(r.inbox)
		first := true
		for event := range r.inbox {
			if event.Peer != "other" || event.Kind == signaling.NewPeer && !first || event.Kind == signaling.Signal && !json.Valid(event.Data) {
				t.Errorf("got %+v", event)
			}
			first = false
		}
		if r.highest+1 < r.highest || len(r.members) > 0 {
			t.Errorf("it is left with rank %d and %d members", r.highest, len(r.members))
		}
	})
}
