package web_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dunlin/dunlin/internal/front/wasm"
	"github.com/dunlin/dunlin/web"
)

const engine = "github.com/dunlin/dunlin/web/engine"

func TestTheBrowserBuildLeavesOutWhatOnlyANativePeerNeeds(t *testing.T) {
	packages, err := wasm.Go(t.Context(), "list", "-deps", engine)
	if err != nil || !strings.Contains(packages, "dunlin/peer\n") {
		t.Fatalf("go list: %v\n%s", err, packages)
	}
	for _, name := range []string{"memberlist", "signaling/server", "netsim", "gorilla", "pion", "net/http"} {
		if strings.Contains(packages, name) {
			t.Errorf("the browser build imports %s", name)
		}
	}
}

// The engine offers all of the peer's API, so it is about as large as an embedding gets.
func TestTheBrowserBuildDoesNotGrow(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the wasm")
	}
	program, err := wasm.Build(t.Context(), engine)
	if err != nil {
		t.Fatal(err)
	}
	size := len(program.Gzipped())
	t.Logf("%d bytes, %d gzipped", len(program.Wasm), size)
	if size > 3_750_000 {
		t.Fail()
	}
}

func TestTheBuildLeavesAGamesOwnPackageAlone(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "package.json"), []byte(`{"name":"my-game"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	err := web.Build(t.Context(), dir)
	if files, _ := os.ReadDir(dir); err == nil || len(files) != 1 {
		t.Errorf("the build wrote %v, and gave %v", files, err)
	}
}
