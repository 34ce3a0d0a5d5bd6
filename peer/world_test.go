package peer

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/ownership"
)

func TestAnEntityMirrorsTheStoreAndKeepsItsLocalValues(t *testing.T) {
	states := rapid.MapOf(rapid.SampledFrom([]string{"a", "b", "d", "e"}), rapid.ByteRange(1, 2))
	rapid.Check(t, func(t *rapid.T) {
		local := newCell("c")
		local.value, local.local = []byte{9}, true
		e, had := &entity{cells: []cell{local}}, map[string]byte{}
		for _, has := range rapid.SliceOf(states).Draw(t, "states") {
			var state []lww.Component
			var wantSet, wantRemoved []string
			for _, name := range slices.Sorted(maps.Keys(has)) {
				state = append(state, lww.Component{Name: name, Value: []byte{has[name]}})
				if had[name] != has[name] {
					wantSet = append(wantSet, name)
				}
			}
			for _, name := range slices.Sorted(maps.Keys(had)) {
				if has[name] == 0 {
					wantRemoved = append(wantRemoved, name)
				}
			}
			set, removed := e.mirror(state, nil)
			if !slices.Equal(set, wantSet) || !slices.Equal(removed, wantRemoved) || e.cell("c") == nil || len(e.cells) != len(has)+1 {
				t.Fatalf("from %v to %v: set %q and removed %q, leaving %q", had, has, set, removed, e.appendNames(nil))
			}
			had = has
		}
	})
}

// scribbler does at random what a game may do in a frame.
type scribbler struct {
	*rapid.T
	p *Peer
}

var errGaveUp = errors.New("gave up")

// picture has all that an attempt could leave behind.
func (s scribbler) picture() string {
	f := &s.p.frame
	text := fmt.Sprintln(len(f.touched), len(f.groups), f.size, f.added, len(s.p.world.byID), slices.Collect(s.p.Held()))
	for e := range s.p.world.all {
		text += fmt.Sprintln(e.id, e.cells, e.kept, e.touched, e.paused, e.release)
	}
	return text
}

func (s scribbler) scribble(depth int) {
	number, note, sprite := NewComponent[int]("number"), NewComponent[int]("note", LocalOnly), NewComponent[*int]("sprite", LocalOnly)
	for range rapid.IntRange(0, 6).Draw(s.T, "steps") {
		e := rapid.SampledFrom(append(slices.Collect(s.p.Entities()), 0)).Draw(s.T, "entity")
		n := rapid.IntRange(0, 300).Draw(s.T, "value")
		steps := []func() error{
			func() error { _, err := s.p.Spawn(ByRequest, number.With(n)); return err },
			func() error { _, err := s.p.Spawn(Local); return err },
			func() error { return s.p.Despawn(e) },
			func() error { return number.Set(s.p, e, n) },
			func() error { return number.Remove(s.p, e) },
			func() error { return note.Set(s.p, e, n) },
			func() error { return sprite.Set(s.p, e, &n) },
			func() error { return sprite.Remove(s.p, e) },
			func() error { return s.p.Lock(e, true) },
			func() error { return s.p.Release(e) },
			func() error { return s.p.Replicate(e, n%2 == 0) },
			func() error { s.attempt(depth + 1); return nil },
		}
		_ = steps[rapid.IntRange(0, len(steps)-1).Draw(s.T, "step")]() // A refusal is as good a step as any.
	}
}

func (s scribbler) attempt(depth int) {
	if depth > 3 {
		return
	}
	before, ending := s.picture(), rapid.SampledFrom([]string{"succeeds", "fails", "panics"}).Draw(s.T, "ending")
	defer func() {
		if r := recover(); r != nil && r != any(s.p) {
			panic(r)
		}
		if after := s.picture(); ending != "succeeds" && after != before {
			s.Fatalf("an attempt that %s changed\n%s\nto\n%s", ending, before, after)
		}
	}()
	_ = s.p.Atomically(func() error {
		s.scribble(depth)
		switch ending {
		case "fails":
			return errGaveUp
		case "panics":
			panic(s.p)
		}
		return nil
	})
}

func alone(t rapid.TB) *Peer {
	p, err := Offline(Config{})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestAnAttemptThatFailsOrPanicsLeavesNothingBehind(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := scribbler{t, alone(t)}
		defer s.p.Close()
		for range 3 {
			s.scribble(0)
			s.attempt(0)
			s.p.Update()
		}
	})
}

func TestAGroupSaysWhatItReadAndOverwrote(t *testing.T) {
	p := alone(t)
	defer p.Close()
	gold, wields, sprite := NewComponent[int]("gold"), NewComponent[Entity]("wields"), NewComponent[int]("sprite", LocalOnly)
	key := func(e Entity, err error) (Entity, lww.ID) {
		if err != nil {
			t.Fatal(err)
		}
		return e, p.world.byID[e].key
	}
	sword, swordKey := key(p.Spawn(Kind("sword"), ByRequest, gold.With(5)))
	me, myKey := key(p.Spawn(gold.With(1), wields.With(sword), sprite.With(1)))
	wielded := slices.Clone(p.toWire(p.world.byID[me].cell("wields").value))
	tick := p.Tick()

	var receiptKey lww.ID
	err := p.Atomically(func() error {
		price, _ := gold.Get(p, sword)
		sprite.Get(p, me)
		p.Info(me)
		_ = p.Atomically(func() error { return errors.Join(Position.Set(p, me, Vec{}), errGaveUp) })
		_, receiptKey = key(p.Spawn(gold.With(0)))
		return errors.Join(p.Despawn(sword), gold.Set(p, me, 2), gold.Set(p, me, 1+price), wields.Set(p, me, 0), sprite.Set(p, me, 2))
	})
	gold.Get(p, me)

	want := []ownership.Group{{
		Writes: []ownership.Overwrite{
			{CellID: ownership.CellID{Entity: myKey, Name: "gold"}, Was: []byte{1}},
			{CellID: ownership.CellID{Entity: myKey, Name: "wields"}, Was: wielded},
		},
		Spawned: []lww.ID{receiptKey},
		Despawned: []ownership.Despawn{
			{Entity: swordKey, Traits: lww.Traits{Kind: "sword", Policy: lww.Request}, State: []lww.Component{{Name: "gold", Value: []byte{5}, Tick: tick}}},
		},
		Reads: []ownership.CellID{{Entity: swordKey, Name: "gold"}, {Entity: myKey}},
	}}
	if err != nil || !reflect.DeepEqual(p.frame.groups, want) {
		t.Errorf("got %+v, %v\nwant %+v", p.frame.groups, err, want)
	}
}
