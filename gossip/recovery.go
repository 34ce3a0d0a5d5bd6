package gossip

import (
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// A witness is asked up to witnessAsks times for its manifest, witnessWait apart.
	witnessAsks = 5
	witnessWait = time.Second
	// A snapshot that falls behind leastRate bytes a second by more than witnessGrace is given up, so that others get their turn.
	leastRate    = 4 << 10
	witnessGrace = 30 * time.Second
	// One witness is heard again after these times. Each hearing has the whole room fetch a snapshot.
	minWitnessPause = time.Second
	maxWitnessPause = time.Minute
	// Testimony may take the world to mergedRooms times a room's limit, and pools the quotas of up to maxPooled authors.
	mergedRooms = 4
	maxPooled   = 16
)

// recovery is the host's way to catch up with logs that nobody keeps any more, as after a long split.
// It takes one member's snapshot, and the word of each of those authors who is still here. See [lww.Testimony].
type recovery struct {
	*replica
	gaps *gapFiller

	// witness is nil unless a hearing is under way. Once its manifest has come, authors has the others to hear.
	witness *deposition
	authors []*deposition
	pauses  map[mesh.ID]*backoff
}

// deposition is one member's snapshot, on its way to the host.
type deposition struct {
	by     mesh.ID
	extent extent

	asks    int
	askedAt time.Duration
	fetch   *fetch
	// It has ended once it has a word, or has failed.
	word   *lww.Word
	failed bool
}

func (d *deposition) ended() bool { return d.word != nil || d.failed }

func (r *recovery) all() []*deposition {
	if r.witness == nil {
		return nil
	}
	return append([]*deposition{r.witness}, r.authors...)
}

func (r *recovery) busy() bool {
	return slices.ContainsFunc(r.all(), func(d *deposition) bool { return !d.ended() && d.fetch != nil && d.fetch.decodable() })
}

func (r *recovery) advance(now time.Duration) {
	if !r.presiding() || !r.founded {
		r.witness, r.authors = nil, nil
		return
	}
	if r.witness == nil {
		r.begin(now)
	}
	ended := true
	for _, d := range r.all() {
		r.hear(now, d)
		ended = ended && d.ended()
	}
	if r.witness != nil && (ended || r.witness.failed) {
		if !r.witness.failed {
			r.conclude(now)
		}
		r.witness, r.authors = nil, nil
	}
}

func (r *recovery) begin(now time.Duration) {
	maps.DeleteFunc(r.pauses, func(_ mesh.ID, b *backoff) bool { return now-b.retryAt > maxWitnessPause })
	for _, c := range r.gaps.stuck() {
		if !r.member(c.by) || !r.speaksFor(c.by, c.has.Author) {
			continue
		}
		if r.pauses[c.by] == nil {
			r.pauses[c.by] = &backoff{}
		}
		if pause := r.pauses[c.by]; pause.ready(now) {
			pause.tried(now, minWitnessPause, maxWitnessPause)
			r.witness = &deposition{by: c.by, extent: wholeWorld}
			return
		}
	}
}

// speaksFor reports whether a witness is heard on an author's log. One that was never cut off can have seen
// nothing that the host missed, except the last words of a member who has gone, which reached it in a snapshot.
func (r *recovery) speaksFor(witness, author mesh.ID) bool {
	if witness == author || r.wasApart(witness) {
		return true
	}
	return r.seat(author) != nil && !r.mesh.Reachable(author) && !r.gaps.expects(author)
}

// wasApart reports whether a member has been cut off, or has come from another room.
func (r *recovery) wasApart(id mesh.ID) bool {
	s := r.seat(id)
	return s != nil && (s.Standing != charter.Present || s.Returned)
}

