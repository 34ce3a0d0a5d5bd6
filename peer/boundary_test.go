package peer_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/dunlin/dunlin/internal/core/node"
)

func TestPeerReachesIntoNoneOfTheNodesParts(t *testing.T) {
	paths, err := filepath.Glob("*.go")
	must(t, err)
	files := token.NewFileSet()
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(files, path, nil, 0)
		must(t, err)
		for n := range ast.Preorder(file) {
			if outer, ok := n.(*ast.SelectorExpr); ok {
				inner, ok := outer.X.(*ast.SelectorExpr)
				if _, part := reflect.TypeFor[node.Node]().FieldByName(outer.Sel.Name); ok && part && inner.Sel.Name == "node" {
					t.Errorf("%v uses the node's %s; give Node a method", files.Position(n.Pos()), outer.Sel.Name)
				}
			}
		}
	}
}
