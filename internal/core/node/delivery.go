package node

import (
	"cmp"
	"iter"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/gossip"
	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/delivery"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const defaultCallTimeout = 10 * time.Second

// startDelivery gives the node its messages. The mesh, gossip and the leases must exist.
func (n *Node) startDelivery() {
	room := deliveryRoom{n}
	n.Notes = delivery.NewNotes(n.ID(), room, n.Mesh)
	n.Exchange = delivery.New(delivery.Config{
		Self: n.ID(), CallTimeout: cmp.Or(n.cfg.CallTimeout, defaultCallTimeout),
		Logs: deliveryLogs{n.Gossip, n.Mesh}, Room: room, Leases: deliveryLeases{n}, Mail: n.Mesh,
	})
}

// Post is what has come for a game.
type Post struct {
	Notes    []delivery.Note
	Messages []*delivery.Message
	Gaps     []delivery.Gap
	Results  []delivery.Result
	// Voided has the tokens of the watched calls that a split has voided.
	Voided []uint64
}

// TakePost returns what the game may be given at a tick. Take the [Changes] first, under the same lock,
// so that the game's world has all that the messages follow. Each call among them goes to [Node.Answer].
func (n *Node) TakePost(now time.Duration, tick clock.Tick) (p Post) {
	p.Notes = n.Notes.Take(now, tick)
	p.Messages, p.Gaps = n.Exchange.Take(now, tick)
	p.Results = n.Exchange.TakeResults(now, tick)
	p.Voided = n.Leases.TakeVoidedCalls()
	return p
}

// WatchCall has a later [Post] give back token if a split voids the writes of a call that has succeeded.
func (n *Node) WatchCall(now time.Duration, r delivery.Result, token uint64) {
	n.Leases.Await(now, lww.Stamp{Author: r.Call.Peer, Seq: r.Seq}, r.Call.Entity, token)
}

// Answer ends a call, once its handler's writes have been committed.
func (n *Node) Answer(now time.Duration, call *delivery.Message, reply delivery.Reply) {
	n.Exchange.Answer(now, call, reply)
}

// SendCalls sends those of the last [Frame], behind all that has been committed so far.
func (n *Node) SendCalls(now time.Duration) { n.Exchange.Flush(now) }

// TakeRequests returns the requests for this peer's leases. Each goes to [Node.Decide].
func (n *Node) TakeRequests(now time.Duration, tick clock.Tick) []*delivery.Message {
	return n.Exchange.TakeRequests(now, tick)
}

// Decide answers a request for a lease, and grants it if it is approved and nothing forbids that.
func (n *Node) Decide(now time.Duration, tick clock.Tick, request *delivery.Message, approved bool) {
	n.Exchange.Decide(now, tick, request, approved)
}

// SendNote sends an unreliable message at once, to one member, or to all if to is zero.
func (n *Node) SendNote(now time.Duration, to mesh.ID, note delivery.Note, lane mesh.Lane) {
	n.Notes.Send(now, to, note, lane)
}

// DroppedNotes counts the messages that came while too many were waiting for the game.
func (n *Node) DroppedNotes() uint64 { return n.Notes.Dropped() + n.Exchange.Dropped() }

type deliveryLogs struct {
	*gossip.Gossip
	mesh *mesh.Mesh
}

// Has does not wait for an author that has been thrown out, since members stop taking its log at different points.
func (l deliveryLogs) Has(s lww.Stamp) bool {
	if l.Position(s.Author) >= s.Seq {
		return true
	}
	c := l.mesh.Charter()
	return c != nil && c.Seat(s.Author) != nil && c.Seat(s.Author).Standing == charter.Kicked
}

func (l deliveryLogs) Broadcasts(author mesh.ID) uint64 { return l.Notes(author) }

type deliveryRoom struct{ n *Node }

func (r deliveryRoom) Edition() uint64 {
	const revisionBits = 30
	if !r.n.Leases.Ready() {
		return 0
	}
	e := r.n.Leases.Charter().Edition()
	return 1 + uint64(e.Term)<<revisionBits + e.Revision%(1<<revisionBits)
}

func (r deliveryRoom) Whereabouts(id mesh.ID) delivery.Whereabouts {
	c, m := r.n.Leases.Charter(), r.n.Mesh
	switch {
	case r.n.Leases.Here(id) != nil:
		return delivery.Here
	case c != nil && c.Seat(id) == nil && m.Reachable(id) && r.n.Gossip.Position(id) > 0:
		return delivery.Arriving // It had a seat in a room that is merging into this one.
	case c == nil || c.Seat(id) == nil || c.Seat(id).Standing == charter.Kicked:
		return delivery.Stranger
	case m.Departed(id):
		return delivery.Away
	case m.Reachable(id):
		return delivery.Arriving
	case c.Present(id):
		return delivery.Silent
	}
	return delivery.Away
}

func (r deliveryRoom) Ahead(id mesh.ID) bool { return r.n.Leases.Ahead(r.n.now, id) }

func (r deliveryRoom) Seats() iter.Seq[mesh.ID] {
	return func(yield func(mesh.ID) bool) {
		for _, s := range r.n.Leases.Charter().Seats {
			if !yield(s.ID) {
				return
			}
		}
	}
}

func (r deliveryRoom) Tick(now time.Duration) clock.Tick { return r.n.Tick(now) }

type deliveryLeases struct{ n *Node }

func (l deliveryLeases) live(id lww.ID) *lww.Record {
	if r := l.n.Store.Record(id); r != nil && r.Live() != nil {
		return r
	}
	return nil
}

func (l deliveryLeases) Addressee(id lww.ID) (mesh.ID, lww.Epoch, bool) {
	r := l.live(id)
	if r == nil {
		return 0, lww.Epoch{}, false
	}
	return l.n.Leases.Addressee(r.Live()), r.Live().Epoch, true
}

func (l deliveryLeases) MayWrite(id lww.ID, tick clock.Tick) bool {
	r := l.live(id)
	return r != nil && (r.Live().Traits.Policy == lww.Shared || l.n.Leases.Holds(r, tick))
}

func (l deliveryLeases) Grant(now time.Duration, tick clock.Tick, id lww.ID, asker mesh.ID, approved bool) (refusal string, granted bool) {
	r := l.live(id)
	if r == nil {
		return "", false
	}
	return l.n.Leases.GrantRequest(now, tick, r, asker, approved)
}
