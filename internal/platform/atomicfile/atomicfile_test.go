package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func text(s string, then error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return errors.Join(err, then)
	}
}

func TestAFileIsWrittenWholeOrLeftAsItWas(t *testing.T) {
	folder := t.TempDir()
	path, full := filepath.Join(folder, "world"), errors.New("disk full")
	for _, step := range []struct {
		name  string
		write func(string, func(io.Writer) error) error
		text  string
		fault error
		err   error
		want  string
	}{
		{"create", Create, "first", nil, nil, "first"},
		{"create again", Create, "second", nil, os.ErrExist, "first"},
		{"replace halfway", Replace, "thi", full, full, "first"},
		{"replace", Replace, "fourth", nil, nil, "fourth"},
	} {
		if err := step.write(path, text(step.text, step.fault)); !errors.Is(err, step.err) {
			t.Errorf("%s: got %v, want %v", step.name, err, step.err)
		}
		if got, _ := os.ReadFile(path); string(got) != step.want {
			t.Errorf("%s: the file has %q, want %q", step.name, got, step.want)
		}
		if files, _ := os.ReadDir(folder); len(files) != 1 {
			t.Errorf("%s: the folder has %v, want no draft", step.name, files)
		}
	}
}

func TestAMissingFolderIsNamedInTheError(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "saves")
	err := Replace(filepath.Join(folder, "world"), text("", nil))
	if at, ok := errors.AsType[*os.PathError](err); !ok || at.Path != folder || !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v, want that %s does not exist", err, folder)
	}
}
