package lww_test

import (
	"testing"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/lww"
)

const ann, bob, cat lww.Author = 1, 2, 3

var wolf = lww.ID{Maker: lww.Player(ann), Entity: lww.MakeEntity(7, 1)}

// step is one transaction about the wolf, whose only component is its mood.
type step struct {
	by lww.Author
	op lww.Op
}

func mood(value string, tick clock.Tick) []lww.Component {
	return []lww.Component{{Name: "mood", Value: []byte(value), Tick: tick}}
}

func spawn(by lww.Author, p lww.Policy) step {
	return step{by, lww.Op{Kind: lww.Spawn, Traits: &lww.Traits{Policy: p}, Components: mood("calm", 9)}}
}

func set(by lww.Author, value string, tick clock.Tick) step {
	return step{by, lww.Op{Kind: lww.Set, Components: mood(value, tick)}}
}

func remove(by lww.Author, tick clock.Tick) step {
	return step{by, lww.Op{Kind: lww.Remove, Components: mood("", tick)}}
}

func despawn(by lww.Author) step { return step{by, lww.Op{Kind: lww.Despawn}} }

func grant(by, to lww.Author) step {
	return step{by, lww.Op{Kind: lww.Grant, To: to, Components: mood("given", 0)}}
}

func seize(by, to lww.Author) step {
	return step{by, lww.Op{Kind: lww.Seize, To: to, Traits: &lww.Traits{Policy: lww.Request}, Components: mood("seized", 0)}}.under(catsTerm, 0)
}

var catsTerm = lww.Term{Number: 2, Host: cat}

func (s step) under(t lww.Term, counter uint32) step {
	s.op.Epoch = lww.Epoch{Term: t, Counter: counter}
	return s
}

func (r *replica) play(t *testing.T, steps ...step) *replica {
	for _, s := range steps {
		s.op.ID = wolf
		r.apply(t, &lww.Tx{Stamp: lww.Stamp{Author: s.by, Seq: r.positions[s.by] + 1}, Player: lww.Player(s.by), Ops: []lww.Op{s.op}})
	}
	return r
}

func (r *replica) mustShow(t *testing.T, want string) {
	t.Helper()
	got := "no wolf"
	if l, live := world(r.Store)[wolf]; live {
		if got = [...]string{"shared", "ann's", "bob's", "cat's"}[l.Holder]; l.Cell("mood") != nil {
			got += " " + string(l.Cell("mood").Component.Value)
		}
	}
	if got != want {
		t.Errorf("the store shows %q, want %q", got, want)
	}
}

func TestWhichOperationsStand(t *testing.T) {
	held, shared, pinned := spawn(ann, lww.Request), spawn(ann, lww.Shared), spawn(ann, lww.Pinned)
	for name, tc := range map[string]struct {
		steps []step
		want  string
	}{
		"a holder's last write, whatever its tick": {[]step{held, set(ann, "cross", 5), set(ann, "sleepy", 1)}, "ann's sleepy"},
		"no write but the holder's":                {[]step{held, set(bob, "cross", 99), despawn(bob), grant(bob, bob)}, "ann's calm"},
		"no spawn in another's name":               {[]step{spawn(bob, lww.Request)}, "no wolf"},
		"nothing under a closed lease":             {[]step{held, grant(ann, bob), set(ann, "cross", 99), despawn(ann), grant(ann, cat)}, "bob's given"},
		"the next holder's write":                  {[]step{held, grant(ann, bob), set(bob, "cross", 0).under(lww.Term{}, 1)}, "bob's cross"},
		"no grant of what is pinned":               {[]step{pinned, grant(ann, bob)}, "ann's calm"},
		"a pinned entity restated":                 {[]step{pinned, despawn(ann), pinned.under(lww.Term{}, 1)}, "ann's calm"},
		"no second spawn of anything else":         {[]step{held, despawn(ann), held, held.under(lww.Term{}, 1)}, "no wolf"},
		"the latest tick, if shared":               {[]step{shared, set(bob, "cross", 5), set(cat, "sleepy", 4)}, "shared cross"},
		"the higher author, on one tick":           {[]step{shared, set(cat, "sleepy", 5), set(bob, "cross", 5)}, "shared sleepy"},
		"a removal over an older write":            {[]step{shared, remove(bob, 5), set(cat, "sleepy", 4)}, "shared"},
		"a despawn over any write":                 {[]step{shared, despawn(bob), set(cat, "sleepy", 99)}, "no wolf"},
		"a seizure over the lost holder":           {[]step{held, seize(cat, bob), despawn(ann)}, "bob's seized"},
		"no seizure but by the term's host":        {[]step{held, seize(bob, bob)}, "ann's calm"},
	} {
		t.Run(name, func(t *testing.T) {
			newReplica(lww.Lineage{}.Extend(catsTerm)).play(t, tc.steps...).mustShow(t, tc.want)
		})
	}
}

