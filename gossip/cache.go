package gossip

import (
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/mesh"
)

const (
	maxCached = 16 << 20
	// maxAwaited bounds the chunks that one neighbour has this peer fetch at a time.
	maxAwaited = 8 * window
	// A chunk that has not come is fetched again if it is asked for after refetchAfter.
	refetchAfter = time.Second
)

// chunkCache has the chunks that have passed through this peer, and who is waiting for others.
// Newcomers who join together thus cost the host one upload on each of its links.
type chunkCache struct {
	kept  map[chunkID][]byte
	order []cached
	bytes int

	awaited map[chunkID]*awaited
}

type cached struct {
	id chunkID
	at time.Duration
}

type awaited struct {
	by []mesh.ID
	// from is the neighbour that was last asked for it.
	from      mesh.ID
	fetchedAt time.Duration
}

func newChunkCache() chunkCache {
	return chunkCache{kept: map[chunkID][]byte{}, awaited: map[chunkID]*awaited{}}
}

func (c *chunkCache) get(id chunkID) []byte { return c.kept[id] }

func (c *chunkCache) put(now time.Duration, id chunkID, packed []byte) {
	if c.kept[id] == nil {
		c.kept[id] = packed
		c.order = append(c.order, cached{id, now})
		c.bytes += len(packed)
		c.evict(now)
	}
}

// await records that a neighbour wants a chunk, and reports whether to fetch it now.
func (c *chunkCache) await(now time.Duration, id chunkID, by, from mesh.ID) (fetch bool) {
	theirs := 0
	for _, a := range c.awaited {
		if slices.Contains(a.by, by) {
			theirs++
		}
	}
	if theirs >= maxAwaited {
		return false
	}
	a := c.awaited[id]
	if a == nil {
		a = &awaited{fetchedAt: now - refetchAfter}
		c.awaited[id] = a
	}
	if !slices.Contains(a.by, by) {
		a.by = append(a.by, by)
	}
	if now-a.fetchedAt < refetchAfter {
		return false
	}
	a.from, a.fetchedAt = from, now
	return true
}

// waiters returns who wanted a chunk, and forgets them. Anyone may bring it, but only the neighbour that was asked may say that it is gone.
func (c *chunkCache) waiters(id chunkID, from mesh.ID, found bool) []mesh.ID {
	a := c.awaited[id]
	if a == nil || !found && from != a.from {
		return nil
	}
	delete(c.awaited, id)
	return a.by
}

func (c *chunkCache) expire(now time.Duration) {
	c.evict(now)
	maps.DeleteFunc(c.awaited, func(_ chunkID, a *awaited) bool { return now-a.fetchedAt > chunkLife })
}

func (c *chunkCache) evict(now time.Duration) {
	for len(c.order) > 0 && (c.bytes > maxCached || now-c.order[0].at > chunkLife) {
		c.bytes -= len(c.kept[c.order[0].id])
		delete(c.kept, c.order[0].id)
		c.order = c.order[1:]
	}
}
