package predict_test

import (
	"maps"
	"testing"

	"pgregory.net/rapid"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/predict"
)

type aim struct {
	Range   int
	Targets [2]peer.Entity
}

var (
	score  = predict.RolledBack(peer.NewComponent[int]("score"), nil)
	aiming = predict.RolledBack(peer.NewComponent[aim]("aim"), nil)
	sprite = predict.NeverCopied[string]("sprite")
)

// The journal is checked against a history that copies everything at every tick.
func TestWorldRewindsLikeAFullCopy(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const history = 4
		w := predict.NewWorld(history, score)
		var (
			alive    = map[peer.Entity]bool{}
			scores   = map[peer.Entity]int{}
			wasAlive = map[peer.Tick]map[peer.Entity]bool{}
			wasScore = map[peer.Tick]map[peer.Entity]int{}
			oldest   peer.Tick
			next     peer.Entity
		)
		entity := func(t *rapid.T) peer.Entity { return next - peer.Entity(rapid.IntRange(0, 3).Draw(t, "age")) }
		advance := func(*rapid.T) {
			wasAlive[w.Tick()], wasScore[w.Tick()] = maps.Clone(alive), maps.Clone(scores)
			w.Expire(60)
			w.Advance()
			oldest = max(oldest, w.Tick()-history)
		}
		t.Repeat(map[string]func(*rapid.T){
			"advance":       advance,
			"advance twice": func(t *rapid.T) { advance(t); advance(t) },
			"insert":        func(*rapid.T) { next++; w.Insert(next); alive[next] = true },
			"despawn":       func(t *rapid.T) { e := entity(t); w.Despawn(e); delete(alive, e); delete(scores, e) },
			"remove":        func(t *rapid.T) { e := entity(t); score.Remove(w, e); delete(scores, e) },
			"set": func(t *rapid.T) {
				e, v := entity(t), rapid.IntRange(0, 3).Draw(t, "value")
				if score.Set(w, e, v); alive[e] {
					scores[e] = v
				}
			},
			"rewind": func(t *rapid.T) {
				tick := w.Tick() - peer.Tick(rapid.IntRange(1, history+1).Draw(t, "depth"))
				if ok := w.Rewind(tick); ok != (tick >= oldest) {
					t.Fatalf("Rewind(%d) is %v with a history from %d", tick, ok, oldest)
				} else if ok {
					alive, scores = maps.Clone(wasAlive[tick]), maps.Clone(wasScore[tick])
				}
			},
			"": func(t *rapid.T) {
				if got := maps.Collect(score.All(w)); !maps.Equal(got, scores) {
					t.Fatalf("scores are %v, want %v", got, scores)
				}
				for e := peer.Entity(1); e <= next; e++ {
					if w.Exists(e) != alive[e] {
						t.Fatalf("Exists(%d) is %v", e, w.Exists(e))
					}
					for tick := oldest; tick < w.Tick(); tick++ {
						want, had := wasScore[tick][e]
						if got, ok := score.At(w, e, tick); got != want || ok != had {
							t.Fatalf("entity %d at tick %d is %d, %v; want %d, %v", e, tick, got, ok, want, had)
						}
					}
				}
			},
		})
	})
}

func TestReplayedSpawnIsTheSameEntity(t *testing.T) {
	w := predict.NewWorld(0, score, sprite)
	cause := predict.Cause{Tick: 1, Author: 3, Entity: 9}
	w.Advance()
	first, second := w.Spawn(cause), w.Spawn(cause)
	sprite.Set(w, second, "arrow")
	if first == second || first.Domain() != peer.PredictedDomain {
		t.Fatalf("spawned %v and %v", first, second)
	}
	if w.Rewind(0); w.Exists(first) {
		t.Error("the spawn outlived a rewind")
	}
	w.Advance()
	if a, b := w.Spawn(cause), w.Spawn(cause); a != first || b != second {
		t.Errorf("the replay spawned %v and %v, want %v and %v", a, b, first, second)
	}
	if got, _ := sprite.Get(w, second); got != "arrow" {
		t.Errorf("sprite is %q", got)
	}
}

func TestConfirmRewritesReferencesAndTheirHistory(t *testing.T) {
	const archer, arrow peer.Entity = 1, 2
	w := predict.NewWorld(0, aiming, sprite)
	w.Insert(archer)
	w.Advance()
	provisional := w.Spawn(w.Cause(archer))
	sprite.Set(w, provisional, "arrow")
	aiming.Set(w, archer, aim{Range: 1, Targets: [2]peer.Entity{archer, provisional}})
	w.Advance()
	spark := w.Spawn(w.Cause(provisional))
	aiming.Set(w, archer, aim{Range: 2, Targets: [2]peer.Entity{provisional}})

	key, _ := w.Key(provisional)
	if !w.Confirm(key, arrow) {
		t.Fatal("the spawn was not recognised")
	}
	now, _ := aiming.Get(w, archer)
	before, _ := aiming.At(w, archer, 1)
	if now.Targets != [2]peer.Entity{arrow} || before.Targets != [2]peer.Entity{archer, arrow} {
		t.Errorf("targets are %v, and were %v", now.Targets, before.Targets)
	}
	for _, e := range []peer.Entity{provisional, arrow} {
		if got, _ := sprite.Get(w, e); got != "arrow" {
			t.Errorf("sprite of %v is %q", e, got)
		}
	}
	if key, _ := w.Key(spark); key.Entity != arrow {
		t.Errorf("the spark's cause is %v", key.Entity)
	}
}

func TestGhostGoesAtItsAgeAndStaysGone(t *testing.T) {
	w := predict.NewWorld(0)
	w.Advance()
	cause := w.Cause(0)
	ghost := w.Spawn(cause)
	for w.Tick() < 61 {
		if w.Expire(60) != 0 || !w.Exists(ghost) {
			t.Fatalf("gone at tick %d", w.Tick())
		}
		w.Advance()
	}
	if w.Expire(60) != 1 || w.Exists(ghost) {
		t.Fatal("still there after 60 ticks")
	}
	w.Rewind(0)
	w.Advance()
	if w.Exists(w.Spawn(cause)) {
		t.Error("a replay brought it back")
	}
}
