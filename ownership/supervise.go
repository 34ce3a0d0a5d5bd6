package ownership

import (
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// Supervisor returns the holder of a scope, or of the nearest one around it that exists. The host
// supervises the root, or while its game is stalled, the earliest admitted player whose game is not.
func (l *Leases) Supervisor(path string) mesh.ID {
	for ; path != ""; path = parent(path) {
		if r := l.Scope(path); r != nil {
			return r.Live().Holder
		}
	}
	if host := l.Here(l.charter.Host); host != nil && host.Stalled {
		for _, p := range l.Players() {
			if !p.Stalled {
				return p.ID
			}
		}
	}
	return l.charter.Host
}

// openScopes makes the scopes that members have entered and that do not exist.
// Only the parent's holder may, so two who enter at once get one scope.
func (l *Leases) openScopes(now time.Duration, tick clock.Tick) {
	for _, p := range l.Players() {
		path := p.Scope
		if path == "" || l.Scope(path) != nil || len(l.Scopes.byPath) >= maxScopes {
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
