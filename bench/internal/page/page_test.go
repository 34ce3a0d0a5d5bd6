package page

import (
	"os"
	"path/filepath"
	"testing"
)

func TestWriteReplacesOnlyItsOwnPart(t *testing.T) {
	const head, tail = "before\n<!-- speed:begin -->\n", "<!-- speed:end -->\nafter\n"
	path := filepath.Join(t.TempDir(), "page.md")
	if err := os.WriteFile(path, []byte(head+"old\n"+tail), 0o600); err != nil {
		t.Fatal(err)
	}
	err := Page(path).Write("speed", "new")
	got, _ := os.ReadFile(path)
	if want := head + "\nnew\n\n" + tail; err != nil || string(got) != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	if Page(path).Write("size", "new") == nil {
		t.Error("it wrote a part that the page does not have")
	}
}
