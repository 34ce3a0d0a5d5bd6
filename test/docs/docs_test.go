package docs

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/dunlin/dunlin/test/netsim"
)

const root = "../.."

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func write(t *testing.T, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// block returns the README's first code block in a language.
func block(t *testing.T, language string) string {
	t.Helper()
	_, rest, _ := strings.Cut(read(t, root+"/README.md"), "```"+language+"\n")
	code, _, found := strings.Cut(rest, "```")
	if !found {
		t.Fatalf("the README has no %s block", language)
	}
	return code
}

func TestTheReadmesProgramIsShortAndCompiles(t *testing.T) {
	code := block(t, "go")
	if lines := strings.Count(code, "\n"); lines > 25 {
		t.Errorf("it has %d lines, want at most 25", lines)
	}
	// The overlay puts it inside this module, without touching the tree.
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": {"readme/main.go": write(t, "main.go", []byte(code))}})
	if err != nil {
		t.Fatal(err)
	}
	build := exec.CommandContext(t.Context(), "go", "build", "-overlay", write(t, "overlay.json", overlay), "-o", os.DevNull, "./readme")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestTheReadmesScenarioPasses(t *testing.T) {
	scenario, err := netsim.Parse("README.md", []byte(block(t, "yaml")))
	if err != nil {
		t.Fatal(err)
	}
	report, err := scenario.Run(t.Context(), netsim.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if !report.Passed() {
		t.Fatal(report.Failures())
	}
}

func TestLinksLeadSomewhereAndEveryPageIsListed(t *testing.T) {
	pages, _ := filepath.Glob(root + "/docs/*.md")
	readme := read(t, root+"/README.md")
	for _, page := range pages {
		if !strings.Contains(readme, "(docs/"+filepath.Base(page)+")") {
			t.Errorf("the README does not list %s", page)
		}
	}
	link := regexp.MustCompile(`\]\(([\w./-]+\.\w+|[A-Z]+)(#[^)]*)?\)`)
	for _, page := range append(pages, root+"/README.md", root+"/CONTRIBUTING.md") {
		for _, match := range link.FindAllStringSubmatch(read(t, page), -1) {
			target := filepath.Join(filepath.Dir(page), match[1])
			heading := regexp.MustCompile(`(?mi)^#+ ` + strings.ReplaceAll(strings.TrimPrefix(match[2], "#"), "-", "[ -]") + `$`)
			if _, err := os.Stat(target); err != nil || match[2] != "" && !heading.MatchString(read(t, target)) {
				t.Errorf("%s links to %s%s, which is not there", page, match[1], match[2])
			}
		}
	}
}
