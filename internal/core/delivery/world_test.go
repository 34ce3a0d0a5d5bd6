package delivery_test

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/delivery"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	tickRate = 20
	step     = time.Second / tickRate
)

// chest is the world's one entity. Peer 1 holds it at first.
var chest = lww.ID{Maker: 1, Entity: 1}

// world is a few exchanges whose mail and transactions move only when a test says so.
type world struct {
	now   time.Duration
	peers []*peer // by id, from 1
	logs  map[mesh.ID][]transaction
	mail  map[[2]mesh.ID][][]byte
	out   strings.Builder
}

type transaction struct {
	notes [][]byte
	// grant, if it has a holder, is the chest's next lease.
	grant lease
}

type lease struct {
	holder mesh.ID
	epoch  lww.Epoch
}

// peer is an exchange, and all that it needs.
type peer struct {
	*delivery.Exchange
	w  *world
	id mesh.ID

	position map[mesh.ID]uint64
	moves    []mesh.ID // the logs, as they moved
	lease    lease
	edition  uint64
	sees     map[mesh.ID]delivery.Whereabouts // Here, unless listed
	taken    []*delivery.Message              // the calls that its game has yet to answer
}

func newWorld(peers int) *world {
	w := &world{peers: []*peer{nil}, logs: map[mesh.ID][]transaction{}, mail: map[[2]mesh.ID][][]byte{}}
	for range peers {
		w.join()
	}
	return w
}

// join adds a peer that has a snapshot of all that has been committed.
func (w *world) join() {
	p := &peer{w: w, id: mesh.ID(len(w.peers)), position: map[mesh.ID]uint64{}, lease: lease{holder: 1}, sees: map[mesh.ID]delivery.Whereabouts{}}
	p.Exchange = delivery.New(delivery.Config{Self: p.id, CallTimeout: 10 * time.Second, Logs: p, Room: p, Leases: p, Mail: p})
	w.peers = append(w.peers, p)
	for _, other := range w.peers[1:] {
		p.catchUp(other.id, true)
		other.edition = uint64(p.id)
	}
	p.Advance(w.now)
}

func (w *world) printf(format string, args ...any) { fmt.Fprintf(&w.out, format+"\n", args...) }

func (w *world) elapse(d time.Duration) {
	for end := w.now + d; w.now < end; {
		w.now += step
		for _, p := range w.peers[1:] {
			p.Advance(w.now)
		}
	}
}

// deliver hands over the letters that are on their way from one peer to another.
func (w *world) deliver(from, to mesh.ID) {
	letters := w.mail[[2]mesh.ID{from, to}]
	delete(w.mail, [2]mesh.ID{from, to})
	for _, letter := range letters {
		if err := w.peers[to].Letter(w.now, from, letter); err != nil {
			w.printf("%d refuses a letter: %v", to, err)
		}
	}
}

// frame says some things in one commit.
func (p *peer) frame(said ...*delivery.Message) {
	if notes := p.Stage(p.w.now, said); len(notes) > 0 {
		p.commit(transaction{notes: notes})
	}
	p.Flush(p.w.now)
}

func (p *peer) commit(tx transaction) {
	p.w.logs[p.id] = append(p.w.logs[p.id], tx)
	p.catchUp(p.id, true)
}

func (p *peer) give(to mesh.ID) {
	p.commit(transaction{grant: lease{to, lww.Epoch{Counter: p.lease.epoch.Counter + 1}}})
}

// catchUp applies the rest of an author's log. A snapshot skips its notes.
func (p *peer) catchUp(author mesh.ID, snapshot bool) {
	for _, tx := range p.w.logs[author][p.position[author]:] {
		p.position[author]++
		p.moves = append(p.moves, author)
		if tx.grant.epoch.Counter > p.lease.epoch.Counter {
			p.lease = tx.grant
		}
		if !snapshot {
			p.Applied(p.w.now, author, tx.notes)
		}
	}
}

func (p *peer) Has(s lww.Stamp) bool { return p.position[s.Author] >= s.Seq }

func (p *peer) Want(_ time.Duration, from mesh.ID, s lww.Stamp) {
	p.w.printf("%d may ask %d for %d:%d", p.id, from, s.Author, s.Seq)
}

func (p *peer) MovedSince(_ time.Duration, mark uint64) (moved []lww.Stamp, next uint64) {
	for _, author := range slices.Sorted(maps.Keys(p.position)) {
		if slices.Contains(p.moves[mark:], author) {
			moved = append(moved, lww.Stamp{Author: author, Seq: p.position[author]})
		}
	}
	return moved, uint64(len(p.moves))
}

func (p *peer) Broadcasts(author mesh.ID) (n uint64) {
	for _, tx := range p.w.logs[author][:p.position[author]] {
		n += uint64(len(tx.notes))
	}
	return n
}

func (p *peer) Edition() uint64                   { return p.edition }
func (p *peer) Tick(now time.Duration) clock.Tick { return clock.TickAt(now, tickRate) }

func (p *peer) Whereabouts(id mesh.ID) delivery.Whereabouts {
	if where, listed := p.sees[id]; listed {
		return where
	}
	return delivery.Here
}

func (p *peer) Ahead(mesh.ID) bool { return false }

func (p *peer) Seats() iter.Seq[mesh.ID] {
	return func(yield func(mesh.ID) bool) {
		for _, other := range p.w.peers[1:] {
			if !yield(other.id) {
				return
			}
		}
	}
}

func (p *peer) Addressee(id lww.ID) (mesh.ID, lww.Epoch, bool) {
	return p.lease.holder, p.lease.epoch, id == chest
}

func (p *peer) MayWrite(lww.ID, clock.Tick) bool { return p.lease.holder == p.id }

func (p *peer) Grant(_ time.Duration, _ clock.Tick, _ lww.ID, asker mesh.ID, approved bool) (string, bool) {
	switch {
	case p.lease.holder != p.id:
		return "", false
	case !approved:
		return "no", false
	}
	p.give(asker)
	return "", true
}

func (p *peer) Post(_ time.Duration, to mesh.ID, letter []byte, _ mesh.Lane) bool {
	t, _ := wire.Open(letter)
	p.w.printf("%d mails %d a %v", p.id, to, t)
	p.w.mail[[2]mesh.ID{p.id, to}] = append(p.w.mail[[2]mesh.ID{p.id, to}], letter)
	return true
}
