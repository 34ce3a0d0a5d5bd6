package peer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dunlin/dunlin/ownership"
)

// ScopeKind is the [Kind] of the entities that stand for scopes.
const ScopeKind string = ownership.ScopeKind

const maxSubscriptions = 64

var inScope = builtIn[string](spec{name: ownership.InScope})

func checkScope(path string) error {
	if !ownership.ValidScope(path) {
		return fmt.Errorf("scope %.80q: %w: want names joined by slashes, in at most %d bytes", path, ErrInvalid, ownership.MaxScopePath)
	}
	return nil
}

func scopePath(value []byte) string {
	if path, ok := decode[string](value, false, nil); ok && ownership.ValidScope(path) {
		return path
	}
	return ""
}

func (e *entity) scope() string {
	if c := e.cell(ownership.InScope); c != nil {
		return scopePath(c.value)
	}
	return ""
}

// Enter moves this peer into a scope, such as "world/cave", and out of the one it
// was in. "" is the root. It takes effect when the frame commits. Entered follows,
// with Opened if nobody has been there before.
func (p *Peer) Enter(scope string) error {
	err := cmp.Or(p.usable(), checkScope(scope))
	if s := &p.post; err == nil {
		s.scopes.Scope, s.rescoped, s.entering = scope, true, true
	}
	return err
}

// Subscribe starts or stops watching a scope without being in it. A peer may watch 64.
func (p *Peer) Subscribe(scope string, on bool) error {
	if err := cmp.Or(p.usable(), checkScope(scope)); err != nil {
		return err
	}
	watched := slices.DeleteFunc(slices.Clone(p.post.scopes.Subscribed), func(path string) bool { return path == scope })
	if on {
		watched = append(watched, scope)
	}
	if len(watched) > maxSubscriptions {
		return fmt.Errorf("subscribe: %w: a peer may watch %d scopes", ErrTooLarge, maxSubscriptions)
	}
	p.post.scopes.Subscribed, p.post.rescoped = watched, true
	return nil
}

// Move puts an entity in another scope. If this peer is not in that scope, the lease goes to one that is.
func (p *Peer) Move(id Entity, scope string) error {
	switch err := checkScope(scope); {
	case err != nil:
		return err
	case p.world.byID[id].cell(ownership.IsScope) != nil:
		return fmt.Errorf("entity %v: %w: a scope cannot be moved", id, ErrDenied)
	case scope == "":
		return inScope.Remove(p, id)
	}
	return inScope.Set(p, id, scope)
}

// Scope returns the entity that stands for a scope, once someone has entered it.
// Its holder supervises the scope, and its components are the scope's own state.
func (p *Peer) Scope(path string) (Entity, bool) {
	p.driver.Lock()
	defer p.driver.Unlock()
	if e := p.scopeEntity(path); e != nil {
		return e.id, true
	}
	return 0, false
}

func (p *Peer) scopeEntity(path string) *entity {
	if r := p.node.Leases.Scope(path); r != nil {
		return p.world.byKey(r.ID)
	}
	return nil
}

// refreshScopes emits Entered and Opened.
func (p *Peer) refreshScopes() {
	s := &p.post
	path := s.scopes.Scope
	if s.entering && path == "" {
		s.entering = false
		p.emit(Event{Kind: Entered})
	}
	for end := range len(path) + 1 {
		if end == 0 || end < len(path) && path[end] != '/' {
			continue
		}
		e := p.scopeEntity(path[:end])
		if e != nil && s.entering && end == len(path) {
			s.entering = false
			p.emit(Event{Kind: Entered, Scope: path, Entity: e.id})
		}
		// The mark goes in the same transaction as the contents, so a crash loses both or neither.
		if e.cell(ownership.Unopened) != nil && e.held && p.setMark(e.id, ownership.Unopened, false) == nil {
			p.emit(Event{Kind: Opened, Scope: path[:end], Entity: e.id})
		}
	}
}
