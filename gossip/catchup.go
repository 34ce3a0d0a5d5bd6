package gossip

import (
	"errors"
	"slices"
	"time"

	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// While a gap stays open, the host's snapshot is asked for again after these times.
const (
	minCatchUpPause = 250 * time.Millisecond
	maxCatchUpPause = 8 * time.Second
)

// Progress is how far the download of the world has come.
type Progress struct {
	// Done and Total are in bytes as they travel. Both are zero unless a download is under way.
	Done, Total int
	// At is when a download last moved, or zero.
	At time.Duration
}

// catchUp brings a member that is new, in doubt or far behind up to date, from the host's snapshot.
type catchUp struct {
	*replica
	gaps *gapFiller

	// term is the one for which a manifest was asked at askedAt, or zero.
	term    lww.Term
	askedAt time.Duration
	source  source
	pause   backoff
	// unhelped means that the last manifest closed no gap. Relays would hand the same one round for seconds.
	unhelped bool

	fetch *fetch
	// abandoned is the last download that did not finish. The next one starts from its chunks.
	abandoned *download
	movedAt   time.Duration
}

func (c *catchUp) progress() Progress {
	if c.fetch == nil {
		return Progress{At: c.movedAt}
	}
	return Progress{Done: c.fetch.done, Total: c.fetch.total, At: c.movedAt}
}

// doubt gives up a download from before the present term, which may be of a history that has lost.
func (c *catchUp) doubt() {
	c.doubted, c.pause, c.unhelped = true, backoff{}, false
	if c.fetch != nil && c.fetch.manifest.term != c.mesh.Charter().Term() {
		c.abandon()
		c.source = source{}
	}
}

func (c *catchUp) abandon() {
	if c.fetch != nil {
		c.abandoned, c.fetch = c.fetch.download, nil
		for _, l := range c.logs.order {
			l.promised = 0
		}
	}
}

func (c *catchUp) busy() bool { return c.fetch != nil && c.fetch.decodable() }

func (c *catchUp) advance(now time.Duration) {
	charter := c.mesh.Charter()
	if charter == nil || charter.Host == c.own.author {
		c.abandon()
		c.abandoned, c.term = nil, lww.Term{}
		return
	}
	if c.fetch != nil {
		c.download(now)
		return
	}
	if !c.doubted && len(c.gaps.stuck()) == 0 {
		c.abandoned, c.term = nil, lww.Term{}
		return
	}
	switch c.term {
	case charter.Term():
		heardAt := c.source.heardAt
		if !c.source.failed(now, c.mesh, charter.Host) && !c.source.bypassed(now, c.mesh, charter.Host) {
			if c.source.heardAt != heardAt && c.source.receiving > 0 {
				c.movedAt = now // A large manifest is coming in.
			}
			return
		}
	case lww.Term{}:
		if !c.pause.ready(now) {
			return
		}
	default:
		c.source = source{}
	}
	c.source.choose(now, c.mesh, charter.Host)
	if c.source.via != 0 {
		if c.term != charter.Term() {
			c.term, c.askedAt = charter.Term(), now
		}
		c.mesh.Send(now, c.source.via, snapshotAsk(c.term, true, c.unhelped), reliably)
	}
}

// onManifest takes a manifest that the host has signed, and reports whether it starts to download it.
func (c *catchUp) onManifest(now time.Duration, from mesh.ID, m *manifest) bool {
	// A neighbour could pass off an old one, and bring back what has died since.
	stale := c.mesh.Clock().Ready() && m.made < c.mesh.Tick(now)-c.ticks(now-c.askedAt+2*maxReuse)
	if c.fetch != nil || m.term != c.term || m.term != c.mesh.Charter().Term() || stale {
		return false
	}
	c.term = lww.Term{}
	c.pause.tried(now, minCatchUpPause, maxCatchUpPause)
	helps := func(stuck claim) bool { return m.positions[stuck.has.Author] > c.logs.position(stuck.has.Author) }
	c.unhelped = !c.doubted && !slices.ContainsFunc(c.gaps.stuck(), helps)
	if c.unhelped {
		return false
	}
	c.fetch = &fetch{download: newDownload(m, lww.NewDecoder(maxDecoded, c.hooks.Valid), c.abandoned), source: source{via: from, route: c.source.route, since: now, heardAt: now}}
	c.abandoned, c.movedAt = nil, now
	// What follows the snapshot is gathered meanwhile, since the room will not keep it for as long as a download can take.
	for i := range m.lines {
		if l := c.logs.open(now, m.lines[i].identity); l != nil {
			l.promised = m.lines[i].position
		}
	}
	return true
}

func (c *catchUp) onChunk(now time.Duration, from mesh.ID, id chunkID, packed []byte) bool {
	if c.fetch == nil || !c.fetch.onChunk(now, from, id, packed) {
		return false
	}
	c.download(now)
	return true
}

func (c *catchUp) download(now time.Duration) {
	f := c.fetch
	done, receiving := f.done, f.source.receiving
	snap, err := f.advance(now, c.mesh)
	if f.done > done || f.source.receiving > receiving {
		c.movedAt = now
	}
	switch stands := c.mesh.Charter().Lineage.Stands(f.manifest.term); {
	case errors.Is(err, errGone):
		c.source = source{via: f.source.via, route: f.source.route}
		c.abandon()
	case err != nil || !stands || snap != nil && !c.outbiddable(now, snap):
		c.abandon()
	case snap != nil:
		c.abandon()
		c.abandoned, c.source = nil, source{}
		c.merge(now, f.manifest, snap)
	}
}

// merge takes the host's word on every entity that it had heard of.
func (c *catchUp) merge(now time.Duration, m *manifest, snap *lww.Snapshot) {
	// A peer in doubt has dropped entities on the strength of terms that turned out void, or
	// because their keepers were on the other side. Any other that it has forgotten was despawned.
	deadHere := func(l *lww.Lease) bool {
		despawned := !l.Transferable() && (l.Keeper() == 0 || l.Keeper() == c.own.author)
		return c.logs.applied(l.Origin) && (!c.doubted || despawned)
	}
	// A newcomer may have begun to join another room. What it fetched there is not its to bring along.
	// But if one of that room has a seat here, the two are merging, and its log rests on the others'.
	unknown := func(author mesh.ID) bool { return author != c.own.author && m.positions[author] == 0 }
	merging := slices.ContainsFunc(c.logs.order, func(l *log) bool {
		return !c.mesh.Charter().Lineage.Stands(l.begunIn) && unknown(l.author) && c.seat(l.author) != nil
	})
	foreign := func(author mesh.ID) bool {
		return c.own.position == 0 && !merging && unknown(author) && c.seat(author) == nil
	}
	// Nobody else can have ended what this peer has pinned. They have only given it up for lost.
	deadThere := func(l *lww.Lease) bool {
		return foreign(l.Origin.Author) || m.includes(l.Origin) && (l.Holder != c.own.author || l.Traits.Policy != lww.Pinned)
	}
	if revived := c.store.Merge(snap, deadHere, deadThere, c.logs.applied); len(revived) > 0 {
		c.logs.replay(c.store, m.includes, func(id lww.ID) bool { return revived[id] })
	}
	if c.logs.forget(func(l *log) bool { return foreign(l.author) }) {
		c.hooks.Forgot()
	}
	for i := range m.lines {
		c.skip(now, &m.lines[i])
	}
	c.stats.Snapshots++
	c.doubted, c.founded = false, true
	c.drain(now)
}
