// Package web is the JavaScript binding: dunlin.js, its TypeScript
// declarations, and the wasm engine behind them. See docs/browser.md.
package web

import (
	"context"
	"embed"
	"os"
	"path/filepath"

	"github.com/dunlin/dunlin/internal/front/wasm"
)

//go:embed dunlin.js dunlin.d.ts
var sources embed.FS

// Build writes the binding's four files to dir. It runs the go command, so the
// working directory must be in a module that can build Dunlin.
func Build(ctx context.Context, dir string) error {
	engine, err := wasm.Build(ctx, "github.com/dunlin/dunlin/web/engine")
	if err != nil {
		return err
	}
	files := map[string][]byte{"dunlin.wasm": engine.Wasm, "wasm_exec.js": engine.Loader}
	for _, name := range []string{"dunlin.js", "dunlin.d.ts"} {
		if files[name], err = sources.ReadFile(name); err != nil {
			return err
		}
	}
	// A web server has to be able to read these.
	err = os.MkdirAll(dir, 0o755) //nolint:gosec // see above
	for name, content := range files {
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), content, 0o644) //nolint:gosec // see above
		}
	}
	return err
}
