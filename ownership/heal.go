package ownership

import (
	"iter"
	"slices"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	judgeInterval = 100 * time.Millisecond
	// maxReports bounds those of each kind that wait for a game to collect them.
	maxReports = 1 << 16
)

// Healer makes a room whole after a split. Members appeal for what only their side changed. The
// host declares void each group that has lost a part, and every holder undoes the rest of it.
//
// No step waits for another or needs a lock. It is always safe to uphold an appeal, and always safe
// to declare a group void, because whatever was built on a group falls with it.
type Healer struct {
	world    *replica
	overrule func(Ruling) bool
	valid    func(name string, value []byte) bool
	journal  journal
	ledger   *ledger
	appeals  *appeals
	judge    judge
	voids    voids

	// pages has the line on each page that the store has, and verdicts those whose terms are not yet known to stand.
	pages    map[*lww.Record]*line
	verdicts []*line
	// dirty has the entities that may have something to undo, and reviving the void lines that despawned something.
	dirty    records
	reviving []*line

	undone  []Undone
	judgeAt time.Duration
}

func newHealer(w *replica, overrule func(Ruling) bool, adrift iter.Seq[lww.ID], valid func(string, []byte) bool) *Healer {
	g, a := newLedger(), &appeals{replica: w, bases: map[lww.ID]base{}}
	return &Healer{
		world: w, overrule: overrule, valid: valid, journal: journal{replica: w}, ledger: g, appeals: a,
		judge: judge{replica: w, ledger: g, appeals: a, adrift: adrift, pending: map[lww.ID]bool{}}, voids: newVoids(w.self), pages: map[*lww.Record]*line{},
	}
}

// trackHidden brings the ledger and the open appeals into line with a hidden entity.
func (h *Healer) trackHidden(r *lww.Record, ready bool) {
	lease, known := r.Live(), h.pages[r]
	h.appeals.open.set(r, lease != nil && lease.Traits.Kind == appealKind && restatable(lease))
	switch {
	case lease == nil && known != nil:
		delete(h.pages, r)
		h.ledger.remove(known)
	case lease != nil && known == nil && lease.Traits.Kind == pageKind:
		if l := readPage(lease); l != nil && h.ledger.lines[l.id] == nil && l.allowedBy(h.valid) {
			// What a newcomer finds has been judged, on evidence that may have gone.
			h.pages[r], l.closed = l, !ready
			h.ledger.add(l)
			if l.isVerdict() {
				h.verdicts = append(h.verdicts, l)
			}
		}
	}
}

func (h *Healer) track(r *lww.Record) {
	h.appeals.track(r)
	h.voids.track(r)
	if len(h.ledger.lines) > 0 && h.ledger.tainted(r.ID) {
		h.dirty.set(r, true)
	}
}

// CommitFrame commits a game's frame as one transaction, with what it would take to undo its groups.
func (h *Healer) CommitFrame(now time.Duration, tick clock.Tick, ops []lww.Op, groups []Group, notes [][]byte) {
	var drafts []draft
	if len(groups) > 0 || len(h.ledger.lines) > 0 && slices.ContainsFunc(ops, func(op lww.Op) bool { return op.Kind == lww.Grant }) {
		r := recorder{replica: h.world, ledger: h.ledger, nextID: h.journal.nextID, heads: map[lww.ID]heads{}}
		for i := range groups {
			r.record(&groups[i])
		}
		ops, drafts = r.link(ops, tick), r.drafts
	}
	h.voids.note(now, h.world, ops, drafts)
	h.journal.commit(now, tick, ops, drafts, notes)
}

// advance judges what has come to light, and on the host, declares it.
func (h *Healer) advance(now time.Duration) {
	if now < h.judgeAt {
		return
	}
	h.judgeAt = now + judgeInterval
	h.appeals.withdraw(now)
	h.conclude(now)
	h.voids.review(&h.judge)
	if h.world.hosting() {
		h.revive(now)
		h.seizeAbandoned()
	}
}

// conclude judges the ledger, and on the host, declares what has fallen.
func (h *Healer) conclude(now time.Duration) {
	h.judge.sit(now)
	if void := h.judge.review(h.verdicts); len(void) > 0 && h.world.hosting() {
		h.declare(now, entry{Term: h.world.Charter().Term(), Void: void})
	}
	h.takeVerdicts()
}

