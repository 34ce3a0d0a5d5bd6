package ownership

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dunlin/dunlin/lww"
)

var purse = CellID{Entity: lww.ID{Entity: 1}, Name: "gold"}

func id(n uint64) entryID { return entryID{Author: 1, N: n} }

// spending returns entry n, which replaced the value was, that entry prev had written to the purse.
func spending(n, prev uint64, was byte) *line {
	l := &line{id: id(n), seq: n, entry: entry{Steps: []step{{Cell: purse, Was: []byte{was}}}}}
	if prev != 0 {
		l.Steps[0].Prev, l.After = id(prev), []entryID{id(prev)}
	}
	return l
}

func verdict(void ...entryID) *line {
	return &line{id: entryID{Author: 2, N: 1}, entry: entry{Void: void}}
}

func TestWhatIsBuiltOnAVoidEntryFallsInAnyOrderOfArrival(t *testing.T) {
	for _, order := range [][]int{{0, 1, 2, 3}, {3, 2, 1, 0}, {2, 3, 0, 1}, {1, 3, 2, 0}} {
		g, lines := newLedger(), []*line{spending(1, 0, 10), spending(2, 1, 20), spending(3, 2, 30), verdict(id(2))}
		for _, i := range order {
			g.add(lines[i])
			g.declare(lines[i])
		}
		if got := []bool{g.isVoid(id(1)), g.isVoid(id(2)), g.isVoid(id(3))}; !cmp.Equal(got, []bool{false, true, true}) {
			t.Errorf("in the order %v, void: %v", order, got)
		}
		if s := g.rewind(purse, id(3)); s == nil || s.Was[0] != 20 || s.Prev != id(1) {
			t.Errorf("in the order %v, the purse goes back to %+v", order, s)
		}
		if len(g.reopen()) != 2 || g.tainted(purse.Entity) {
			t.Errorf("in the order %v, a beaten host's verdict outlasts it", order)
		}
	}
}

func TestAJournalThatLoopsCannotHangItsReader(t *testing.T) {
	g := newLedger()
	g.add(spending(1, 2, 10))
	g.add(spending(2, 1, 20))
	g.declare(verdict(id(1)))
	if g.rewind(purse, id(1)) == nil {
		t.Error("nothing is undone")
	}
}

func TestARemovedLineLeavesNothingBehind(t *testing.T) {
	g, lines := newLedger(), []*line{spending(1, 0, 10), spending(2, 1, 20), verdict(id(1))}
	for _, l := range lines {
		g.add(l)
		g.declare(l)
	}
	for _, l := range lines {
		g.remove(l)
	}
	if n := len(g.lines) + len(g.dependents) + len(g.byStamp) + len(g.byEntity) + len(g.declared); n != 0 {
		t.Errorf("%d index entries are left", n)
	}
}

func TestAnEntryUndoesOnlyWhatItsEntitysHolderLinkedToIt(t *testing.T) {
	g := newLedger()
	g.add(spending(1, 0, 10))
	g.declare(verdict(id(1)))
	gold := lww.Component{Name: "gold", Value: []byte{17}}
	if ops := undoHeld(g, purse.Entity, leaseWith(lww.Traits{}, gold), 0); ops != nil {
		t.Errorf("an entry that only claims to have written it gives %v", ops)
	}
	linked := leaseWith(lww.Traits{}, encode(headsName, heads{"gold": id(1)}, 0), gold)
	want := []lww.Op{
		{Kind: lww.Remove, ID: purse.Entity, Components: []lww.Component{{Name: headsName}}},
		{Kind: lww.Set, ID: purse.Entity, Components: []lww.Component{{Name: "gold", Value: []byte{10}}}},
	}
	if diff := cmp.Diff(want, undoHeld(g, purse.Entity, linked, 0)); diff != "" {
		t.Error(diff)
	}
}

// leaseWith returns a lease with some components, which must be in order of name.
func leaseWith(traits lww.Traits, state ...lww.Component) *lww.Lease {
	l := &lww.Lease{Traits: traits, Holder: 1}
	for _, c := range state {
		l.Cells = append(l.Cells, lww.Cell{Component: c})
	}
	return l
}

func FuzzPage(f *testing.F) {
	f.Add(marshal(spending(2, 1, 20).entry), marshal(heads{"gold": id(2)}))
	f.Add(marshal(entry{Void: []entryID{id(2)}, Under: []leaseUse{{}}, Upheld: history{{}}}), []byte{0xf6})
	f.Fuzz(func(t *testing.T, text, linked []byte) {
		l := readPage(leaseWith(lww.Traits{}, lww.Component{Name: chunkName(0), Value: text}, encode(titleName, pageTitle{N: 2}, 0)))
		if l == nil {
			return
		}
		g := newLedger()
		g.add(l)
		g.declare(verdict(l.id))
		for _, op := range undoHeld(g, purse.Entity, leaseWith(lww.Traits{}, lww.Component{Name: headsName, Value: linked}), 0) {
			if err := op.Check(); err != nil {
				t.Errorf("another's page has this peer sign a malformed operation: %v", err)
			}
		}
	})
}
