package lww_test

import (
	"maps"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/lww"
)

// replica is a store, and the log positions that the layer above would keep.
type replica struct {
	*lww.Store
	positions map[lww.Author]uint64
}

func newReplica(lineage lww.Lineage) *replica {
	r := &replica{lww.NewStore(), map[lww.Author]uint64{}}
	r.SetLineage(lineage)
	return r
}

func (r *replica) applied(s lww.Stamp) bool { return r.positions[s.Author] >= s.Seq }

// ready returns the transactions that r may apply next.
func (r *replica) ready(txs []*lww.Tx) []*lww.Tx {
	return slices.DeleteFunc(slices.Clone(txs), func(tx *lww.Tx) bool {
		return tx.Stamp.Seq != r.positions[tx.Stamp.Author]+1 || slices.ContainsFunc(tx.After, func(s lww.Stamp) bool { return !r.applied(s) })
	})
}

// apply takes a transaction as it would come off the wire.
func (r *replica) apply(t rapid.TB, tx *lww.Tx) {
	decoded := lww.Tx{Stamp: tx.Stamp, Player: tx.Player}
	if err := decoded.DecodeBody(tx.EncodeBody()); err != nil {
		t.Fatal(err)
	}
	r.Apply(&decoded)
	r.positions[tx.Stamp.Author] = tx.Stamp.Seq
}

// receive applies up to n transactions, in any order that the logs allow.
func (r *replica) receive(t *rapid.T, txs []*lww.Tx, n int) {
	for next := r.ready(txs); n > 0 && len(next) > 0; next, n = r.ready(txs), n-1 {
		r.apply(t, next[rapid.IntRange(0, len(next)-1).Draw(t, "next")])
	}
}

func anything(string, []byte) bool { return true }

func decode(b []byte) (*lww.Snapshot, error) { return lww.DecodeSnapshot(b, 256<<20, anything) }

// word returns the store as an author would show it.
func (r *replica) word(t rapid.TB, author lww.Author) *lww.Word {
	snap, err := decode(r.Encode())
	if err != nil {
		t.Fatal(err)
	}
	return &lww.Word{Author: author, Player: lww.Player(author), Copy: snap, Positions: maps.Clone(r.positions)}
}

func (r *replica) merge(t rapid.TB, from *replica) {
	snap := from.word(t, 0).Copy
	deadIn := func(side *replica) lww.Absence { return func(l *lww.Lease) bool { return side.applied(l.Origin) } }
	r.Merge(snap, deadIn(r), deadIn(from), r.applied)
	for author, seq := range from.positions {
		r.positions[author] = max(r.positions[author], seq)
	}
}

// prune forgets every dead or dormant lease.
func (r *replica) prune() {
	r.Prune(time.Second|1, func(_ *lww.Lease, live bool) time.Duration {
		if live {
			return -1
		}
		return 0
	})
}

// world is what a game would be shown.
func world(s *lww.Store) map[lww.ID]lww.Lease {
	live := map[lww.ID]lww.Lease{}
	for r := range s.Records() {
		if l := r.Live(); l != nil {
			live[r.ID] = *l
		}
	}
	return live
}

const (
	authors = 4
	terms   = 4
)

// term is the nth that the test's hosts open, in turn.
func term(n int) lww.Term { return lww.Term{Number: uint32(n), Host: lww.Author(n%authors + 1)} }

// lineage has the terms for which stands is true.
func lineage(stands func() bool) (l lww.Lineage) {
	for n := 1; n <= terms; n++ {
		if stands() {
			l = l.Extend(term(n))
		}
	}
	return l
}

func allTerms() lww.Lineage { return lineage(func() bool { return true }) }

// history is some authors, each of which acts on what it has heard so far. So
// they write under leases that have closed, and to entities that have died.
type history struct {
	replicas []*replica
	txs      []*lww.Tx
	opened   int
	minted   uint32
}

func newHistory() *history {
	h := new(history)
	for range authors {
		h.replicas = append(h.replicas, newReplica(allTerms()))
	}
	return h
}

func (h *history) anyone(t *rapid.T) *replica {
	return h.replicas[rapid.IntRange(0, authors-1).Draw(t, "replica")]
}

