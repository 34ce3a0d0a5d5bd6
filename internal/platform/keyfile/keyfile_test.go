package keyfile_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/dunlin/dunlin/internal/platform/keyfile"
)

func TestAKeyIsMadeOnceAndKeptPrivate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "player.pem")
	made, err := keyfile.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	if read, err := keyfile.Open(path); err != nil || !read.Equal(made) {
		t.Fatalf("the second run got another key, or %v", err)
	}
	if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the key's mode is %v", info.Mode())
	}
}

func TestAnotherFileIsRefusedAndLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notes.txt")
	if err := os.WriteFile(path, []byte("notes"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := keyfile.Open(path)
	if text, _ := os.ReadFile(path); err == nil || string(text) != "notes" {
		t.Fatalf("got %v, and the file holds %q", err, text)
	}
}
