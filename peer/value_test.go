package peer_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

type sprite struct{ frame int }

var sprites = peer.NewComponent[*sprite]("sprite", peer.LocalOnly)

func TestAValueThatWouldNotArriveWholeIsRefusedEverywhere(t *testing.T) {
	type hit struct {
		peer.Entity
		Damage int
	}
	r, a, b, _ := trio(t, peer.Config{})
	e := r.spawn(a)
	fails(t, "a component", peer.NewComponent[sprite]("c").Set(a.Peer, e, sprite{1}), peer.ErrInvalid)
	fails(t, "a first value", second(a.Spawn(peer.NewComponent[hit]("c").With(hit{e, 3}))), peer.ErrInvalid)
	fails(t, "a broadcast", peer.NewChannel[any]("c").Broadcast(a.Peer, hit{}), peer.ErrInvalid)
	fails(t, "a call", peer.NewMethod[[]any, bool]("m").Send(b.Peer, e, []any{1}).Err(), peer.ErrInvalid)
}

func TestLookupTellsAWrongTypeFromAnAbsentValue(t *testing.T) {
	p := offline(t, peer.Config{})
	e, err := p.Spawn(label.With("seven"), health.With(7))
	must(t, err, second(health.Lookup(p, e)))
	fails(t, "text as a number", second(peer.NewComponent[int]("label").Lookup(p, e)), peer.ErrWrongType)
	fails(t, "no value", second(heading.Lookup(p, e)), peer.ErrAbsent)
	fails(t, "no entity", second(health.Lookup(p, e+1)), peer.ErrNoEntity)
}

func TestAGameCanFreeWhatADespawnedEntityHad(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{})
	wolf, mine := r.spawn(a, peer.Kind("wolf"), health.With(3)), &sprite{}
	must(t, sprites.Set(b.Peer, wolf, mine), a.Despawn(wolf))
	var had []any
	b.frame = func() {
		if s, ok := sprites.Last(b.Peer, wolf); ok {
			h, _ := health.Last(b.Peer, wolf)
			i, _ := b.LastInfo(wolf)
			had = append(had, s == mine, h, i.Kind, exists(b.Peer, wolf), b.story(wolf))
		}
	}
	r.Run(time.Second)
	equal(t, "in one frame only", had, []any{true, 3, "wolf", false, []string{"spawned", "despawned"}})
}

func TestLocalDataIsCopied(t *testing.T) {
	p, path := offline(t, peer.Config{}), peer.NewComponent[[]int]("path", peer.LocalOnly)
	mine := []int{1}
	e, err := p.Spawn(path.With(mine))
	must(t, err)
	mine[0] = 2
	got, _ := path.Get(p, e)
	equal(t, "path", got, []int{1})
}

func TestAPlayerIDIsTextInValuesAndJSON(t *testing.T) {
	p, friends := offline(t, peer.Config{Key: key(1)}), peer.NewComponent[map[peer.PlayerID]bool]("friends")
	e, err := p.Spawn(friends.With(map[peer.PlayerID]bool{p.Player(): true}))
	must(t, err)
	asText, _ := peer.NewComponent[map[string]bool]("friends").Get(p, e)
	equal(t, "as text", asText, map[string]bool{p.Player().String(): true})
	back, _ := friends.Get(p, e)
	equal(t, "as ids", back, map[peer.PlayerID]bool{offline(t, peer.Config{Key: key(1)}).Player(): true})

	var id peer.PlayerID
	must(t, json.Unmarshal([]byte(`"00000000000000ff"`), &id))
	equal(t, "from JSON", id, 255)
	fails(t, "a cut id", id.UnmarshalText([]byte("ff")), peer.ErrInvalid)
}