func (h *Healer) declare(now time.Duration, verdict entry) {
	h.journal.commit(now, h.world.mesh.Tick(now), nil, []draft{{h.journal.nextID(), verdict}}, nil)
}

// takeVerdicts acts on those of the hosts whose terms stand.
func (h *Healer) takeVerdicts() {
	h.verdicts = slices.DeleteFunc(h.verdicts, func(v *line) bool {
		stands := h.world.store.Lineage().Stands(v.Term)
		if stands {
			h.ledger.declare(v)
		}
		return stands || h.ledger.lines[v.id] != v
	})
	for _, l := range h.ledger.takeFallen() {
		for id := range l.entities {
			if r := h.world.store.Record(id); r != nil {
				h.dirty.set(r, true)
			}
		}
		if len(l.Despawned) > 0 && !l.closed {
			h.reviving = append(h.reviving, l)
		}
		if l.id.Author == h.world.self && !l.told && len(h.undone) < maxReports {
			l.told, h.undone = true, append(h.undone, undone(l)...)
		}
	}
	h.reviving = slices.DeleteFunc(h.reviving, func(l *line) bool { return h.ledger.revived[l.id] != nil || h.ledger.lines[l.id] != l })
}

// revive has the host undo the despawns of void groups. Only a seizure can bring back an id.
func (h *Healer) revive(now time.Duration) {
	var done []entryID
	for _, l := range h.reviving {
		var due []Despawn
		waiting := false
		for _, d := range l.Despawned {
			waiting = waiting || h.judge.awaits(l, d.Entity)
			if h.judge.despawnStood(l, d.Entity) && h.revivable(l, d) {
				due = append(due, d)
			}
		}
		switch current := h.world.Charter().Term(); {
		case waiting || l.ruledIn == current:
		case len(due) == 0:
			done = append(done, l.id)
		case h.overrule(h.revival(l, due)):
			l.ruledIn = current
		}
	}
	if len(done) > 0 {
		h.declare(now, entry{Term: h.world.Charter().Term(), Revived: done})
		h.takeVerdicts()
	}
}

func (h *Healer) revivable(l *line, d Despawn) bool {
	op := seizure(d.Entity, lww.Term{}, d.Traits, l.id.Author, d.State)
	if op.Check() != nil || !portable(d.State) || d.Entity.Entity.Domain() >= lww.PredictedDomain || d.Traits.DestroyOnLeave && !h.world.room.Here(l.id.Author) {
		return false
	}
	// With no tombstone to go by, the entity must be one that its own side made.
	if h.world.store.Record(d.Entity) == nil && !slices.ContainsFunc(h.world.Charter().Seats, func(s charter.Seat) bool {
		return s.Player == d.Entity.Maker && (s.ID == l.id.Author || s.Lost != 0 && s.Domain != lww.AuthorityDomain)
	}) {
		return false
	}
	// An entity whose spawn is void too was never there.
	return !slices.ContainsFunc(h.ledger.byEntity[d.Entity], func(other *line) bool { return other.void && slices.Contains(other.Spawned, d.Entity) })
}

// revival says that it is done under the term that does it. So if the host changes first, the next one takes it up.
func (h *Healer) revival(l *line, due []Despawn) Ruling {
	return func(now time.Duration, term lww.Term, _ clock.Tick) (ops []lww.Op) {
		to := h.world.self
		if h.world.room.Here(l.id.Author) {
			to = l.id.Author
		}
		for _, d := range due {
			if h.world.live(d.Entity) == nil {
				ops = append(ops, seizure(d.Entity, term, d.Traits, to, without(d.State, markName, Locked)))
			}
		}
		h.declare(now, entry{Term: term, Revived: []entryID{l.id}})
		return ops
	}
}

// seizeAbandoned has the host take in trust the lasting entities of those who have gone before they could undo their part.
func (h *Healer) seizeAbandoned() {
	w := h.world
	for _, r := range slices.Clone(h.dirty.list) {
		abandoned := func() bool {
			lease := r.Live()
			return lease != nil && slices.Contains([]urgency{onceGone, unlessRestarted}, urgencyOf(lease, false)) && !w.mesh.Reachable(lease.Holder) &&
				!w.room.Charter().Present(lease.Holder) && len(undoHeld(h.ledger, r.ID, lease, 0)) > 0
		}
		ruling := func(_ time.Duration, term lww.Term, tick clock.Tick) []lww.Op {
			if !abandoned() {
				return nil
			}
			return []lww.Op{seizure(r.ID, term, r.Live().Traits, w.self, w.marked(r.Live(), w.state(r), tick))}
		}
		if abandoned() && h.overrule(ruling) {
			h.dirty.set(r, false)
		}
	}
}

