package observe

import (
	"errors"
	"slices"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim/internal/report"
)

// Grant is the gold that each wallet is made with.
const Grant = 100

// Place is somewhere that things are kept: a peer's wallet, an item's spot on the floor, or the stock that the items are made from.
type Place struct {
	Kind   PlaceKind
	Number int
}

// PlaceKind says what a [Place] is.
type PlaceKind uint8

// The kinds of place.
const (
	Stock PlaceKind = iota
	Wallet
	Floor
)

// Holding is what a wallet or a spot on the floor has. It is the confirmed value that the workload stores.
type Holding struct {
	Place Place
	Items []int
	Gold  int
	// Stamp is the number of the deal that last wrote it.
	Stamp int
}

// Deal is one confirmed transaction, and what its caller was told.
type Deal struct {
	// Number is from 1.
	Number int
	// Read has the stamp that it found at each place, or 0 where there was nothing. It overwrites them all.
	Read map[Place]int
	// Made has the places that it fills without reading them.
	Made []Place
	// Consented means that it needs another peer's consent.
	Consented bool

	till               *Till
	call               *peer.Call
	madeAt, answeredAt time.Duration
	answered, yes      bool
	// quorate means that its caller had a quorum in every frame until the answer.
	quorate bool
}

// Books are the observer's own record of the economy.
type Books struct {
	o       *Observer
	items   int
	deals   []*Deal
	tills   []*Till
	latency report.Histogram
	// shaken means that some peer has been without a quorum.
	shaken bool
}

// OpenBooks starts to observe an economy of some items.
func (o *Observer) OpenBooks(items int) *Books {
	b := &Books{o: o, items: items}
	o.reporters = append(o.reporters, func(r *report.Report) { r.Economy.LatencyMS = b.latency.Distribution() })
	return b
}

// Till counts what one process is shown.
type Till struct {
	books   *Books
	subject *Subject
	shown   map[peer.Entity]Holding
	// copies counts each item, and wallets each peer's.
	copies  []int
	wallets map[int]int
	gold    int

	deals        []*Deal
	rolledBackAt time.Duration
}

// Till returns the till of a new process.
func (b *Books) Till(s *Subject) *Till {
	t := &Till{books: b, subject: s}
	t.Clear()
	b.tills = append(slices.DeleteFunc(b.tills, func(t *Till) bool { return t.subject.ended }), t)
	return t
}

// Clear forgets what the process was shown, before it is all counted again.
func (t *Till) Clear() {
	t.shown, t.wallets = map[peer.Entity]Holding{}, map[int]int{}
	t.copies, t.gold = make([]int, t.books.items), 0
}

// Shows notes what an entity holds.
func (t *Till) Shows(e peer.Entity, h Holding) {
	t.Hides(e)
	t.shown[e] = h
	t.count(h, 1)
}

// Hides notes that an entity holds nothing, or is gone.
func (t *Till) Hides(e peer.Entity) {
	if h, ok := t.shown[e]; ok {
		delete(t.shown, e)
		t.count(h, -1)
	}
}

func (t *Till) count(h Holding, sign int) {
	t.gold += sign * h.Gold
	for _, item := range h.Items {
		t.copies[item] += sign
	}
	if h.Place.Kind == Wallet {
		t.wallets[h.Place.Number] += sign
		if t.wallets[h.Place.Number] == 0 {
			delete(t.wallets, h.Place.Number)
		}
	}
}

// Audit checks a frame's totals against what was made. stocked means that the peer has the items' key as taken.
func (t *Till) Audit(stocked bool) {
	made := 0
	if stocked {
		made = 1
	}
	for item, copies := range t.copies {
		t.balance(copies-made, "item %d %d times", item, copies)
	}
	t.balance(t.gold-Grant*len(t.wallets), "%d gold in %d peers' wallets", t.gold, len(t.wallets))
}

func (t *Till) balance(excess int, format string, a, b int) {
	o, economy := t.books.o, &t.books.o.report.Economy
	switch {
	case excess > economy.Duplicated:
		economy.Duplicated = excess
		o.Fail("economy.duplicated", t.subject.number, "is shown "+format, a, b)
	case -excess > economy.Lost:
		economy.Lost = -excess
		o.Fail("economy.lost", t.subject.number, "is shown "+format, a, b)
	}
}

// Deal starts the record of a transaction.
func (t *Till) Deal() *Deal {
	d := &Deal{Number: len(t.books.deals) + 1, Read: map[Place]int{}, till: t, madeAt: t.books.o.Now(), quorate: true}
	t.books.deals = append(t.books.deals, d)
	return d
}

// Sent notes the call that carries a deal.
func (d *Deal) Sent(call *peer.Call) {
	d.call = call
	d.till.deals = append(d.till.deals, d)
}

// Listen notes the answers that a frame has brought. A rollback may change any of them.
func (t *Till) Listen(hasQuorum, rolledBack bool) {
	b, now := t.books, t.books.o.Now()
	b.shaken = b.shaken || !hasQuorum
	if rolledBack {
		t.rolledBackAt = now
	}
	for _, d := range slices.Backward(t.deals) {
		if d.answered && t.rolledBackAt == 0 {
			break // A process makes one deal at a time.
		}
		d.quorate = d.quorate && (hasQuorum || d.answered)
		if !d.call.Done() {
			continue
		}
		yes := d.call.Err() == nil
		if !d.answered {
			b.tally(d, yes)
		}
		if !d.answered || yes != d.yes || rolledBack {
			d.answered, d.yes, d.answeredAt = true, yes, now
		}
	}
}

func (b *Books) tally(d *Deal, yes bool) {
	economy := &b.o.report.Economy
	switch {
	case yes:
		economy.Confirmed++
		if d.quorate && b.o.measuring(d.madeAt) {
			b.latency.Add(b.o.Now() - d.madeAt)
		}
	case !errors.Is(d.call.Err(), peer.ErrUnknownOutcome):
		economy.Refused++
	}
}

// Waiting returns a live peer whose call has no outcome yet, as a dispute, or nil.
func (b *Books) Waiting() *Dispute {
	if deals := b.undecided(); len(deals) > 0 {
		return Disputef(deals[0].till.subject.number, "has no outcome for the call that it made at %v", deals[0].madeAt)
	}
	return nil
}

func (b *Books) undecided() (deals []*Deal) {
	for _, t := range b.tills {
		if last := len(t.deals) - 1; last >= 0 && !t.subject.ended && !t.deals[last].answered {
			deals = append(deals, t.deals[last])
		}
	}
	return deals
}

// Close makes the checks that wait for the end.
func (b *Books) Close() {
	for _, d := range b.undecided() {
		b.o.report.Economy.Undecided++
		b.o.Fail("economy.undecided", d.till.subject.number, "has no outcome for the call that it made at %v", d.madeAt)
	}
	// A run whose peers do not agree has failed already, and has no one world to judge by.
	i := slices.IndexFunc(b.tills, func(t *Till) bool { return !t.subject.ended && t.subject.ready })
	if i >= 0 && b.o.Dispute() == nil {
		b.judge(b.tills[i])
	}
}
