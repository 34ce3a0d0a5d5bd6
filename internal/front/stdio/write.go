package stdio

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/dunlin/dunlin/peer"
)

var policies = map[string]peer.Policy{
	"": peer.Pinned, "pinned": peer.Pinned, "proximity": peer.ByProximity, "request": peer.ByRequest, "shared": peer.Shared,
}

// writer is a write to an entity that exists.
type writer func(*peer.Peer, peer.Entity, request) error

// writers are the ops that a batch takes, apart from spawn.
var writers = map[string]writer{
	"set": set, "remove": remove, "add": add, "put": put, "attach": attach, "detach": detach,
	"despawn": func(p *peer.Peer, e peer.Entity, _ request) error { return p.Despawn(e) },
}

func isWrite(op string) bool { return op == "spawn" || op == "batch" || writers[op] != nil }

// transact applies a write, or a batch of them, whole or not at all.
func transact(p *peer.Peer, r request) (result fields, err error) {
	switch {
	case r.Op == "set" && isAbsent(r.Confirmed):
		e, err := target(p, r)
		if err != nil {
			return fields{}, err
		}
		a, err := r.assignment()
		if err != nil {
			return fields{}, err
		}
		return fields{}, a.applyAlone(p, e)
	case r.Op == "put" && len(r.Entries) == 1 && r.Entity != nil && r.Epoch == nil:
		// One write cannot fail halfway. Atomically, or a look at the lease, would go through the whole map for each key.
		return fields{}, put(p, *r.Entity, r)
	}
	err = p.Atomically(func() (err error) {
		if r.Op == "batch" {
			result, err = batch(p, r)
		} else {
			result, err = write(p, r)
		}
		return err
	})
	return result, err
}

// reading is what a program looked at, in its own copy of an entity, to decide on a batch.
type reading struct {
	Entity     *peer.Entity `json:"entity"`
	Components []string     `json:"components"`
	Position   bool         `json:"position"`
}

// repeat looks at the same values, and so makes the group in progress depend on them.
func (r reading) repeat(p *peer.Peer) {
	p.Holds(*r.Entity)
	for _, name := range r.Components {
		peer.NewComponent[peer.Raw](name).Written(p, *r.Entity)
	}
	if r.Position {
		peer.Position.Written(p, *r.Entity)
	}
}

func batch(p *peer.Peer, r request) (fields, error) {
	if r.Ops == nil {
		return fields{}, r.missing("ops")
	}
	for i, read := range r.Reads {
		if read.Entity == nil {
			return fields{}, fmt.Errorf("reads[%d]: %w", i, r.missing("entity"))
		}
		read.repeat(p)
	}
	results := make([]reply, len(r.Ops))
	for i, op := range r.Ops {
		result, err := write(p, op)
		if err != nil {
			return fields{}, fmt.Errorf("ops[%d]: %w", i, err)
		}
		results[i] = reply{Req: op.Req, OK: true, fields: result}
	}
	return fields{Results: results}, nil
}

func write(p *peer.Peer, r request) (fields, error) {
	if r.Op == "spawn" {
		e, err := spawn(p, r)
		return fields{Entity: e}, err
	}
	change := writers[r.Op]
	if change == nil {
		return fields{}, fmt.Errorf("a batch takes spawn, set, remove, add, put, attach, detach and despawn, not %.40q", r.Op)
	}
	e, err := target(p, r)
	if err != nil {
		return fields{}, err
	}
	return fields{}, change(p, e, r)
}

// target returns the entity that r would change, if this peer may change it.
func target(p *peer.Peer, r request) (peer.Entity, error) {
	info, err := existing(p, r)
	if err != nil {
		return 0, err
	}
	e := *r.Entity
	switch {
	case !info.Held && info.Policy != peer.Shared && !r.confirming: // A confirm asks the holder's consent.
		return 0, fmt.Errorf("entity %d is with domain %d: %w", e, info.Holder, peer.ErrNotHolder)
	case r.Epoch != nil && *r.Epoch != info.Epoch:
		return 0, fmt.Errorf("entity %d is at epoch %d, not %d: %w", e, info.Epoch, *r.Epoch, peer.ErrNotHolder)
	}
	return e, nil
}

func spawn(p *peer.Peer, r request) (peer.Entity, error) {
	policy, ok := policies[r.Policy]
	if !ok {
		return 0, fmt.Errorf("unknown policy %.40q; want pinned, proximity, request or shared", r.Policy)
	}
	a, err := r.assignment()
	if err != nil {
		return 0, err
	}
	var options []peer.SpawnOption
	if r.Policy != "" { // A child with none takes its parent's.
		options = append(options, policy)
	}
	if r.Parent != nil {
		options = append(options, peer.ChildOf(*r.Parent))
	}
	if r.Priority != 0 {
		options = append(options, peer.Urgency(r.Priority))
	}
	for _, v := range a.values {
		options = append(options, v.component.With(v.raw))
	}
	if a.position != nil {
		options = append(options, peer.Coordinates.With(a.position))
	}
	if r.Key != nil {
		options = append(options, peer.Keyed(*r.Key))
	}
	if r.Focus {
		options = append(options, peer.Focus)
	}
	if r.DestroyOnLeave != nil {
		options = append(options, peer.DestroyOnLeave(*r.DestroyOnLeave))
	}
	if r.Kind != "" {
		options = append(options, peer.Kind(r.Kind))
	}
	if r.Scope != nil {
		options = append(options, peer.In(*r.Scope))
	}
	return p.Spawn(options...)
}

func set(p *peer.Peer, e peer.Entity, r request) error {
	a, err := r.assignment()
	if err != nil {
		return err
	}
	return a.apply(p, e)
}

func remove(p *peer.Peer, e peer.Entity, r request) error {
	var names []string
	if json.Unmarshal(r.Components, &names) != nil || names == nil {
		return errors.New(`remove needs "components", a list of names`)
	}
	var tier []peer.ComponentOption
	if r.confirming {
		tier = append(tier, peer.Confirmed)
	}
	for _, name := range names {
		if err := peer.NewComponent[peer.Raw](name, tier...).Remove(p, e); err != nil {
			return err
		}
	}
	return nil
}

func isAbsent(field json.RawMessage) bool { return field == nil || string(field) == "null" }