// steps are what rapid may do next, apart from pruning.
func (h *history) steps() map[string]func(*rapid.T) {
	return map[string]func(*rapid.T){
		"commit":       h.commit,
		"commit again": h.commit,
		"seize":        h.seize,
		"receive":      func(t *rapid.T) { h.anyone(t).receive(t, h.txs, rapid.IntRange(1, 8).Draw(t, "count")) },
		"merge":        func(t *rapid.T) { h.anyone(t).merge(t, h.anyone(t)) },
	}
}

func (h *history) begin(author lww.Author) (*replica, *lww.Tx) {
	r := h.replicas[author-1]
	return r, &lww.Tx{Stamp: lww.Stamp{Author: author, Seq: r.positions[author] + 1}, Player: lww.Player(author)}
}

func (h *history) end(t *rapid.T, r *replica, tx *lww.Tx) {
	t.Logf("%+v", *tx)
	r.apply(t, tx)
	h.txs = append(h.txs, tx)
}

var (
	anyAuthor = rapid.Map(rapid.IntRange(1, authors), func(n int) lww.Author { return lww.Author(n) })
	anyKind   = rapid.SampledFrom([]lww.OpKind{lww.Set, lww.Grant, lww.Remove, lww.Set, lww.Spawn, lww.Despawn})
	anyPolicy = rapid.SampledFrom([]lww.Policy{lww.Shared, lww.Request, lww.Proximity, lww.Pinned})
	// Few names and few ticks make writes collide.
	anyComponents = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) lww.Component {
		return lww.Component{
			Name:  rapid.SampledFrom([]string{"a", "b"}).Draw(t, "name"),
			Value: []byte{rapid.Byte().Draw(t, "value")},
			Tick:  clock.Tick(rapid.IntRange(0, 4).Draw(t, "tick")),
		}
	}), 1, 3)
)

func (h *history) commit(t *rapid.T) {
	author := anyAuthor.Draw(t, "author")
	r, tx := h.begin(author)
	live := world(r.Store)
	ids := slices.SortedFunc(maps.Keys(live), lww.ID.Compare)
	for range rapid.IntRange(1, 3).Draw(t, "operations") {
		op := lww.Op{Kind: anyKind.Draw(t, "kind"), Components: anyComponents.Draw(t, "components")}
		if len(ids) > 0 {
			op.ID = rapid.SampledFrom(ids).Draw(t, "entity")
		}
		switch l := live[op.ID]; {
		case op.Kind == lww.Spawn && l.Holder == author && l.Traits.Policy == lww.Pinned:
			op.Epoch.Counter, op.Traits = l.Epoch.Counter+1, &l.Traits
		case op.Kind == lww.Spawn || len(ids) == 0:
			h.minted++
			op.Kind, op.Traits = lww.Spawn, &lww.Traits{Policy: anyPolicy.Draw(t, "policy")}
			op.ID = lww.ID{Maker: tx.Player, Entity: lww.MakeEntity(lww.Domain(author), h.minted)}
		default:
			op.Epoch, op.To = l.Epoch, anyAuthor.Draw(t, "to")
			tx.After = append(tx.After, l.Grant)
		}
		tx.Ops = append(tx.Ops, op)
	}
	h.end(t, r, tx)
}

// seize has the next term's host reassign some of what it knows, whether or not the holders are still writing.
func (h *history) seize(t *rapid.T) {
	if h.opened == terms {
		t.Skip("every term is open")
	}
	next := term(h.opened + 1)
	r, tx := h.begin(next.Host)
	for record := range r.Records() {
		if l := record.Live(); l != nil && l.Traits.Policy.Movable() && rapid.Bool().Draw(t, "seized") {
			tx.Ops = append(tx.Ops, lww.Op{
				Kind: lww.Seize, ID: record.ID, Epoch: lww.Epoch{Term: next}, Traits: new(l.Traits),
				To: anyAuthor.Draw(t, "to"), Components: anyComponents.Draw(t, "components"),
			})
		}
	}
	if len(tx.Ops) == 0 {
		t.Skip("there is nothing to seize")
	}
	h.opened++
	h.end(t, r, tx)
}

// inOrder returns a store that has applied what was committed, as it was committed.
func (h *history) inOrder(t *rapid.T, l lww.Lineage) *replica {
	r := newReplica(l)
	for _, tx := range h.txs {
		r.apply(t, tx)
	}
	return r
}
