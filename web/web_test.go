package web_test

import (
	"strings"
	"testing"

	"github.com/dunlin/dunlin/internal/front/wasm"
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
func TestTheBrowserBuildIsAtMostThreeMegabytesGzipped(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the wasm")
	}
	program, err := wasm.Build(t.Context(), engine)
	if err != nil {
		t.Fatal(err)
	}
	size := len(program.Gzipped())
	t.Logf("%d bytes, %d gzipped", len(program.Wasm), size)
	if size > 3_000_000 {
		t.Fail()
	}
}
