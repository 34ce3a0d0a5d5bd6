package ownership

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dunlin/dunlin/lww"
)

// The limits on scopes.
const (
	MaxScopePath = 255
	maxScopes    = 16384
	// ScopeKind is the kind of the entities that stand for scopes.
	ScopeKind = "scope"
)

// ValidScope reports whether path names a scope: names joined by slashes, or "" for the root.
func ValidScope(path string) bool {
	return path == "" || len(path) <= MaxScopePath && utf8.ValidString(path) &&
		!strings.ContainsFunc(path, unicode.IsControl) && !strings.Contains("/"+path+"/", "//")
}

func parent(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 0)] }

// within reports whether inner is outer, or lies inside it.
func within(inner, outer string) bool {
	return outer == "" || strings.HasPrefix(inner, outer) && (len(inner) == len(outer) || inner[len(outer)] == '/')
}

// Detail is how much a member sees of the entities in a scope.
type Detail uint8

// The levels of detail.
const (
	Unseen Detail = iota
	// Abstract is what those in an enclosing scope see.
	Abstract
	// Detailed is what those in the scope, or subscribed to it, see.
	Detailed
)

// Sees returns how much of a scope a member sees. The root encloses everything, and shows none of it.
func (p *Presence) Sees(scope string) Detail {
	if within(p.Scope, scope) || slices.Contains(p.Subscribed, scope) {
		return Detailed
	}
	encloses := func(watched string) bool { return watched != "" && within(scope, watched) }
	outermost, _, _ := strings.Cut(p.Scope, "/")
	if encloses(outermost) || slices.ContainsFunc(p.Subscribed, encloses) {
		return Abstract
	}
	return Unseen
}

// Scopes knows the entities that stand for scopes. A partition can leave a path with several.
type Scopes struct {
	lineage func() lww.Lineage
	byPath  map[string][]*lww.Record
	paths   map[*lww.Record]string
}

func newScopes(store *lww.Store) *Scopes {
	return &Scopes{lineage: store.Lineage, byPath: map[string][]*lww.Record{}, paths: map[*lww.Record]string{}}
}

func (s *Scopes) track(r *lww.Record) {
	if path, ok := s.paths[r]; ok {
		delete(s.paths, r)
		s.byPath[path] = slices.DeleteFunc(s.byPath[path], func(other *lww.Record) bool { return other == r })
		if len(s.byPath[path]) == 0 {
			delete(s.byPath, path)
		}
	}
	if lease := r.Live(); lease != nil && lease.Traits.Policy.Movable() && lease.Cell(IsScope) != nil {
		path := ScopeOf(lease)
		s.paths[r], s.byPath[path] = path, append(s.byPath[path], r)
	}
}

// Scope returns the entity that stands for a scope, or nil. If a partition made
// several, it is the one from the side whose history stands.
func (s *Scopes) Scope(path string) *lww.Record {
	var best *lww.Record
	stands := func(r *lww.Record) bool { return s.lineage().Stands(r.Live().Traits.Born) }
	for _, r := range s.byPath[path] {
		if best == nil || stands(r) && !stands(best) || stands(r) == stands(best) && r.ID.Compare(best.ID) < 0 {
			best = r
		}
	}
	return best
}

// surplusScope reports whether r stands for a scope for which another does.
func (s *Scopes) surplusScope(r *lww.Record) bool {
	path, ok := s.paths[r]
	return ok && s.Scope(path) != r
}
