package wasm

import "testing"

func TestDataIsJoinedIntoOneSegmentAndTheRestStays(t *testing.T) {
	const before, after = "\x00asm\x01\x00\x00\x00" + "\x0a\x01\x00", "\x00\x02\x01n"
	const module = before + "\x0b\x0e\x02" + "\x00\x41\x05\x0b\x01c" + "\x00\x41\x01\x0b\x02ab" + after
	const want = before + "\x0b\x0c\x01" + "\x00\x41\x00\x0b\x06\x00ab\x00\x00c" + after
	if got := joinData([]byte(module)); string(got) != want {
		t.Errorf("got %q", got)
	}
	for end := range len(module) - len(after) {
		if got := joinData([]byte(module[:end])); string(got) != module[:end] {
			t.Errorf("a module cut at byte %d became %q", end, got)
		}
	}
}
