package api

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// depguard says nothing when a folder moves and a rule stops matching it.
func TestTheLintersLayersNameEveryCorePackageAndNoOther(t *testing.T) {
	const root = "../../"
	config, err := os.ReadFile(root + ".golangci.yml")
	if err != nil {
		t.Fatal(err)
	}
	var named []string
	for _, glob := range regexp.MustCompile(`"\*\*/([\w/]+)/\*(\.go|\*)"`).FindAllStringSubmatch(string(config), -1) {
		named = append(named, glob[1])
		if _, err := os.Stat(root + glob[1]); err != nil {
			t.Errorf("a rule names %s, which is not there", glob[1])
		}
	}
	err = filepath.WalkDir(root+"internal/core", func(path string, _ fs.DirEntry, err error) error {
		folder := strings.TrimPrefix(filepath.ToSlash(filepath.Dir(path)), root)
		if strings.HasSuffix(path, ".go") && !slices.Contains(named, folder) {
			named = append(named, folder)
			t.Errorf("no rule says what %s may import", folder)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
