package lww_test

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"

	"github.com/dunlin/dunlin/lww"
)

func TestAnExportIsOfOneMomentWhateverHappensMeanwhile(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := newHistory()
		t.Repeat(h.steps())
		r := h.anyone(t)
		want := r.Encode()
		export, got := r.Export(func(*lww.Record) bool { return true })
		defer export.Close()
		steps := h.steps()
		steps["prune"] = func(*rapid.T) { r.prune() }
		steps["encode"] = func(*rapid.T) { got, _, _ = export.Next(got) }
		t.Repeat(steps)
		for more := true; more; {
			got, _, more = export.Next(got)
		}
		if !bytes.Equal(got, want) {
			t.Fatalf("got\n%x, want\n%x", got, want)
		}
	})
}

func TestASnapshotMayBeCutAnywhere(t *testing.T) {
	whole := newReplica(nil).play(t, spawn(ann, lww.Request), seize(cat, bob)).Encode()
	for cut := range whole {
		d := lww.NewDecoder(1<<20, anything)
		for _, piece := range [][]byte{whole[:cut], whole[cut:]} {
			if err := d.Feed(piece); err != nil {
				t.Fatalf("cut at %d: %v", cut, err)
			}
		}
		snap, err := d.Finish()
		if err != nil {
			t.Fatalf("cut at %d: %v", cut, err)
		}
		r := newReplica(nil)
		r.Replace(snap, wolf)
		r.mustShow(t, "ann's calm")
	}
	if _, err := decode(whole[:len(whole)-1]); err == nil {
		t.Error("one that is cut short was accepted")
	}
}
