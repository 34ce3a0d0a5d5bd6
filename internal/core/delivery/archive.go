package delivery

import (
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// A peer keeps its broadcasts this long, and no more of them than a receiver has room for.
	archiveLife = 2 * time.Minute
	// recallChunk is the size at which an answer to a recall ends. Its receiver then asks for the rest.
	recallChunk = 32 << 10
	// maxListeners bounds the members that are remembered once they have lost their seats.
	maxListeners = 4096
)

// archive keeps this peer's recent broadcasts. A snapshot takes a member past
// the transactions that carried them, and that member then recalls them from here.
type archive struct {
	cfg   *Config
	pasts *pasts
	// notes are the broadcasts that follow the first dropped.
	notes   []archived
	dropped uint64
	bytes   int

	listeners map[mesh.ID]*listener
	// edition is the charter's at the last look for new listeners.
	edition uint64
}

type archived struct {
	note []byte
	at   time.Duration
}

// listener is a member that had a seat when this peer made some broadcast.
type listener struct {
	// before counts the broadcasts from before it came, which it is not owed.
	before uint64
	// served is how far the last answer to it went, at servedAt.
	served   uint64
	servedAt time.Duration
}

func newArchive(cfg *Config, p *pasts) *archive {
	return &archive{cfg: cfg, pasts: p, listeners: map[mesh.ID]*listener{}}
}

func (a *archive) count() uint64 { return a.dropped + uint64(len(a.notes)) }

// enrol makes every member a listener to the next broadcast, and reports whether any is new.
func (a *archive) enrol() (anyNew bool) {
	if a.edition == a.cfg.Room.Edition() {
		return false
	}
	a.edition = a.cfg.Room.Edition()
	if len(a.listeners) > maxListeners {
		maps.DeleteFunc(a.listeners, func(id mesh.ID, _ *listener) bool { return a.cfg.Room.Whereabouts(id) == Stranger })
	}
	for id := range a.cfg.Room.Seats() {
		if a.listeners[id] == nil {
			a.listeners[id], anyNew = &listener{before: a.count()}, true
		}
	}
	return anyNew
}

func (a *archive) keep(now time.Duration, note []byte) {
	a.notes = append(a.notes, archived{note, now})
	a.bytes += len(note)
}

func (a *archive) prune(now time.Duration) {
	old := 0
	for old < len(a.notes) && (now-a.notes[old].at > archiveLife || len(a.notes)-old > maxQueued || a.bytes > maxQueuedBytes) {
		a.bytes -= len(a.notes[old].note)
		old++
	}
	a.notes = slices.Delete(a.notes, 0, old)
	a.dropped += uint64(old)
}

// serve answers a member that lacks the broadcasts which follow the first after, up to the last.
// It says how many it was never owed, how many are no longer kept, and how far mail to it has got.
func (a *archive) serve(now time.Duration, to mesh.ID, after, last, posted uint64) {
	l := a.listeners[to]
	if l == nil {
		l = &listener{before: a.count()}
	}
	if after < last && after < l.served && now-l.servedAt < recallRetry/2 {
		return // Or a member could have this peer send the same bytes over and over.
	}
	last = max(after, min(last, a.count()))
	owed := min(max(after, l.before), last)
	next := min(max(owed, a.dropped), last)
	answer := func(w wire.Writer) wire.Writer {
		w = w.Uvarint(after).Uvarint(owed - after).Uvarint(next - owed).Uvarint(posted)
		for start := len(w); next < last && len(w)-start < recallChunk; next++ {
			w = w.Bytes(a.notes[next-a.dropped].note)
		}
		return w
	}
	if a.pasts.post(now, to, wire.Recalled, mesh.Normal, answer) && after < last {
		l.served, l.servedAt = next, now
	}
}
