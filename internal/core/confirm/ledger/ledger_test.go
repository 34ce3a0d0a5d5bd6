package ledger

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/dunlin/dunlin/lww"
)

const ada, bo lww.Player = 1, 2

func valid(_ string, value []byte) bool { return string(value) != "invalid" }

func entity(n uint32) lww.ID { return lww.ID{Maker: ada, Entity: lww.MakeEntity(1, n)} }

func set(n uint32, data string) Write {
	return Write{Entity: entity(n), Values: []Value{{Name: "v", Data: []byte(data)}}}
}

func spawn(n uint32, key string) Write { return Write{Entity: entity(n), Birth: &Birth{}, Key: key} }

// clerk numbers calls and entries.
type clerk struct {
	*Ledger
	index uint64
}

func (c *clerk) run(player lww.Player, tx Tx) Outcome {
	c.index++
	tx.Seq = c.index
	c.Apply(c.index, &Order{Author: lww.Author(player), Player: player, Tx: tx})
	return c.Outcome(lww.Author(player), tx.Seq)
}

func TestOutcomes(t *testing.T) {
	wide := Write{Entity: entity(2)}
	for i := range MaxValues + 1 {
		wide.Values = append(wide.Values, Value{Name: fmt.Sprint(i), Data: []byte{1}})
	}
	for _, c := range []struct {
		name   string
		player lww.Player
		tx     Tx
		want   Outcome
	}{
		{"a read of no value, where there is one", ada, Tx{Reads: []Read{{Entity: entity(2), Values: []Sample{{Name: "v"}}}}}, Changed},
		{"a scan that found nothing", ada, Tx{Scans: []Sample{{Name: "v"}}}, Changed},
		{"a read of a dead scarce entity", ada, Tx{Reads: []Read{{Entity: entity(9), Scarce: true}}}, Gone},
		{"a write to a despawned ordinary one", ada, Tx{Writes: []Write{set(3, "x")}}, Gone},
		{"a key that is taken", ada, Tx{Writes: []Write{spawn(9, "boss")}}, KeyTaken},
		{"one key twice", ada, Tx{Writes: []Write{spawn(8, "k"), spawn(9, "k")}}, KeyTaken},
		{"a spawn over an account", ada, Tx{Writes: []Write{spawn(2, "")}}, Denied},
		{"a spawn in another's name", bo, Tx{Writes: []Write{spawn(9, "")}}, Denied},
		{"a value against the rules", ada, Tx{Writes: []Write{set(2, "invalid")}}, Invalid},
		{"too many components", ada, Tx{Writes: []Write{wide}}, TooLarge},
		{"a label that is taken", ada, Tx{Label: "first"}, LabelTaken},
		{"a reserved name", ada, Tx{Writes: []Write{{Entity: entity(2), Values: []Value{{Name: "\x01p", Data: []byte{1}}}}}}, Undecided},
	} {
		l := &clerk{Ledger: New(valid)}
		l.run(ada, Tx{Label: "first", Writes: []Write{spawn(1, "boss"), set(2, "a"), {Entity: entity(3), Despawn: true}}})
		before := l.Snapshot().Accounts
		c.tx.Writes = append([]Write{set(4, "too")}, c.tx.Writes...)
		if got := l.run(c.player, c.tx); got != c.want {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
		if !reflect.DeepEqual(l.Snapshot().Accounts, before) || len(l.Keys()) != 1 {
			t.Errorf("%s: the ledger has changed", c.name)
		}
	}
}

func TestACallRunsOnceAndNeverOnceItIsForgotten(t *testing.T) {
	l := New(valid)
	apply := func(seq uint64, data string) {
		l.Apply(1, &Order{Author: 1, Tx: Tx{Seq: seq, Writes: []Write{set(1, data)}}})
	}
	apply(2, "second")
	apply(2, "second again")
	apply(1+Window, "far ahead")
	apply(1, "too late")
	if got := string(l.Account(entity(1)).Value("v")); got != "far ahead" || l.Confirmed() != 2 || l.Outcome(1, 2) != Confirmed {
		t.Errorf("%d calls have run, and left %q", l.Confirmed(), got)
	}
}

func TestALookupFencesOffTheCallThatItMissed(t *testing.T) {
	l := &clerk{Ledger: New(valid)}
	got := []Outcome{
		l.run(ada, Tx{Label: "pay", Lookup: true}),
		l.run(ada, Tx{Label: "pay", Seen: 0}),
		l.run(ada, Tx{Label: "pay", Seen: 1}),
		l.run(ada, Tx{Label: "pay", Lookup: true}),
		l.run(bo, Tx{Label: "pay", Lookup: true}),
	}
	if want := []Outcome{NotFound, LabelTaken, Confirmed, Confirmed, NotFound}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAFullShareStopsOnlyItsOwnPlayerFromGrowing(t *testing.T) {
	l, large := &clerk{Ledger: New(valid)}, strings.Repeat("x", 256<<10)
	n := uint32(1)
	for l.run(ada, Tx{Writes: []Write{set(n, large)}}) == Confirmed {
		n++
	}
	got := []Outcome{
		l.run(ada, Tx{Writes: []Write{set(n, large)}}),
		l.run(bo, Tx{Writes: []Write{set(n, large)}}),
		l.run(ada, Tx{Writes: []Write{set(1, ""), set(n+1, large)}}),
	}
	if want := []Outcome{Full, Confirmed, Confirmed}; !reflect.DeepEqual(got, want) || n != MaxShare>>18 {
		t.Errorf("after %d writes: got %v, want %v", n, got, want)
	}
}

// A view that follows a ledger, and a ledger restored from its snapshot, are the same as it.
func TestCopiesAreEqual(t *testing.T) {
	for seed := range uint64(20) {
		random, l := rand.New(rand.NewPCG(seed, 0)), &clerk{Ledger: New(valid)}
		var view View
		for range 200 {
			w := set(1+random.Uint32N(8), []string{"", "a", "b"}[random.IntN(3)])
			w.Despawn = random.IntN(12) == 0
			if random.IntN(4) == 0 {
				w.Birth, w.Key = &Birth{}, fmt.Sprint(random.IntN(50))
			}
			l.run(lww.Player(1+random.IntN(2)), Tx{Label: fmt.Sprint(random.IntN(999)), Seen: l.index, Writes: []Write{w}})
			if random.IntN(10) == 0 {
				l.Forget([]lww.ID{w.Entity})
			}
			if random.IntN(3) == 0 {
				view.Follow(l.Ledger)
			}
		}
		view.Follow(l.Ledger)
		view.source = nil
		restored, err := Restore(l.Snapshot(), valid)
		if err != nil {
			t.Fatal(err)
		}
		got := []any{view, restored.View, restored.shares, restored.sessions}
		want := []any{l.View, l.View, l.shares, l.sessions}
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmp.Exporter(func(reflect.Type) bool { return true })); diff != "" {
			t.Fatalf("seed %d (-want +got):\n%s", seed, diff)
		}
	}
}
