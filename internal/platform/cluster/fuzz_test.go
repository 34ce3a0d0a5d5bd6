package cluster

import (
	"bufio"
	"bytes"
	"testing"
)

// FuzzFrames reads any stream. What it yields is within the limit, and reads the same when framed again.
func FuzzFrames(f *testing.F) {
	f.Add(appendFrame(appendFrame(nil, []byte(`{"From":"a","To":"b"}`)), nil))
	f.Add(appendFrame(nil, make([]byte, maxHello+1)))
	f.Fuzz(func(t *testing.T, stream []byte) {
		in := bufio.NewReader(bytes.NewReader(stream))
		for message, err := readFrame(in, maxHello); err == nil; message, err = readFrame(in, maxHello) {
			again, err := readFrame(bufio.NewReader(bytes.NewReader(appendFrame(nil, message))), maxHello)
			if err != nil || !bytes.Equal(again, message) || !bytes.Contains(stream, message) {
				t.Fatalf("%d bytes came back as %d: %v", len(message), len(again), err)
			}
		}
	})
}
