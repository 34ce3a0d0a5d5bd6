// Package page rewrites the generated parts of a Markdown page. Each part stands
// between <!-- name:begin --> and <!-- name:end -->, and the rest is left alone.
package page

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Page is the path of a Markdown file.
type Page string

// Read returns a part of the page.
func (p Page) Read(name string) (string, error) {
	_, part, _, err := p.cut(name)
	return part, err
}

// Write replaces a part of the page.
func (p Page) Write(name, text string) error {
	head, _, tail, err := p.cut(name)
	if err != nil {
		return err
	}
	return os.WriteFile(string(p), []byte(head+"\n"+strings.TrimSpace(text)+"\n\n"+tail), 0o644)
}

func (p Page) cut(name string) (head, part, tail string, err error) {
	content, err := os.ReadFile(string(p))
	if err != nil {
		return "", "", "", err
	}
	begin, end := "<!-- "+name+":begin -->", "<!-- "+name+":end -->"
	head, rest, _ := strings.Cut(string(content), begin)
	part, tail, found := strings.Cut(rest, end)
	if !found {
		return "", "", "", fmt.Errorf("%s has no %s followed by %s", p, begin, end)
	}
	return head + begin + "\n", strings.TrimSpace(part), end + tail, nil
}

// Figure saves a plot in a folder beside the page, and returns the Markdown that shows it.
func (p Page) Figure(name, description string, svg []byte) (string, error) {
	const folder = "plots"
	dir := filepath.Join(filepath.Dir(string(p)), folder)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	return fmt.Sprintf("![%s](%s/%s.svg)\n", description, folder, name), os.WriteFile(filepath.Join(dir, name+".svg"), svg, 0o644)
}
