// Package planted breaks the core on purpose, to show that netsim notices. It
// builds one netsim command from patched copies of the sources, in which each bug
// can be switched on. No switch exists in the code that ships.
package planted

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Bug is some code that runs first in one method.
type Bug struct {
	Name string
	// Package is a folder of the module, and Method is as in "Lease.write".
	Package, Method string
	// Code may use the method's parameters and its file's imports.
	Code string
}

// switchFile is added to each patched package.
const switchFile = "package %s\n\nimport \"os\"\n\nvar plantedBug = os.Getenv(\"PLANTED_BUG\")\n"

// Build compiles netsim with all of the bugs in it, each switched off. Under -short it skips the test.
func Build(t *testing.T, bugs ...Bug) Netsim {
	t.Helper()
	if testing.Short() {
		t.Skip("it builds the netsim command")
	}
	root, sources := moduleRoot(t), map[string]string{}
	for _, b := range bugs {
		folder := filepath.Join(root, b.Package)
		sources[filepath.Join(folder, "planted.go")] = fmt.Sprintf(switchFile, filepath.Base(folder))
		plant(t, sources, folder, b)
	}
	scratch, replace := t.TempDir(), map[string]string{}
	for original, text := range sources {
		replace[original] = filepath.Join(scratch, fmt.Sprintf("%d.go", len(replace)))
		check(t, os.WriteFile(replace[original], []byte(text), 0o600))
	}
	overlay, err := json.Marshal(struct{ Replace map[string]string }{replace})
	check(t, err)
	overlayFile, command := filepath.Join(scratch, "overlay.json"), filepath.Join(scratch, "netsim.exe")
	check(t, os.WriteFile(overlayFile, overlay, 0o600))
	compile := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-overlay", overlayFile, "-o", command, "./cmd/netsim")
	compile.Dir = root
	if output, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("a planted bug no longer fits the code: %v\n%s", err, output)
	}
	return Netsim{command: command}
}

func moduleRoot(t *testing.T) string {
	t.Helper()
	file, err := exec.CommandContext(t.Context(), "go", "env", "GOMOD").Output()
	check(t, err)
	return filepath.Dir(strings.TrimSpace(string(file)))
}

// plant finds the method in whichever file it now is.
func plant(t *testing.T, sources map[string]string, folder string, b Bug) {
	t.Helper()
	receiver, method, _ := strings.Cut(b.Method, ".")
	opening := regexp.MustCompile(`(?m)^func \(\w+ \*?` + receiver + `\) ` + method + `\([^{\n]*\{`)
	files, err := filepath.Glob(filepath.Join(folder, "*.go"))
	check(t, err)
	for _, file := range files {
		text, patched := sources[file]
		if !patched {
			data, err := os.ReadFile(file)
			check(t, err)
			text = string(data)
		}
		if at := opening.FindStringIndex(text); at != nil {
			sources[file] = fmt.Sprintf("%s if plantedBug == %q { %s };%s", text[:at[1]], b.Name, b.Code, text[at[1]:])
			return
		}
	}
	t.Fatalf("%s has no %s any more; plant %q somewhere else", b.Package, b.Method, b.Name)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
