package lww_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/dunlin/dunlin/lww"
)

var plenty = lww.Usage{Entities: 1 << 20, Bytes: 1 << 30}

// testimony stands in for every log in which the witness is ahead of r.
func (r *replica) testimony(witness *lww.Word, holdings ...*lww.Word) *lww.Testimony {
	t := &lww.Testimony{Witness: *witness, Holdings: holdings, Authors: map[lww.Author]lww.Player{}, Apart: true, Applied: r.applied}
	for author, seq := range witness.Positions {
		if seq > r.positions[author] {
			t.Authors[author] = lww.Player(author)
		}
	}
	return t
}

func TestHonestTestimonyGivesWhatTheTransactionsWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := newHistory()
		t.Repeat(h.steps())
		host, witness := h.anyone(t), h.inOrder(t, allTerms())
		var holdings []*lww.Word
		for author := range lww.Author(rapid.IntRange(0, authors).Draw(t, "authors still here")) {
			holdings = append(holdings, witness.word(t, author+1))
		}
		if !host.Accept(host.testimony(witness.word(t, 1), holdings...), 0, plenty, plenty) {
			t.Fatal("it was refused")
		}
		mustAgree(t, witness, host)
	})
}

// split returns a host that has applied some steps, and a witness that has applied those and more.
func split(t *testing.T, before []step, after ...step) (host, witness *replica) {
	lineage := lww.Lineage{}.Extend(catsTerm)
	return newReplica(lineage).play(t, before...), newReplica(lineage).play(t, before...).play(t, after...)
}

func TestWhatAWitnessCanEstablish(t *testing.T) {
	held, shared, pinned := []step{spawn(ann, lww.Request)}, []step{spawn(ann, lww.Shared)}, []step{spawn(ann, lww.Pinned)}
	for name, c := range map[string]struct {
		before, after []step
		// unheard is the one author for whom the witness speaks. If that is ann, she may be there to speak too, having done this much.
		unheard lww.Author
		annSays []step
		want    string
	}{
		"the write of a holder who has gone":         {held, []step{set(ann, "cross", 1)}, ann, nil, "ann's cross"},
		"its grant":                                  {held, []step{grant(ann, bob)}, ann, nil, "bob's given"},
		"its despawn, though long forgotten":         {held, []step{despawn(ann)}, ann, nil, "no wolf"},
		"a write to a shared entity":                 {shared, []step{set(bob, "cross", 1)}, bob, nil, "shared cross"},
		"the end of a shared entity":                 {shared, []step{despawn(bob)}, bob, nil, "no wolf"},
		"no write of a holder whose log is whole":    {held, []step{set(ann, "cross", 1)}, bob, nil, "ann's calm"},
		"no grant of hers":                           {held, []step{grant(ann, bob)}, bob, nil, "ann's calm"},
		"no despawn of hers":                         {held, []step{despawn(ann)}, bob, nil, "ann's calm"},
		"no spawn of hers":                           {nil, held, bob, nil, "no wolf"},
		"no seizure by a host whose log is whole":    {held, []step{seize(cat, bob)}, bob, nil, "ann's calm"},
		"no grant that the holder denies":            {held, []step{grant(ann, bob)}, ann, []step{set(ann, "sleepy", 1)}, "ann's sleepy"},
		"no despawn that she denies":                 {pinned, []step{despawn(ann)}, ann, []step{set(ann, "sleepy", 1)}, "ann's sleepy"},
		"no omission of what she says that she made": {nil, []step{set(ann, "cross", 1)}, ann, held, "ann's calm"},
	} {
		t.Run(name, func(t *testing.T) {
			host, witness := split(t, c.before, c.after...)
			witness.prune()
			testimony := host.testimony(witness.word(t, bob))
			testimony.Authors = map[lww.Author]lww.Player{c.unheard: lww.Player(c.unheard)}
			if c.annSays != nil {
				_, herself := split(t, c.before, c.annSays...)
				testimony.Holdings = []*lww.Word{herself.word(t, ann)}
			}
			host.Accept(testimony, 0, plenty, plenty)
			host.mustShow(t, c.want)
		})
	}
}

func TestTestimonyOverQuotaChangesNothing(t *testing.T) {
	host, witness := split(t, nil, spawn(ann, lww.Request))
	testimony := host.testimony(witness.word(t, ann))
	if host.Accept(testimony, ann, lww.Usage{Entities: 1, Bytes: 10}, plenty) || host.Total() != (lww.Usage{}) {
		t.Errorf("the store took %+v", host.Total())
	}
	if !host.Accept(testimony, ann, plenty, plenty) || host.Usage(ann) != witness.Usage(ann) {
		t.Errorf("ann is charged %+v, and her transactions would cost %+v", host.Usage(ann), witness.Usage(ann))
	}
}

func TestWhatAMemberCanRestate(t *testing.T) {
	held := []step{spawn(ann, lww.Request)}
	for name, c := range map[string]struct {
		before, after []step
		by            lww.Author
		want          string
	}{
		"the values that it holds":       {held, []step{set(ann, "cross", 1)}, ann, "ann's cross"},
		"their end":                      {held, []step{despawn(ann)}, ann, "no wolf"},
		"its own pinned entity":          {nil, []step{spawn(ann, lww.Pinned)}, ann, "ann's calm"},
		"not one that another could end": {nil, held, ann, "no wolf"},
		"not another's making":           {nil, []step{spawn(ann, lww.Pinned)}, bob, "no wolf"},
		"not another's values":           {held, []step{set(ann, "cross", 1)}, bob, "ann's calm"},
		"not a grant to itself":          {held, []step{grant(ann, bob)}, bob, "ann's calm"},
		"not a seizure for itself":       {held, []step{seize(cat, ann)}, ann, "ann's calm"},
	} {
		t.Run(name, func(t *testing.T) {
			peer, member := split(t, c.before, c.after...)
			peer.Restate(member.word(t, c.by), wolf, plenty)
			peer.mustShow(t, c.want)
		})
	}
}
