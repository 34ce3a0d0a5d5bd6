package confirm

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/mesh"
)

const endorseInterval = 500 * time.Millisecond

// handover gathers the signatures with which a committee gives its successor leave.
//
// A member signs only a successor that it knows to be committed, and raft commits
// one at most. So two committees can never both have the leave of a majority.
type handover struct {
	// unchecked has what came before this peer knew the successor.
	unchecked map[mesh.ID]endorsing
	valid     []endorsement
	// own is this peer's endorsement, as it travels.
	own    []byte
	sentAt time.Duration
}

func (r *Replica) onEndorse(_ time.Duration, from mesh.ID, e endorsing) error {
	if h := &r.handover; r.log.trusts(from) {
		if h.unchecked == nil {
			h.unchecked = map[mesh.ID]endorsing{}
		}
		h.unchecked[from] = e
	}
	return nil
}

// endorse signs for the successor once there is one, and hands it the log once a majority has.
func (r *Replica) endorse(now time.Duration) {
	h, next := &r.handover, r.log.next
	if next == nil {
		return
	}
	sitting := r.log.chain.head()
	if h.own == nil && sitting.has(r.self) {
		h.own = encode(wire.Endorse, endorsing{Next: next.hash, Signature: signature(r.cfg.Keys, next.statement())})
		r.sendEndorsement(now)
	}
	for _, id := range sitting.ids {
		if got, ok := h.unchecked[id]; ok && got.Next == next.hash && !h.has(id) {
			if e := (endorsement{Member: id, Signature: got.Signature}); sitting.endorses(next, e, r.cfg.Keys) {
				h.valid = append(h.valid, e)
			}
		}
	}
	clear(h.unchecked)
	if !majority(sitting.ids, h.has) {
		return
	}
	proved := *next
	proved.Endorsements = h.valid
	e := entry{Term: firstTerm, Index: proved.Index, Committee: &proved}
	announces := r.desk != nil || proved.ids[0] == r.self
	r.apply(now, e)
	if announces {
		r.publish(now, sitting.hash, []entry{e})
	}
}

func (h *handover) has(id mesh.ID) bool {
	return slices.ContainsFunc(h.valid, func(e endorsement) bool { return e.Member == id })
}

func (r *Replica) tendHandover(now time.Duration) {
	if h := &r.handover; h.own != nil && now-h.sentAt >= endorseInterval {
		r.sendEndorsement(now)
	}
}

func (r *Replica) sendEndorsement(now time.Duration) {
	r.handover.sentAt = now
	for _, id := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.log.chain.head().ids, r.log.next.ids)))) {
		r.send(now, id, r.handover.own)
	}
}

// apply takes an entry if it is the next one, and reports whether it did.
func (r *Replica) apply(now time.Duration, e entry) bool {
	applied := r.log.apply(e, r.cfg.Keys)
	if applied && e.Committee != nil {
		r.takeSeat(now)
	}
	return applied
}
