// Package web builds the JavaScript binding: an npm package, whose files also work
// as they are. It has dunlin.js, its TypeScript declarations, and the wasm engine
// behind them. See docs/browser.md.
package web

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dunlin/dunlin/internal/front/wasm"
)

//go:embed dunlin.js dunlin.d.ts node.js src package.json README.md
var sources embed.FS

// Build writes the package to dir. It runs the go command, so the working
// directory must be in a module that can build Dunlin.
func Build(ctx context.Context, dir string) error {
	if err := checkTarget(dir); err != nil {
		return err
	}
	files, err := packageFiles()
	if err != nil {
		return err
	}
	engine, err := wasm.Build(ctx, "github.com/dunlin/dunlin/web/engine")
	if err != nil {
		return err
	}
	files["dunlin.wasm"], files["wasm_exec.js"] = engine.Wasm, engine.Loader
	for name, content := range files {
		if err := write(filepath.Join(dir, name), content); err != nil {
			return err
		}
	}
	return nil
}

func packageFiles() (map[string][]byte, error) {
	files := map[string][]byte{}
	err := fs.WalkDir(sources, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = sources.ReadFile(name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	// These are for working on the binding. npm would install the tools for whoever links the folder.
	var manifest map[string]json.RawMessage
	if err := json.Unmarshal(files["package.json"], &manifest); err != nil {
		return nil, err
	}
	delete(manifest, "devDependencies")
	delete(manifest, "scripts")
	files["package.json"], err = json.MarshalIndent(manifest, "", "  ")
	return files, err
}

// checkTarget refuses a folder that is another package, or the binding's own source, whose files would be overwritten.
func checkTarget(dir string) error {
	text, err := os.ReadFile(filepath.Join(dir, "package.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var manifest struct {
		Name    string
		Scripts map[string]string
	}
	if json.Unmarshal(text, &manifest) != nil || manifest.Name != "dunlin" || manifest.Scripts != nil {
		return fmt.Errorf("%s has a package.json of its own; name a folder for the binding alone", dir)
	}
	return nil
}

// write leaves the file readable by a web server.
func write(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil { //nolint:gosec // see above
		return err
	}
	return os.WriteFile(path, content, 0o644) //nolint:gosec // see above
}
