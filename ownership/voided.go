package ownership

import (
	"bytes"
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// maxAwaited bounds the calls that are watched after they have succeeded.
const maxAwaited = 16384

// Voided names this peer's operations on one entity that did not stand, and that no group has undone.
type Voided struct {
	ID           lww.ID
	Set, Removed []string
	Despawned    bool
	// Held means that this peer was the holder, so what it streamed is lost too.
	Held bool
}

// voids watches what a split could cost this peer's game, to tell it: its
// last operation on each component, and the calls that others have handled for it.
type voids struct {
	self mesh.ID
	// held has the leases that this peer holds, and that a host could seize.
	held map[*lww.Record]lww.Epoch
	ops  map[lww.ID][]watched
	// displaced has the entities with an operation under another term than the one that stands, as found at that time.
	displaced map[lww.ID]time.Duration
	calls     []awaitedCall

	voided      []Voided
	voidedCalls []uint64
}

// watched is one operation. A Grant stands for all that was streamed under a lease.
type watched struct {
	write
	kind lww.OpKind
	name string
	at   time.Duration
	// takenOver means that a seizure on this side has it. It is still watched, since this side may lose.
	takenOver bool
}

type awaitedCall struct {
	write
	token uint64
	at    time.Duration
	// suspect is set from suspectAt, when its handler was found to have been cut off.
	suspect   bool
	suspectAt time.Duration
}

// notYet stands for the time of a displacement until the next review.
const notYet time.Duration = -1

func newVoids(self mesh.ID) voids {
	return voids{self: self, held: map[*lww.Record]lww.Epoch{}, ops: map[lww.ID][]watched{}, displaced: map[lww.ID]time.Duration{}}
}

// note watches the operations of a frame that is about to be committed, less those that a journal entry would undo.
func (v *voids) note(now time.Duration, w *replica, ops []lww.Op, drafts []draft) {
	undoable := map[CellID]bool{}
	for _, d := range drafts {
		for _, s := range d.Steps {
			undoable[s.Cell] = true
		}
		for _, despawn := range d.Despawned {
			undoable[CellID{Entity: despawn.Entity}] = true
		}
	}
	by := lww.Stamp{Author: v.self, Seq: w.gossip.Position(v.self) + 1}
	for _, op := range ops {
		lease := w.live(op.ID)
		if lease == nil || !seizable(lease) {
			continue
		}
		watch := func(kind lww.OpKind, name string) {
			if !undoable[CellID{Entity: op.ID, Name: name}] {
				// One that is still being judged stays, since this one is not built on it if it falls.
				_, judging := v.displaced[op.ID]
				others := slices.DeleteFunc(v.ops[op.ID], func(o watched) bool {
					return o.name == name && (!judging || o.Epoch.Term == lease.Epoch.Term)
				})
				v.ops[op.ID] = append(others, watched{write: write{useOf(op.ID, lease), by, w.Charter().Term()}, kind: kind, name: name, at: now})
			}
		}
		switch op.Kind {
		case lww.Despawn:
			watch(op.Kind, "")
		case lww.Set, lww.Remove:
			for _, c := range op.Components {
				watch(op.Kind, c.Name)
			}
		case lww.Grant:
			set, removed := differences(lease, op.Components)
			for _, name := range set {
				watch(lww.Set, name)
			}
			for _, name := range removed {
				watch(lww.Remove, name)
			}
		default:
		}
	}
}

// differences names what the state in a grant changes of a lease: the writes of the frame that gave it away.
func differences(lease *lww.Lease, state []lww.Component) (set, removed []string) {
	for _, c := range state {
		if old := lease.Cell(c.Name); old == nil || !bytes.Equal(old.Component.Value, c.Value) {
			set = append(set, c.Name)
		}
	}
	for _, old := range storedState(lease) {
		if !slices.ContainsFunc(state, func(c lww.Component) bool { return c.Name == old.Name }) {
			removed = append(removed, old.Name)
		}
	}
	return set, removed
}

// track notes when a record's winning lease has moved to another term than one that this peer wrote under.
func (v *voids) track(r *lww.Record) {
	winning := r.Winning()
	if epoch, held := v.held[r]; held && winning != nil && winning.Epoch.Term != epoch.Term {
		v.ops[r.ID] = append(v.ops[r.ID], watched{write: write{leaseUse: leaseUse{Entity: r.ID, Epoch: epoch}, by: lww.Stamp{Author: v.self}}, kind: lww.Grant})
	}
	if live := r.Live(); live != nil && live.Holder == v.self && live.Traits.Policy.Movable() {
		v.held[r] = live.Epoch
	} else {
		delete(v.held, r)
	}
	_, known := v.displaced[r.ID]
	if !known && winning != nil && slices.ContainsFunc(v.ops[r.ID], func(o watched) bool { return !o.takenOver && o.Epoch.Term != winning.Epoch.Term }) {
		v.displaced[r.ID] = notYet
	}
}

// forgetStreams is for a game's first frame. It wrote nothing under the leases that this peer has lost by then.
func (v *voids) forgetStreams() {
	for id, ops := range v.ops {
		v.ops[id] = slices.DeleteFunc(ops, func(o watched) bool { return o.kind == lww.Grant })
	}
}

// recheck follows a term that was opened without this peer. That can void an operation and leave its entity as it was.
func (v *voids) recheck() {
	for id := range v.ops {
		if _, known := v.displaced[id]; !known {
			v.displaced[id] = notYet
		}
	}
}

func (v *voids) review(j *judge) {
	for _, id := range slices.SortedFunc(maps.Keys(v.displaced), lww.ID.Compare) {
		if v.displaced[id] == notYet {
			v.displaced[id] = j.now
		}
		v.reviewEntity(j, id)
	}
	v.calls = slices.DeleteFunc(v.calls, func(c awaitedCall) bool { return c.suspect && j.now-c.suspectAt > charter.JudgeWithin })
	for i := 0; i < len(v.calls); i++ {
		if v.callFell(j, &v.calls[i]) {
			v.voidedCalls = append(v.voidedCalls[max(0, len(v.voidedCalls)+1-maxAwaited):], v.calls[i].token)
			v.calls = slices.Delete(v.calls, i, i+1)
			i--
		}
	}
}

func (v *voids) reviewEntity(j *judge, id lww.ID) {
	report := Voided{ID: id}
	var kept []watched
	for _, o := range v.ops[id] {
		if r := j.store.Record(id); r != nil && r.Winning() != nil && r.Winning().Epoch.Term == o.Epoch.Term {
			kept = append(kept, o)
			continue
		}
		if o.kind == lww.Grant {
			o.by.Seq = j.gossip.Position(v.self) // No seizure has all that was streamed.
		} else if !j.cutOff(o.by, o.term) {
			o.takenOver = true
			kept = append(kept, o)
			continue
		}
		f, _ := j.fate(o.write, v.displaced[id])
		switch {
		case o.kind == lww.Grant && j.ledger.upholding(o.leaseUse, 0) != nil, f == stands:
		case f == undecided:
			return
		case o.kind == lww.Grant:
			report.Held = true
		case o.kind == lww.Despawn:
			report.Despawned = true
		case o.kind == lww.Set:
			report.Set = append(report.Set, o.name)
		default:
			report.Removed = append(report.Removed, o.name)
		}
	}
	delete(v.displaced, id)
	delete(v.ops, id)
	if kept != nil {
		v.ops[id] = kept
	}
	if (report.Held || report.Despawned || report.Set != nil || report.Removed != nil) && len(v.voided) < maxReports {
		v.voided = append(v.voided, report)
	}
}

func (v *voids) callFell(j *judge, c *awaitedCall) bool {
	if slices.ContainsFunc(j.ledger.byStamp[c.by], func(l *line) bool { return l.void }) {
		return true
	}
	if c.Entity == (lww.ID{}) || !j.cutOff(c.by, c.term) {
		return false
	}
	if !c.suspect {
		c.suspect, c.suspectAt = true, j.now
	}
	f, _ := j.fate(c.write, c.suspectAt)
	return f == fell
}

// prune forgets what is final.
func (v *voids) prune(final time.Duration) {
	v.calls = slices.DeleteFunc(v.calls, func(c awaitedCall) bool { return c.at < final })
	maps.DeleteFunc(v.ops, func(_ lww.ID, ops []watched) bool {
		return !slices.ContainsFunc(ops, func(o watched) bool { return o.at >= final || o.kind == lww.Grant })
	})
}

// Await watches a call that has succeeded. Its handler wrote in the transaction by, as the holder of entity.
func (h *Healer) Await(now time.Duration, by lww.Stamp, entity lww.ID, token uint64) {
	c := awaitedCall{write: write{by: by, term: h.world.Charter().Term()}, token: token, at: now}
	if r := h.world.store.Record(entity); r != nil && r.Winning() != nil && seizable(r.Winning()) {
		c.leaseUse = useOf(entity, r.Winning())
	}
	h.voids.calls = append(h.voids.calls[max(0, len(h.voids.calls)+1-maxAwaited):], c)
}

// TakeVoidedCalls returns the tokens of the awaited calls that a split has voided since the last time.
func (h *Healer) TakeVoidedCalls() (tokens []uint64) {
	tokens, h.voids.voidedCalls = h.voids.voidedCalls, nil
	return tokens
}

// TakeVoided returns what has been voided since the last call.
func (h *Healer) TakeVoided() (voided []Voided) {
	voided, h.voids.voided = h.voids.voided, nil
	return voided
}
