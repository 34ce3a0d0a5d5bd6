// Package atomicfile writes a file whole or not at all, even across a power cut.
// Only its owner may read it.
package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
)

// Replace puts what write produces at path. If anything fails, what was there is untouched.
func Replace(path string, write func(io.Writer) error) error {
	return publish(path, write, os.Rename)
}

// Create is Replace for a path that must be free, and makes its folder. Of two that race, one gets [os.ErrExist].
func Create(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return publish(path, write, os.Link)
}

func publish(path string, write func(io.Writer) error, place func(draft, path string) error) error {
	folder := filepath.Dir(path)
	draft, err := os.CreateTemp(folder, "."+filepath.Base(path)+".*")
	if err != nil {
		return &os.PathError{Op: "write in", Path: folder, Err: errors.Unwrap(err)} // The draft's name would mean nothing to a user.
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(write(draft), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := place(draft.Name(), path); err != nil {
		return err
	}
	return syncFolder(folder)
}

// syncFolder makes a new name last. Windows cannot open a folder for that, and journals its names anyway.
func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