// mend upholds appeals and undoes void groups, on the entities that this peer may write.
// It is called between the game's frames, so that no write is based on what it replaces.
func (h *Healer) mend(now time.Duration, tick clock.Tick, mayWrite func(*lww.Record) bool) {
	w := h.world
	for d := range h.appeals.upholdable(now) {
		if mayWrite(d.target) {
			ops, e := h.appeals.uphold(d, tick)
			h.journal.commit(now, tick, ops, []draft{{h.journal.nextID(), e}}, nil)
		}
	}
	h.takeVerdicts()
	var ops []lww.Op
	for _, r := range slices.Clone(h.dirty.list) {
		var undo []lww.Op
		switch lease := r.Live(); {
		case lease == nil || !h.ledger.tainted(r.ID):
		case lease.Traits.Policy == lww.Shared:
			undo = undoShared(h.ledger, r.ID, lease, tick)
			if len(undo) > 0 && !w.hosting() {
				continue // It stays dirty, in case this peer becomes the host first.
			}
		default:
			undo = undoHeld(h.ledger, r.ID, lease, tick)
			if len(undo) > 0 && !mayWrite(r) {
				continue
			}
		}
		ops = append(ops, undo...)
		h.dirty.set(r, false)
	}
	w.Commit(now, tick, ops)
}

// follow is called with each charter that this peer follows or settles on, before the store moves.
func (h *Healer) follow(now time.Duration, c *charter.Charter) {
	if !c.Present(h.world.self) {
		h.appeals.keep(now)
	}
}

// lost is called when this peer's side has lost, and its host's verdicts with it. The winner's host takes over those that it can.
func (h *Healer) lost() {
	wasVoid := h.ledger.reopen()
	h.verdicts, h.reviving = nil, nil
	for l := range h.ledger.all {
		if l.isVerdict() {
			h.verdicts = append(h.verdicts, l)
		}
	}
	h.takeVerdicts()
	// A state from which this side has undone a group that may stand elsewhere is not one to appeal for.
	for _, l := range wasVoid {
		for id := range l.entities {
			if kept := h.appeals.beaten[id]; !l.void && kept.Lease != nil && kept.Traits.Policy.Movable() {
				delete(h.appeals.beaten, id)
			}
		}
	}
}

// seated is called while this peer is present, and its store stands on the newest charter.
func (h *Healer) seated(now time.Duration) {
	if h.appeals.beaten != nil {
		h.appeals.file(now)
		h.voids.recheck()
	}
}

func (h *Healer) prune(now time.Duration) {
	final, anyFinal := h.journal.review(now)
	h.journal.prune(now, final, anyFinal)
	h.appeals.prune()
	if anyFinal {
		h.voids.prune(final)
	}
}

// Healing reports whether this peer knows of anything that a split has left to be decided, undone or reported.
func (l *Leases) Healing() bool {
	h := l.Healer
	for line := range h.ledger.all {
		if !line.void && !line.closed && !line.cleared && len(line.Under) > 0 && (line.suspect || h.judge.cutOff(line.stamp(), line.Term)) {
			return true
		}
	}
	for id := range h.judge.pending {
		if lease := l.live(id); lease == nil || lease.Holder == l.self || l.hosting() {
			return true
		}
	}
	return h.appeals.beaten != nil || len(h.appeals.filed)+len(h.voids.displaced)+len(h.reviving)+len(h.ledger.fallen)+len(l.rulings)+len(l.awaited) > 0 ||
		len(h.voids.voided)+len(h.undone) > 0 ||
		slices.ContainsFunc(h.dirty.list, func(r *lww.Record) bool {
			return r.Live() != nil && (r.Live().Keeper() == 0 || r.Live().Keeper() == l.self)
		})
}

// Ahead reports whether a member is just back from a split, and may have seen what an appeal or the host has yet to restore here.
func (l *Leases) Ahead(now time.Duration, member mesh.ID) bool {
	return l.appeals.justBack(now, l.Charter().Seat(member)) && (l.appeals.owed(now) || len(l.unclaimed()) > 0)
}

// TakeUndone returns what has been undone of this peer's groups since the last call.
func (h *Healer) TakeUndone() (undone []Undone) {
	undone, h.undone = h.undone, nil
	return undone
}