// hear moves a deposition on.
func (r *recovery) hear(now time.Duration, d *deposition) {
	switch {
	case d.ended():
	case d.fetch != nil:
		snap, err := d.fetch.advance(now, r.mesh)
		tooSlow := now-d.askedAt > witnessGrace+time.Duration(d.fetch.done/leastRate)*time.Second
		d.failed = err != nil || snap == nil && tooSlow || snap != nil && !r.outbiddable(now, snap)
		if snap != nil && !d.failed {
			m := d.fetch.manifest
			d.word = &lww.Word{Author: d.by, Player: m.identity.Player(), Copy: snap, Positions: m.positions}
		}
	case d.asks > 0 && now-d.askedAt < time.Duration(d.asks)*witnessWait+2*r.mesh.RoundTrip(d.by):
	case d.asks == witnessAsks || !r.mesh.Reachable(d.by):
		d.failed = true
	default:
		d.asks++
		d.askedAt = now
		r.mesh.Send(now, d.by, wire.Start(wire.WitnessAsk).Byte(byte(d.extent)), reliably)
	}
}

// onManifest takes a manifest whose signature has been checked.
func (r *recovery) onManifest(now time.Duration, m *manifest) error {
	all := r.all()
	i := slices.IndexFunc(all, func(d *deposition) bool {
		return d.by == m.signer && d.extent == m.extent && d.fetch == nil && !d.failed
	})
	if i < 0 {
		return nil
	}
	d, limit := all[i], maxDecoded/2
	if d != r.witness {
		// What concerns an author is a part of the witness's world, so many authors cannot fill the host's memory.
		limit = min(limit, 16*len(r.witness.fetch.manifest.chunks)*maxChunk+MaxTransaction)
	}
	for i := range m.lines {
		l := &m.lines[i]
		stamp := l.stamp()
		if r.logs.applied(stamp) {
			continue
		}
		if stamp.Author == r.own.author || !l.proof.proves(r.mesh, stamp, &l.identity) {
			d.failed = true
			return wire.ErrMalformed
		}
		if stamp.Author != d.by && r.speaksFor(d.by, stamp.Author) && r.mesh.Reachable(stamp.Author) {
			r.authors = append(r.authors, &deposition{by: stamp.Author, extent: holdings})
		}
	}
	d.fetch = &fetch{download: newDownload(m, lww.NewDecoder(limit, r.hooks.Valid), nil)}
	r.advance(now)
	return nil
}

func (r *recovery) onChunk(now time.Duration, from mesh.ID, id chunkID, packed []byte) (wanted bool) {
	for _, d := range r.all() {
		if d.fetch != nil && !d.ended() && d.fetch.onChunk(now, from, id, packed) {
			wanted = true
		}
	}
	if wanted {
		r.advance(now)
	}
	return wanted
}

// conclude folds in what the depositions establish, and takes the logs that they stood in for to the witness's heads.
func (r *recovery) conclude(now time.Duration) {
	witness := r.witness.word
	t := &lww.Testimony{Witness: *witness, Authors: map[mesh.ID]lww.Player{}, Apart: r.wasApart(witness.Author), Applied: r.logs.applied}
	heard := map[mesh.ID]bool{witness.Author: true}
	for _, d := range r.authors {
		if d.word != nil {
			t.Holdings = append(t.Holdings, d.word)
			heard[d.by] = true
		}
	}
	lines := slices.DeleteFunc(r.witness.fetch.manifest.lines, func(l line) bool {
		author := l.identity.ID()
		return r.logs.applied(l.stamp()) || !heard[author] && (r.mesh.Reachable(author) || !r.speaksFor(witness.Author, author))
	})
	for i := range lines {
		t.Authors[lines[i].identity.ID()] = lines[i].identity.Player()
	}
	if len(lines) == 0 || !r.member(witness.Author) {
		return
	}
	// Who added what cannot be told from a snapshot, so the authors' quotas are pooled. A seizure may be of a whole saved world.
	var payer mesh.ID
	if len(lines) == 1 {
		payer = lines[0].identity.ID()
	}
	free := roomLimit.Times(mergedRooms).Minus(r.store.Total())
	room := tolerated.Times(min(len(lines), maxPooled))
	if payer != 0 {
		room = room.Minus(r.store.Usage(payer))
	}
	if !r.store.Accept(t, payer, room.Least(free), free) {
		return
	}
	for i := range lines {
		r.skip(now, &lines[i])
	}
	r.stats.Snapshots++
	r.drain(now)
}
