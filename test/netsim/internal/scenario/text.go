package scenario

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var yamlLine = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

// document returns the one YAML or JSON document in a file.
func document(file string, data []byte) (*yaml.Node, error) {
	if len(data) > MaxFileSize {
		return nil, &Error{File: file, Err: errors.New("is larger than 1 MiB, the most that a scenario may be")}
	}
	data = plainText(data)
	documents := yaml.NewDecoder(bytes.NewReader(data))
	var root, extra yaml.Node
	err := documents.Decode(&root)
	if err == nil {
		if err = documents.Decode(&extra); err == nil && !isNull(extra.Content[0]) {
			return nil, &Error{File: file, Line: extra.Line, Err: errors.New("a second document starts here; a file holds one scenario")}
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		line := 1
		if match := yamlLine.FindStringSubmatch(err.Error()); match != nil && match[1] != "" {
			line, _ = strconv.Atoi(match[1])
		}
		return nil, &Error{File: file, Line: line, Err: errors.New("not valid YAML: " + yamlLine.ReplaceAllString(err.Error(), "") + hint(data, line))}
	}
	if len(root.Content) == 0 {
		return &yaml.Node{Kind: yaml.MappingNode}, nil
	}
	return root.Content[0], nil
}

// traps are the lines that people write and YAML does not take.
var traps = []struct {
	line *regexp.Regexp
	hint string
}{
	{regexp.MustCompile(`:\s*[>!]=?\s*[\d.]`), `put a bound in quotes, as in ">= 0.95"`},
	{regexp.MustCompile(`\x00`), "save the file as UTF-8, or as UTF-16 with a byte-order mark"},
	{regexp.MustCompile(`^ *\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile("^```"), "remove the Markdown fence"},
	{regexp.MustCompile(`^\s*//`), "a comment starts with #"},
}

// hint names a trap on the line at which the parser gave up, or on an earlier one.
func hint(data []byte, line int) string {
	lines := bytes.Split(data, []byte("\n"))
	for _, text := range slices.Backward(lines[:min(line+1, len(lines))]) {
		for _, trap := range traps {
			if trap.line.Match(text) {
				return "; " + trap.hint
			}
		}
	}
	return ""
}

// plainText returns UTF-8 with no byte-order mark, Unix line ends and ordinary spaces.
func plainText(data []byte) []byte {
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // It replaces what it cannot decode.
	data = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(string(data)))
	if json.Valid(data) {
		return jsonAsYAML(data)
	}
	return data
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// jsonAsYAML mends what JSON allows and the YAML parser does not, line for
// line: tabs as indentation, "\/" and surrogate pairs.
func jsonAsYAML(data []byte) []byte {
	return jsonString.ReplaceAllFunc(bytes.ReplaceAll(data, []byte("\t"), []byte(" ")), func(quoted []byte) []byte {
		var text string
		_ = json.Unmarshal(quoted, &text) // the whole is valid
		return []byte(strconv.Quote(text))
	})
}
