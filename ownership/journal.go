package ownership

import (
	"slices"
	"strconv"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// A member keeps each entry of its journal on a page: a hidden entity that is pinned to it. So the
// entry reaches whoever its pinned writes reach, by log or by snapshot, and is there if it crashes.
const (
	pageKind  = "\x01journal"
	titleName = "\x01t"
	// An entry is final, and its page dropped, once the room has been whole for this long and it is this old.
	finalAfter = 25 * time.Second
	// While a member is away nothing is final, and the oldest pages make way beyond these limits.
	maxPages        = 16384
	maxJournalBytes = 4 << 20
)

// pageTitle says which entry a page has, and which of its author's transactions made that entry's writes.
type pageTitle struct {
	_      struct{} `cbor:",toarray"`
	N, Seq uint64
}

func chunkName(i int) string { return "\x01" + strconv.Itoa(i) }

// readPage returns the line on a page, or nil.
func readPage(lease *lww.Lease) *line {
	title, ok := decodeCell[pageTitle](lease, titleName)
	if !ok || lease.Traits.Policy != lww.Pinned || lease.Transferable() {
		return nil
	}
	var text []byte
	for i := 0; lease.Cell(chunkName(i)) != nil; i++ {
		text = append(text, lease.Cell(chunkName(i)).Component.Value...)
	}
	l := &line{id: entryID{Author: lease.Holder, N: title.N}, seq: title.Seq}
	if journalDecoding.Unmarshal(text, &l.entry) != nil || len(l.Under) != 1 && (l.Upheld != nil || l.Overruled) {
		return nil
	}
	return l
}

// journal is this peer's own pages.
type journal struct {
	*replica
	last uint64
	// pages are oldest first, and take bytes in all.
	pages []page
	bytes int
	// wholeSince is when the room last had nobody away, if whole is set.
	whole      bool
	wholeSince time.Duration
}

type page struct {
	id   lww.ID
	at   time.Duration
	size int
}

// nextID returns the id that the next entry will have.
func (j *journal) nextID() entryID {
	j.last++
	return entryID{Author: j.self, N: j.last}
}

// draft is an entry that has yet to be committed.
type draft struct {
	id entryID
	entry
}

// commit sends operations as one transaction, with the pages of their entries. Pages
// that would make it too large go just before it: an entry without its writes does no harm.
func (j *journal) commit(now time.Duration, tick clock.Tick, ops []lww.Op, drafts []draft, notes [][]byte) {
	pages, size := make([]lww.Op, len(drafts)), 0
	for i, d := range drafts {
		pages[i] = j.hidden(pageKind, nil)
		for text := range slices.Chunk(marshal(d.entry), lww.MaxValue) {
			pages[i].Components = append(pages[i].Components, lww.Component{Name: chunkName(len(pages[i].Components)), Value: text})
		}
		j.pages = append(j.pages, page{pages[i].ID, now, pages[i].Size()})
		size += pages[i].Size()
	}
	j.bytes += size
	var ahead [][]lww.Op
	if size > maxBatch/2 {
		ahead = batches(pages)
	}
	seq := j.gossip.Position(j.self) + uint64(len(ahead)) + 1
	for i, d := range drafts {
		pages[i].Components = append(pages[i].Components, encode(titleName, pageTitle{N: d.id.N, Seq: seq}, 0))
	}
	for _, batch := range ahead {
		j.gossip.Commit(now, tick, batch, nil)
	}
	if ahead == nil {
		ops = append(pages, ops...)
	}
	j.gossip.Commit(now, tick, ops, notes)
}

// review takes note of whether anyone is away, and reports the time before which all is final, if any is.
func (j *journal) review(now time.Duration) (final time.Duration, anyFinal bool) {
	away := slices.ContainsFunc(j.Charter().Seats, func(s charter.Seat) bool {
		return s.Standing.Away() || s.Standing == charter.Present && !j.mesh.Reachable(s.ID)
	})
	if away || !j.whole {
		j.whole, j.wholeSince = !away, now
	}
	return now - finalAfter, j.whole && now-j.wholeSince >= finalAfter
}

// prune drops the pages from before final, and the oldest of too many.
func (j *journal) prune(now, final time.Duration, anyFinal bool) {
	var ops []lww.Op
	for len(j.pages) > 0 {
		p := j.pages[0]
		excess := len(j.pages) > maxPages || j.bytes > maxJournalBytes
		if now-p.at < finalAfter || !excess && (!anyFinal || p.at > final) {
			break
		}
		if lease := j.live(p.id); lease != nil {
			ops = append(ops, lww.Op{Kind: lww.Despawn, ID: p.id, Epoch: lease.Epoch})
		}
		j.pages, j.bytes = j.pages[1:], j.bytes-p.size
	}
	j.Commit(now, j.mesh.Tick(now), ops)
}

// hiddenIDs numbers the hidden entities of one run, on from that of its presence.
type hiddenIDs struct {
	run  mesh.ID
	used uint32
}

func (h *hiddenIDs) next() lww.Entity {
	h.used = h.used%lww.MaxCounter + 1
	return lww.MakeEntity(lww.ReservedDomain, uint32(h.run)+h.used)
}

// hidden returns the spawn of an entity that no game sees.
func (w *replica) hidden(kind string, state []lww.Component) lww.Op {
	id := lww.ID{Maker: w.player, Entity: w.hiddenIDs.next()}
	for w.store.Record(id) != nil {
		id.Entity = w.hiddenIDs.next()
	}
	return lww.Op{Kind: lww.Spawn, ID: id, Components: state, Traits: &lww.Traits{Policy: lww.Pinned, DestroyOnLeave: true, Kind: kind}}
}
