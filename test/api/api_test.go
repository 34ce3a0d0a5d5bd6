package api

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/dunlin/dunlin/"

var public = strings.Fields(`clock inspect lan peer predict
	signaling signaling/lobby signaling/relay signaling/server test/netsim web`)

// unpromised matches what a public package exports only for the core's own use.
var unpromised = regexp.MustCompile(`^clock\.(Sync|NewSync|Source|ErrProbe)\b`)

var record = flag.Bool("record", false, "add today's API to the baseline")

// load reads the packages' types from the compiler's export data.
func load(t *testing.T) (packages []*types.Package) {
	args := []string{"list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}"}
	for _, name := range public {
		args = append(args, module+name)
	}
	listing, err := exec.CommandContext(t.Context(), "go", args...).Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	files := map[string]string{}
	for line := range strings.Lines(string(listing)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		files[path] = file
	}
	imports := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(files[path]) })
	for _, name := range public {
		p, err := imports.Import(module + name)
		if err != nil {
			t.Fatal(err)
		}
		packages = append(packages, p)
	}
	return packages
}

// spell writes a type without its parameters' names, which are free to change.
func spell(t types.Type) string {
	text := types.TypeString(t, (*types.Package).Name)
	f, ok := t.(*types.Signature)
	if !ok {
		return text
	}
	list := func(tuple *types.Tuple) string {
		var names []string
		for v := range tuple.Variables() {
			names = append(names, spell(v.Type()))
		}
		return "(" + strings.Join(names, ", ") + ")"
	}
	head, _, _ := strings.Cut(text, "(")
	if f.Variadic() {
		head = "variadic " + head
	}
	return strings.TrimSuffix(head+list(f.Params())+" "+list(f.Results()), " ()")
}

// features returns a line for each thing that a program could rely on.
func features(p *types.Package) (lines []string) {
	for _, name := range p.Scope().Names() {
		add := func(format string, args ...any) {
			lines = append(lines, strings.TrimPrefix(p.Path(), module)+"."+name+fmt.Sprintf(format, args...))
		}
		switch o := p.Scope().Lookup(name); {
		case !o.Exported():
		case isType(o):
			describe(o.Type(), add)
		default:
			add(" %s", spell(o.Type()))
		}
	}
	return lines
}

func isType(o types.Object) bool {
	_, ok := o.(*types.TypeName)
	return ok
}

func describe(t types.Type, add func(format string, args ...any)) {
	switch under := t.Underlying().(type) {
	case *types.Struct:
		if add(" struct"); types.Comparable(t) {
			add(" comparable")
		}
		for field := range under.Fields() {
			if field.Exported() {
				add(".%s %s", field.Name(), spell(field.Type()))
			}
		}
	case *types.Interface:
		// A new method breaks those who implement it, so the count is a promise too. A sealed one has none.
		methods := slices.Collect(under.Methods())
		if add(" interface"); !slices.ContainsFunc(methods, func(m *types.Func) bool { return !m.Exported() }) {
			add(" has %d methods", len(methods))
		}
	default:
		add(" type %s", spell(under))
	}
	for _, receiver := range []types.Type{t, types.NewPointer(t)} {
		for m := range types.NewMethodSet(receiver).Methods() {
			byValue := types.NewMethodSet(t).Lookup(m.Obj().Pkg(), m.Obj().Name()) != nil
			if m.Obj().Exported() && byValue == (receiver == t) {
				add(".%s %s", m.Obj().Name(), spell(m.Type()))
			}
		}
	}
}

func TestTheAPIKeepsEveryPromiseInTheBaseline(t *testing.T) {
	var today []string
	for _, p := range load(t) {
		today = append(today, features(p)...)
	}
	today = slices.DeleteFunc(today, unpromised.MatchString)
	file, err := os.ReadFile("baseline.txt")
	if err != nil {
		t.Fatal(err)
	}
	promised := strings.FieldsFunc(string(file), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range promised {
		if !slices.Contains(today, line) {
			t.Errorf("gone or changed: %s", line)
		}
	}
	all := slices.Compact(slices.Sorted(slices.Values(append(today, promised...))))
	if *record {
		err = os.WriteFile("baseline.txt", []byte(strings.Join(all, "\n")+"\n"), 0o600)
	} else if len(all) > len(promised) {
		err = fmt.Errorf("%d features are new; if they are to be kept for good, run: go test ./test/api -record", len(all)-len(promised))
	}
	if err != nil {
		t.Fatal(err)
	}
}

// A user cannot write the name of an internal type, so one may show only under an exported alias.
func TestTheAPINamesNoInternalType(t *testing.T) {
	internal := regexp.MustCompile(`[ (*\]](driver|link|node|space|wire|engine|observe|report|scenario|cluster|roster)\.[A-Z]`)
	for _, p := range load(t) {
		for _, line := range features(p) {
			// Config.Driver is sealed on purpose: only netsim supplies one.
			if internal.MatchString(line) && !strings.HasPrefix(line, "peer.Config.Driver ") {
				t.Error(line)
			}
		}
	}
}
