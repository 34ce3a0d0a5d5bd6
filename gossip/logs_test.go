package gossip

import (
	"slices"
	"testing"
	"time"

	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

func numbered(l *log, seq uint64) *entry {
	return &entry{tx: lww.Tx{Stamp: lww.Stamp{Author: l.author, Seq: seq}}, signed: make([]byte, 70), size: 70}
}

func TestALogAppliesInOrderAndAsksOnlyForWhatIsMissing(t *testing.T) {
	ls := newLogs()
	l := ls.open(0, mesh.Identity{1})
	var applied []uint64
	arrive := func(seqs ...uint64) [2]uint64 {
		for _, seq := range seqs {
			ls.hold(l, numbered(l, seq))
		}
		ls.drain(func(*entry) bool { return true }, func(l *log, e *entry) {
			applied = append(applied, e.tx.Stamp.Seq)
			ls.append(0, l, e, 2)
		})
		first, last := l.missing(9)
		return [2]uint64{first, last}
	}
	got := [][2]uint64{arrive(3, 7), arrive(2, 1)}
	l.promised = 6
	got = append(got, arrive())
	if !slices.Equal(got, [][2]uint64{{1, 2}, {4, 6}, {8, 9}}) || !slices.Equal(applied, []uint64{1, 2, 3}) || l.notes != 6 {
		t.Errorf("it would ask for %v, and has applied %v, with %d notes", got, applied, l.notes)
	}
	ls.skip(0, l, head{identity: l.identity, position: 6})
	arrive()
	if l.position != 7 || l.oldest() != 7 || ls.waitingBytes != 0 {
		t.Errorf("after a snapshot it serves %d to %d, and %d bytes wait", l.oldest(), l.position, ls.waitingBytes)
	}
}

func TestALogIsRetiredOnceItsAuthorAndItsLeasesHaveGone(t *testing.T) {
	ls := newLogs()
	here, cited, idle := ls.open(0, mesh.Identity{1}), ls.open(0, mesh.Identity{2}), ls.open(0, mesh.Identity{3})
	ls.retire(retireAfter, func(id mesh.ID) bool { return id == here.author }, func() map[mesh.ID]bool { return map[mesh.ID]bool{cited.author: true} })
	if !slices.Equal(ls.order, []*log{here, cited}) || ls.of(idle.author) != nil {
		t.Errorf("%d logs are left", len(ls.order))
	}
}

func TestAClaimIsStuckOnlyWhileAskingGetsNowhere(t *testing.T) {
	var cs claims
	nothing := func(lww.Stamp) bool { return false }
	cs.add(0, 1, lww.Stamp{Author: 2, Seq: 9}, nothing)
	c := &cs.list[0]
	cs.refused(1, 2)
	unasked := c.stuck()
	for range maxAsks {
		c.asked(0, 1)
	}
	unanswered := c.stuck()
	c.asked(0, 2)
	moving := c.stuck()
	cs.refused(3, 2)
	refusedByAnother := c.stuck()
	cs.refused(1, 2)
	if got := []bool{unasked, unanswered, moving, refusedByAnother, c.stuck()}; !slices.Equal(got, []bool{false, true, false, false, true}) {
		t.Errorf("stuck: %v", got)
	}
}

func TestPatienceGrowsWithDuplicatesAndWearsOff(t *testing.T) {
	var p patience
	var now time.Duration
	for ; now < 20*time.Second; now += 10 * time.Millisecond {
		p.tooEager(now)
	}
	if high, low := p.at(now), p.at(now+2*time.Minute); high < maxPatience*9/10 || high > maxPatience || low != minPatience {
		t.Errorf("it rose to %v, and fell to %v", high, low)
	}
}

func TestATransactionWaitsAMomentForItsAuthorsSeat(t *testing.T) {
	var w waitingRoom
	for author := range mesh.ID(2 * maxUnseated) {
		w.add(0, author, arrival{msg: []byte{1}, from: author})
	}
	seated := func(id mesh.ID) func(author, via mesh.ID) bool {
		return func(author, _ mesh.ID) bool { return author == id }
	}
	got := []int{len(w.take(0, seated(1))), len(w.take(0, seated(maxUnseated))), len(w.take(2*seatWait, seated(1))), len(w.take(2*seatWait, seated(2)))}
	if !slices.Equal(got, []int{1, 0, 0, 0}) || w.bytes != 0 {
		t.Errorf("%v were admitted, and %d bytes are left", got, w.bytes)
	}
}

func TestMembersWhoAllFillTheirSharesAtOnceLeaveAWorldThatCanBeJoined(t *testing.T) {
	for _, members := range []int{1, 3, 32, 512} {
		budgets, own := make([]budget, members), make([]lww.Usage, members)
		var total lww.Usage
		for now := time.Duration(0); now < time.Minute; now += budgetPeriod {
			heard := total
			for i := range budgets {
				budgets[i].renew(now, own[i], heard, members)
				spare := budgets[i].spare(own[i], heard)
				own[i], total = own[i].Plus(spare), total.Plus(spare)
			}
		}
		if total.Exceeds(roomLimit.Times(overbooking)) || own[0].Exceeds(authorLimit) || total.Bytes < min(members*MaxStored, MaxWorld) {
			t.Errorf("%d members stored %+v, and one of them %+v", members, total, own[0])
		}
	}
}

func TestOnlyALastingDifferenceIsWrong(t *testing.T) {
	var s suspicion
	id, mine := lww.ID{Entity: 1}, summary{1, 1, 1}
	got := []bool{
		s.wrong(0, id, difference{mine, summary{1, 2, 3}}),
		s.wrong(2*time.Second, id, difference{mine, summary{1, 4, 5}}),
		s.wrong(4*time.Second, id, difference{mine, summary{1, 4, 5}}),
		s.wrong(4*time.Second, id, difference{mine, summary{1, 1, 7}}),
	}
	if !slices.Equal(got, []bool{false, false, true, true}) {
		t.Errorf("a first sight, a moving entity, a standing difference and other values from the same writes: %v", got)
	}
}
