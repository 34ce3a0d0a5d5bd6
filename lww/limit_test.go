package lww_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/dunlin/dunlin/lww"
)

// subject is the one entity in these tests. Author 1 makes it.
var subject = lww.ID{Maker: 1, Entity: lww.MakeEntity(1, 1)}

// numbered returns count components of a size, with names from first on.
func numbered(first, count, size int) (state []lww.Component) {
	value := make([]byte, size)
	for i := range count {
		state = append(state, lww.Component{Name: fmt.Sprintf("%05d", first+i), Value: value})
	}
	return state
}

func storeWithSubject(policy lww.Policy, ops ...lww.Op) *lww.Store {
	s := lww.NewStore()
	ops = append([]lww.Op{{Kind: lww.Spawn, ID: subject, Traits: &lww.Traits{Policy: policy}}}, ops...)
	s.Apply(&lww.Tx{Stamp: lww.Stamp{Author: 1, Seq: 1}, Player: 1, Ops: ops})
	return s
}

func TestATransactionIsRefusedJustPastEachLimit(t *testing.T) {
	writing := func(state ...lww.Component) lww.Tx { return lww.Tx{Ops: []lww.Op{{Kind: lww.Set, Components: state}}} }
	for name, build := range map[string]func(over int) lww.Tx{
		"value":      func(over int) lww.Tx { return writing(numbered(0, 1, 256<<10+16+over)...) },
		"components": func(over int) lww.Tx { return writing(numbered(0, 256+over, 1)...) },
		"name": func(over int) lww.Tx {
			return writing(lww.Component{Name: strings.Repeat("x", 64+over), Value: []byte{0}})
		},
		"kind": func(over int) lww.Tx {
			return lww.Tx{Ops: []lww.Op{{Kind: lww.Spawn, Traits: &lww.Traits{Kind: strings.Repeat("x", 64+over)}}}}
		},
		"tick": func(over int) (tx lww.Tx) {
			for tx.Tick = 1 << 44; over > 0; over-- {
				tx.Tick++
			}
			return tx
		},
		"operations": func(over int) (tx lww.Tx) {
			for range 1<<16 + over {
				tx.Ops = append(tx.Ops, lww.Op{Kind: lww.Despawn})
			}
			return tx
		},
	} {
		for over := range 2 {
			tx := build(over)
			if err := new(lww.Tx).DecodeBody(tx.EncodeBody()); (err != nil) != (over > 0) {
				t.Errorf("%s, %d over the limit: got error %v", name, over, err)
			}
		}
	}
}

func TestAnEntityGrowsOnlySoFar(t *testing.T) {
	for _, c := range []struct {
		policy           lww.Policy
		size, sets, kept int
	}{
		{lww.Pinned, 1, 4200, 4096},
		{lww.Shared, 1, 4200, 4200},
		// One that can change hands must fit one grant.
		{lww.Request, 1, 300, 256},
		{lww.Request, 256 << 10, 16, 11},
	} {
		var ops []lww.Op
		for i := range c.sets {
			ops = append(ops, lww.Op{Kind: lww.Set, ID: subject, Components: numbered(i, 1, c.size)})
		}
		if kept := len(storeWithSubject(c.policy, ops...).Record(subject).Live().Cells); kept != c.kept {
			t.Errorf("under policy %d, %d components of %d bytes were kept, want %d", c.policy, kept, c.size, c.kept)
		}
	}
}

func seizureBy(host lww.Author, term uint32) *lww.Tx {
	return &lww.Tx{Stamp: lww.Stamp{Author: host, Seq: uint64(term)}, Ops: []lww.Op{{
		Kind: lww.Seize, ID: subject, Epoch: lww.Epoch{Term: lww.Term{Number: term, Host: host}}, To: host, Traits: &lww.Traits{Policy: lww.Request},
	}}}
}

func TestAPretendersDormantLeasesAreFew(t *testing.T) {
	s, kept := storeWithSubject(lww.Request), 0
	for term := range uint32(20) {
		s.Apply(seizureBy(2, 1+term))
	}
	for term := range uint32(20) {
		if s.Record(subject).Under(lww.Lineage{{Host: 2, First: 1 + term, Last: 1 + term}}).Holder == 2 {
			kept++
		}
	}
	if kept != 4 {
		t.Errorf("%d leases were kept, want 4", kept)
	}
}

func TestNobodyCanSeizeUnderATermThatTheLineageHasForgotten(t *testing.T) {
	s := storeWithSubject(lww.Pinned)
	for term := range uint32(3 * lww.MaxReigns) {
		s.SetLineage(s.Lineage().Extend(lww.Term{Number: 1 + term, Host: lww.Author(10 + term)}))
		if holder := s.Record(subject).Live().Holder; holder != 1 {
			t.Fatalf("after %d hosts, author %d holds it", 1+term, holder)
		}
		if term >= lww.MaxReigns-1 {
			s.Apply(seizureBy(2, s.Lineage()[0].First-1))
			s.Apply(seizureBy(2, s.Lineage()[0].First))
		}
	}
}

func TestASnapshotCannotDecodeIntoMuchMoreThanItsSize(t *testing.T) {
	head := lww.NewStore().Encode()
	item := func(s *lww.Store) []byte { return bytes.TrimPrefix(s.Encode(), s.Encode(lww.ID{})) }
	var ops []lww.Op
	for i := range 16 {
		ops = append(ops, lww.Op{Kind: lww.Remove, ID: subject, Components: numbered(256*i, 256, 0)})
	}
	for _, c := range []struct {
		name   string
		item   []byte
		copies int
		ok     bool
	}{
		{"leases of one entity", item(storeWithSubject(lww.Pinned)), 1024, true},
		{"leases of one entity", item(storeWithSubject(lww.Pinned)), 1025, false},
		{"components", item(storeWithSubject(lww.Pinned, ops...)), 700, false},
	} {
		if _, err := decode(append(head, bytes.Repeat(c.item, c.copies)...)); (err == nil) != c.ok {
			t.Errorf("%s, %d times: got error %v", c.name, c.copies, err)
		}
	}
}