func TestVoidingATermBringsBackTheLeaseBeneathIt(t *testing.T) {
	r := newReplica(nil).play(t, spawn(ann, lww.Request), seize(cat, bob))
	r.mustShow(t, "ann's calm")
	r.SetLineage(lww.Lineage{}.Extend(catsTerm))
	r.play(t, despawn(bob).under(catsTerm, 0), set(ann, "cross", 0)).mustShow(t, "no wolf")

	told := 0
	r.Watch(func(*lww.Record) { told++ })
	r.SetLineage(lww.Lineage{}.Extend(lww.Term{Number: 3, Host: ann}))
	if r.mustShow(t, "ann's cross"); told != 1 {
		t.Errorf("the watcher was called %d times, want once", told)
	}
}

func TestADormantLeaseGoesWithTheTombstoneAboveIt(t *testing.T) {
	r := newReplica(lww.Lineage{}.Extend(catsTerm)).play(t, spawn(ann, lww.Request), seize(cat, bob), despawn(bob).under(catsTerm, 0))
	keep := func(l *lww.Lease, _ bool) time.Duration {
		if l.Dead {
			return time.Minute
		}
		return time.Hour
	}
	for _, now := range []time.Duration{0, 59 * time.Second, 61 * time.Second} {
		r.Prune(now, keep)
		if r.mustShow(t, "no wolf"); (r.Record(wolf) != nil) != (now < time.Minute) {
			t.Errorf("at %v the record is %v", now, r.Record(wolf))
		}
	}
}

func TestWhatASnapshotLacksIsDeadOnlyIfItKnewTheSpawn(t *testing.T) {
	stale := newReplica(nil).play(t, spawn(ann, lww.Request))
	stale.merge(t, newReplica(nil))
	stale.mustShow(t, "ann's calm")

	pruned := newReplica(nil).play(t, spawn(ann, lww.Request), despawn(ann))
	pruned.prune()
	pruned.merge(t, stale)
	pruned.mustShow(t, "no wolf")
	stale.merge(t, pruned)
	stale.mustShow(t, "no wolf")
}

func TestReplaceTakesACopyEvenIfItIsOlder(t *testing.T) {
	snap, err := decode(newReplica(nil).play(t, spawn(ann, lww.Request)).Encode(wolf))
	if err != nil {
		t.Fatal(err)
	}
	r := newReplica(nil).play(t, spawn(ann, lww.Request), grant(ann, bob))
	r.Replace(snap, wolf)
	r.mustShow(t, "ann's calm")
}

func TestALineageKeepsItsLatestReigns(t *testing.T) {
	var l lww.Lineage
	const last = 2 * lww.MaxReigns
	for n := 1; n <= last; n++ {
		l = l.Extend(term(n))
	}
	rival := lww.Term{Number: last, Host: 99}
	if len(l) != lww.MaxReigns || l.Head() != term(last) || !l.Stands(term(1)) || !l.Stands(term(last-1)) || l.Stands(rival) {
		t.Errorf("the lineage is %v", l)
	}
}

func TestAnEntityOutlivesTheVoidingOfASeizureHoweverOld(t *testing.T) {
	r := newReplica(lww.Lineage{}.Extend(catsTerm)).play(t, spawn(ann, lww.Request), seize(cat, bob))
	r.prune()
	r.SetLineage(nil)
	r.mustShow(t, "ann's calm")
}

func TestAFormerHostCannotSeizeUnderItsOldTerm(t *testing.T) {
	ended := lww.Lineage{}.Extend(catsTerm)
	ended[0].Through = 1
	newReplica(ended).play(t, spawn(ann, lww.Request), seize(cat, bob)).mustShow(t, "bob's seized")
	newReplica(ended).play(t, spawn(ann, lww.Request), despawn(cat), seize(cat, bob)).mustShow(t, "ann's calm")
}

func TestGrowthIsChargedToItsAuthorAndShrinkingRefundsTheLatest(t *testing.T) {
	r := newReplica(nil).play(t, spawn(ann, lww.Shared))
	spawned := r.Usage(ann).Bytes
	for tick, c := range []struct {
		by   lww.Author
		mood string
		want [3]int
	}{
		{bob, "calm+++", [3]int{0, 3, 0}},
		{cat, "calm+++++", [3]int{0, 3, 2}},
		{bob, "calm++++++", [3]int{0, 4, 2}},
		{ann, "calm+", [3]int{0, 0, 1}},
		{cat, "ca", [3]int{-2, 0, 0}},
	} {
		r.play(t, set(c.by, c.mood, clock.Tick(tick)))
		if got := [3]int{r.Usage(ann).Bytes - spawned, r.Usage(bob).Bytes, r.Usage(cat).Bytes}; got != c.want {
			t.Errorf("after %q the charges are %v, want %v", c.mood, got, c.want)
		}
	}
	r.Forgive(ann)
	if r.Usage(ann) != (lww.Usage{}) || r.Total() != (lww.Usage{Entities: 1, Bytes: spawned - 2}) {
		t.Errorf("forgiven, ann owes %+v of %+v", r.Usage(ann), r.Total())
	}
}
