package signaling

import (
	"bytes"
	"encoding/json"
	"io"
	"testing"
	"time"
)

// script is a server that sends some frames, and then hangs up.
type script struct{ frames [][]byte }

func (s *script) read() (frame []byte, err error) {
	if len(s.frames) == 0 {
		return nil, io.EOF
	}
	frame, s.frames = s.frames[0], s.frames[1:]
	return frame, nil
}

func (*script) write([]byte) error { return nil }
func (*script) ping() error        { return nil }
func (*script) ponged() bool       { return true }
func (*script) goodbye()           {}
func (*script) abort()             {}

// FuzzServerFrames gives a client any frames, one to a line.
func FuzzServerFrames(f *testing.F) {
	f.Add([]byte(`{"IdAssigned":"a","IceServers":[{"urls":["stun:127.0.0.1"],"username":"u","credential":"c"}]}
{"NewPeer":"b"}
{"Signal":{"sender":"b","data":{"Offer":"v=0"}}}
{"IceServers":[]}
{"PeerLeft":"b"}`))
	f.Fuzz(func(t *testing.T, lines []byte) {
		s, err := greet(t.Context(), &script{bytes.Split(lines, []byte("\n"))}, time.Hour, time.Now(), NewSession(nil))
		if err != nil {
			return
		}
		defer s.Close()
		if s.ID() == "" {
			t.Fatal("the socket has no id")
		}
		for event, err := s.Receive(); err == nil; event, err = s.Receive() {
			if event.Kind != Signal && event.Peer == "" || event.Data != nil && !json.Valid(event.Data) {
				t.Fatalf("got %+v", event)
			}
		}
	})
}
