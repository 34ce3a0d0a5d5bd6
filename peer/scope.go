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
	if path, err := parse(value, false, inScope.codec); err == nil && ownership.ValidScope(path) {
		return path
	}
	return ""
}

// scopes has what the game's world knows of its scopes.
type scopes struct {
	// paths has the decoded paths, by their encoding.
	paths map[string]string
	sleep
	clearings
}

// path is scopePath, with no allocation for a path that it has seen.
func (s *scopes) path(value []byte) string {
	const maxPaths = 1 << 14
	path, ok := s.paths[string(value)]
	if ok {
		return path
	}
	if s.paths == nil || len(s.paths) == maxPaths {
		s.paths = map[string]string{}
	}
	path = scopePath(value)
	if path != "" {
		s.paths[string(value)] = path
	}
	return path
}

func (w *world) scopeOf(e *entity) string {
	if c := w.rootOf(e).cell(ownership.InScope); c != nil {
		return w.scopes.path(c.value)
	}
	return ""
}

// ScopeOf returns the path of the scope that an entity is in.
func (p *Peer) ScopeOf(id Entity) string {
	if e := p.look(id, ownership.InScope); e != nil {
		return p.world.scopeOf(e)
	}
	return ""
}

// Sees reports whether an entity is in a scope that this peer sees. It is false from Vanished until Appeared.
func (p *Peer) Sees(id Entity) bool {
	e := p.world.byID[id]
	return e != nil && p.world.detailOf(e) != ownership.Unseen
}

// SeesInDetail is [Peer.Sees] without the neighbouring scopes, whose entities come at the slow rate.
func (p *Peer) SeesInDetail(id Entity) bool {
	e := p.world.byID[id]
	return e != nil && p.world.detailOf(e) == ownership.Detailed
}

// Enter moves this peer into a scope, such as "world/cave", and out of the one it
// was in. "" is the root. It takes effect when the frame commits. Entered follows,
// with Opened if nobody has been there before.
func (p *Peer) Enter(scope string) error {
	if err := cmp.Or(p.usable(), checkScope(scope)); err != nil {
		return err
	}
	s := p.editPresence()
	s.Scope, s.entering = scope, true
	return nil
}

// Subscribe starts or stops watching a scope without being in it. A peer may watch 64.
func (p *Peer) Subscribe(scope string, on bool) error {
	if err := cmp.Or(p.usable(), checkScope(scope)); err != nil {
		return err
	}
	watched := slices.DeleteFunc(slices.Clone(p.presence.Subscribed), func(path string) bool { return path == scope })
	if on {
		watched = append(watched, scope)
	}
	if len(watched) > maxSubscriptions {
		return fmt.Errorf("subscribe: %w: a peer may watch %d scopes", ErrTooLarge, maxSubscriptions)
	}
	p.editPresence().Subscribed = watched
	return nil
}

// Move puts an entity in another scope, with all that is attached to it. If this
// peer is not in that scope, the lease goes to one that is. A child cannot leave its parent's scope.
func (p *Peer) Move(id Entity, scope string) error {
	e, err := p.writable(id)
	switch {
	case checkScope(scope) != nil:
		return checkScope(scope)
	case err != nil:
		return err
	case e.cell(ownership.IsScope) != nil:
		return fmt.Errorf("entity %v: %w: a scope cannot be moved", id, ErrDenied)
	case e.cell(ownership.Parent) != nil && p.world.scopeOf(e) != scope:
		return fmt.Errorf("entity %v: %w: it is in its parent's scope; detach it, or move the parent", id, ErrDenied)
	}
	return p.setScope(id, scope)
}

func (p *Peer) setScope(id Entity, scope string) error {
	if scope == "" {
		return inScope.Remove(p, id)
	}
	return inScope.Set(p, id, scope)
}

// Travel takes this peer through a door with its avatar, or its vehicle: it is
// [Peer.Enter], [Peer.Move] and a new [Position] in one. Either all happen or none
// does, and nobody sees the entity in one scope at its place in the other. A player
// whose [Focus] rides on it is taken along.
func (p *Peer) Travel(id Entity, scope string, at Vec) error {
	err := p.Atomically(func() error {
		if err := p.Move(id, scope); err != nil {
			return err
		}
		return cmp.Or(Position.Set(p, id, at), p.Enter(scope))
	})
	if err != nil {
		return fmt.Errorf("travel: %w", err)
	}
	return nil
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
	if key, ok := p.node.ScopeEntity(path); ok {
		return p.world.byKey(key)
	}
	return nil
}

// refreshScopes emits Entered and Opened.
func (p *Peer) refreshScopes() {
	s := &p.presence
	path := s.Scope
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
