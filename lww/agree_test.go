package lww_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/dunlin/dunlin/lww"
)

func mustAgree(t *rapid.T, want, got *replica) {
	t.Helper()
	if diff := cmp.Diff(world(want.Store), world(got.Store), cmpopts.EquateEmpty(), cmp.AllowUnexported(lww.Lease{})); diff != "" {
		t.Fatalf("stores differ (-want +got):\n%s", diff)
	}
	for d := range lww.Domain(authors + 1) {
		if want.Minted(d) != got.Minted(d) {
			t.Fatalf("domain %d is minted up to %d, want %d", d, got.Minted(d), want.Minted(d))
		}
	}
}

func TestStoresAgreeWhateverTheOrderOfTransactionsAndMerges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := newHistory()
		t.Repeat(h.steps())
		verdict := lineage(func() bool { return rapid.Bool().Draw(t, "stands") })
		want := h.inOrder(t, verdict)
		for _, r := range append(h.replicas, newReplica(nil), newReplica(verdict)) {
			r.receive(t, h.txs, len(h.txs))
			r.SetLineage(verdict)
			mustAgree(t, want, r)
		}
	})
}

func TestMergesAloneReachTheSameWorldAndRepeatsChangeNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := newHistory()
		t.Repeat(h.steps())
		want, got := h.inOrder(t, allTerms()), newReplica(allTerms())
		for _, i := range rapid.Permutation([]int{0, 0, 1, 1, 2, 2, 3, 3}).Draw(t, "order") {
			got.merge(t, h.replicas[i])
		}
		mustAgree(t, want, got)
	})
}

// A repair does this: it takes a copy of an entity, and applies the recent transactions to it again.
func TestReplayingAnyTailOfTheHistoryChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := newHistory()
		t.Repeat(h.steps())
		got := h.inOrder(t, allTerms())
		for _, tx := range h.txs[rapid.IntRange(0, len(h.txs)).Draw(t, "from"):] {
			got.Apply(tx)
		}
		mustAgree(t, h.inOrder(t, allTerms()), got)
	})
}

func TestPruningKeepsStoresInAgreement(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := newHistory()
		steps := h.steps()
		// A tombstone outlasts the transactions on their way to its own store. Other stores may be any way behind.
		steps["prune"] = func(t *rapid.T) {
			r := h.anyone(t)
			r.receive(t, h.txs, len(h.txs))
			r.prune()
		}
		t.Repeat(steps)
		want := h.inOrder(t, allTerms())
		for _, r := range h.replicas {
			r.receive(t, h.txs, len(h.txs))
			mustAgree(t, want, r)
			r.prune()
			mustAgree(t, want, r)
			if records, live := len(slices.Collect(r.Records())), len(world(r.Store)); records != live {
				t.Fatalf("%d records are kept for %d live entities", records, live)
			}
		}
	})
}
