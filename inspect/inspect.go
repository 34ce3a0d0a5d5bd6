// Package inspect serves a page that shows what a peer sees: the mesh, the
// entities and their holders, clocks, traffic, handoffs and packets.
//
// The page is read-only and makes no outside request. It has no login and shows
// the whole world, so serve it on loopback or behind the game's own checks.
package inspect

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/dunlin/dunlin/peer"
)

const (
	// The peer is sampled this often while a page is open, and otherwise only as
	// often as the history needs. No request ever touches the peer.
	watchedInterval = 250 * time.Millisecond
	historyInterval = time.Second
	// attention is how long a request counts as an open page.
	attention = 3 * time.Second
	// maxServed bounds the samples that are kept for pages that may have paused on them.
	maxServed = 4
)

// Source is what an inspector reads. A [*peer.Peer] is one.
type Source interface {
	Inspect() peer.Inspection
	Stats() peer.Stats
	Trace(f func(peer.PacketTrace))
}

// Inspector is an [http.Handler]. It answers at whatever path it is mounted on.
type Inspector struct {
	source  Source
	packets packetLog
	life    context.Context
	end     context.CancelFunc
	sampler sync.WaitGroup

	mu      sync.Mutex
	record  record
	watched time.Time
	// served has the last records that were sent to a page.
	served []record
}

// New starts to record what source sees, and takes over its Trace.
func New(source Source) *Inspector {
	i := &Inspector{source: source}
	i.life, i.end = context.WithCancel(context.Background())
	source.Trace(i.packets.add)
	i.sample()
	i.sampler.Go(i.keepSampling)
	return i
}

// Close stops the recording, and ends any Serve.
func (i *Inspector) Close() {
	i.end()
	i.sampler.Wait()
	i.source.Trace(nil)
}

func (i *Inspector) keepSampling() {
	ticker := time.NewTicker(watchedInterval)
	defer ticker.Stop()
	for {
		select {
		case <-i.life.Done():
			return
		case now := <-ticker.C:
			i.mu.Lock()
			due := now.Sub(i.watched) < attention || i.record.historyDue(now)
			i.mu.Unlock()
			if due {
				i.sample()
			}
		}
	}
}

func (i *Inspector) sample() {
	world, stats, now := i.source.Inspect(), i.source.Stats(), time.Now()
	i.mu.Lock()
	defer i.mu.Unlock()
	i.record.add(now, world, stats)
}

// ServeHTTP serves the page, and the JSON that it asks for at ?state and ?entity=ID&tick=TICK.
func (i *Inspector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "the inspector is read-only", http.StatusMethodNotAllowed)
		return
	}
	switch query := r.URL.Query(); {
	case query.Has("state"):
		writeJSON(w, stateOf(i.look(), i.packets.recent()))
	case query.Has("entity"):
		id, err := strconv.ParseUint(query.Get("entity"), 10, 32)
		if err != nil {
			http.Error(w, "an entity is a 32-bit number", http.StatusBadRequest)
		} else if shown, kept := i.recordAt(query.Get("tick")); !kept {
			http.Error(w, "that tick is no longer kept", http.StatusGone)
		} else if detail, ok := detailOf(shown, peer.Entity(id)); ok {
			writeJSON(w, detail)
		} else {
			w.WriteHeader(http.StatusNoContent) // entities come and go, which is no error
		}
	default:
		servePage(w)
	}
}

// look returns the record so far, which later samples will not disturb.
func (i *Inspector) look() record {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.watched = time.Now()
	i.served = append(i.served, i.record)
	i.served = slices.Delete(i.served, 0, max(len(i.served)-maxServed, 0))
	return i.record
}

// recordAt returns the record that a page was shown at a tick, or with no tick, the newest.
func (i *Inspector) recordAt(tick string) (_ record, kept bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, r := range slices.Backward(i.served) {
		if fmt.Sprint(r.world.Tick) == tick {
			return r, true
		}
	}
	return i.record, tick == ""
}

func writeJSON[T state | entityDetail](w http.ResponseWriter, v T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(v) // it fails only if the page has gone
}
