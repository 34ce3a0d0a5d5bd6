package ownership

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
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

// Scope returns the entity that stands for a scope, or nil. If a partition made
// several, it is the one from the side whose history stands.
func (l *Leases) Scope(path string) *lww.Record {
	var best *lww.Record
	stands := func(r *lww.Record) bool { return l.store.Lineage().Stands(r.Live().Traits.Born) }
	for _, r := range l.scopes[path] {
		if best == nil || stands(r) && !stands(best) || stands(r) == stands(best) && r.ID.Compare(best.ID) < 0 {
			best = r
		}
	}
	return best
}

func (l *Leases) surplusScope(r *lww.Record) bool {
	path, ok := l.scopePaths[r]
	return ok && l.Scope(path) != r
}

// Supervisor returns the holder of a scope, or of the nearest one around it that exists. The host holds the root.
func (l *Leases) Supervisor(path string) mesh.ID {
	for ; path != ""; path = parent(path) {
		if r := l.Scope(path); r != nil {
			return r.Live().Holder
		}
	}
	return l.charter.Host
}

// openScopes makes the scopes that members have entered and that do not exist.
// Only the parent's holder may, so two who enter at once get one scope.
func (l *Leases) openScopes(now time.Duration, tick clock.Tick) {
	for _, p := range l.Players() {
		path := p.Scope
		if path == "" || l.Scope(path) != nil || len(l.scopes) >= maxScopes {
			continue
		}
		for parent(path) != "" && l.Scope(parent(path)) == nil {
			path = parent(path)
		}
		if !l.mayOpenIn(parent(path), tick) {
			continue
		}
		id, err := l.Mint(now)
		if err != nil {
			return
		}
		state := []lww.Component{encode(InScope, path, tick), mark(IsScope, tick), mark(Unopened, tick)}
		ops := []lww.Op{{Kind: lww.Spawn, ID: id, Components: state, Traits: &lww.Traits{Policy: lww.Request, Kind: ScopeKind, Born: l.charter.Term()}}}
		if p.ID != l.self {
			ops = append(ops, lww.Op{Kind: lww.Grant, ID: id, To: p.ID, Components: state})
		}
		l.gossip.Commit(now, tick, ops, nil)
	}
}

// mayOpenIn reports whether this peer is the one that makes the scopes inside another.
func (l *Leases) mayOpenIn(path string, tick clock.Tick) bool {
	if l.charter.NoClientSpawns { // No game would be shown a scope that a client had made.
		authority := l.charter.Owner(lww.AuthorityDomain)
		return authority != nil && authority.ID == l.self
	}
	if outer := l.Scope(path); outer != nil {
		return l.Holds(outer, tick)
	}
	return l.hosting()
}

// hosting reports whether this peer is the host, with a term of its own.
func (l *Leases) hosting() bool {
	return l.charter == l.room.Charter() && l.room.Hosting()
}
