package confirm

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"go.etcd.io/raft/v3/raftpb"

	"github.com/dunlin/dunlin/internal/core/confirm/ledger"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// begun returns a room with a log, in which the first five peers are the committee.
func begun(t testing.TB, size int) (*sim, []*testPeer) {
	s := newSim(t, 1, 0)
	for player := range size {
		s.join(player+1, 0)
	}
	s.run(time.Second)
	s.want(s.peers[0], s.peers[0].swap(s.entity(0), "a"), ledger.Confirmed)
	s.run(time.Second)
	return s, s.peers
}

// want makes a call, and runs until it has an outcome.
func (s *sim) want(p *testPeer, tx ledger.Tx, want ledger.Outcome) {
	s.t.Helper()
	seq, err := p.Call(s.now, tx)
	if err != nil {
		s.t.Fatal(err)
	}
	s.await(p, seq, want)
}

func (s *sim) await(p *testPeer, seq uint64, want ledger.Outcome) {
	s.t.Helper()
	got := ledger.Undecided
	p.onResult = func(r Result) {
		if r.Seq == seq {
			got = r.Outcome
		}
	}
	for end := s.now + time.Minute; got == ledger.Undecided && s.now < end; {
		s.run(step)
	}
	if got != want {
		s.t.Errorf("%d's call %d is %v, want %v", p.number, seq, got, want)
	}
}

func (s *sim) everywhere(entity lww.ID, want string) {
	s.t.Helper()
	for _, p := range s.live() {
		if got := p.value(entity); got != want {
			s.t.Errorf("%d has %.20q, want %.20q", p.number, got, want)
		}
	}
}

func blind(entity lww.ID, value string) ledger.Tx {
	return ledger.Tx{Writes: []ledger.Write{{Entity: entity, Values: []ledger.Value{{Name: "v", Data: []byte(value)}}}}}
}

func TestCallsKeepTheirOrderOnALossyNetwork(t *testing.T) {
	s, peers := begun(t, 6)
	s.loss = 0.2
	p := peers[5]
	var order []uint64
	p.onResult = func(r Result) { order = append(order, r.Seq) }
	for i := range MaxPending {
		if _, err := p.Call(s.now, blind(s.entity(0), fmt.Sprint(i))); err != nil {
			t.Fatal(err)
		}
	}
	_, err := p.Call(s.now, blind(s.entity(0), "one too many"))
	if limit, ok := errors.AsType[LimitError](err); !ok || !limit.Passing {
		t.Errorf("past the limit: got %v", err)
	}
	s.run(40 * time.Second)
	if len(order) != MaxPending || !slices.IsSorted(order) {
		t.Errorf("the calls ended in the order %v", order)
	}
	s.everywhere(s.entity(0), fmt.Sprint(MaxPending-1))
}

func TestTheLogIsCompactedAndAPeerFarBehindGetsTheLedger(t *testing.T) {
	s, peers := begun(t, 6)
	member, outsider := peers[4], peers[5]
	// They stay reachable, so the member keeps its seat.
	s.tap = func(_, to *testPeer, _ []byte) bool { return to != member && to != outsider }
	noise := make([]byte, 200<<10) // It does not deflate, so the ledger takes several parts.
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	large := string(noise)
	for i := range 30 {
		s.want(peers[1], blind(s.entity(i%4), large+fmt.Sprint(i)), ledger.Confirmed)
	}
	leader := peers[0]
	if first, _ := leader.voter.storage.FirstIndex(); first < leader.Index()-12 || leader.log.recentBytes > keptBytes {
		t.Errorf("at entry %d, raft keeps those from %d, and the log %d bytes", leader.Index(), first, leader.log.recentBytes)
	}
	s.tap = nil
	s.join(7, 0)
	s.run(10 * time.Second)
	s.everywhere(s.entity(1), large+"29")

	peers[1].crashed, peers[2].crashed = true, true // Now the member's vote is needed.
	s.want(outsider, blind(s.entity(0), "b"), ledger.Confirmed)
}

func TestConsent(t *testing.T) {
	s, peers := begun(t, 6)
	taker, holder, other := peers[5], peers[4], peers[3]
	chest := s.entity(1)
	s.bodies[chest] = Body{Live: true, Holder: holder.id}

	// A taker that skips the asking sends the leader whatever consents it has.
	submit := func(seq uint64, value string, consents ...consent) ledger.Outcome {
		tx := blind(chest, value)
		tx.Seq = seq
		taker.Send(s.now, peers[0].id, encode(wire.Submit, submission{Tx: marshal(tx), Consents: consents}))
		s.run(leaseWait + time.Second)
		return holder.Ledger().Outcome(taker.id, seq)
	}
	var given consent
	s.tap = func(_, _ *testPeer, msg []byte) bool {
		if a, _ := decode[reply](msg[1:]); wire.Type(msg[0]) == wire.ProposeReply {
			given = *a.Consent
		}
		return true
	}
	consentOf := func(by *testPeer, seq uint64, value string) consent {
		tx := blind(chest, value)
		tx.Seq = seq
		for range 2 {
			taker.Send(s.now, by.id, wire.Start(wire.Propose).Raw(marshal(tx)))
		}
		s.run(step)
		proposals := by.TakeProposals(s.now)
		if len(proposals) != 1 {
			t.Fatalf("a proposal that came twice is shown %d times", len(proposals))
		}
		by.Accept(s.now, proposals[0], nil, nil)
		return given
	}
	check := func(what string, got, want ledger.Outcome) {
		t.Helper()
		if got != want {
			t.Errorf("%s: got %v, want %v", what, got, want)
		}
	}

	check("with none", submit(1, "x"), ledger.Denied)
	check("with a bystander's", submit(2, "x", consentOf(other, 2, "x")), ledger.Denied)
	forged := consentOf(other, 3, "x")
	forged.Signer = holder.id
	check("with a forged one", submit(3, "x", forged), ledger.Denied)
	check("with one for another write", submit(4, "x", consentOf(holder, 4, "y")), ledger.Denied)
	stale := consentOf(holder, 5, "x")
	s.run(consentLife + time.Second)
	check("with one that was saved up", submit(5, "x", stale), ledger.Denied)
	s.everywhere(chest, "")
	proper := consentOf(holder, 6, "y")
	check("with the holder's", submit(6, "y", proper), ledger.Confirmed)
	check("with the same again", submit(7, "y", proper), ledger.Denied)
}

func TestAHolderThatMissedAProposalIsAskedAgain(t *testing.T) {
	s, peers := begun(t, 3)
	taker, holder := peers[1], peers[2]
	s.bodies[s.entity(1)] = Body{Live: true, Holder: holder.id}
	s.tap = func(_, _ *testPeer, msg []byte) bool { return wire.Type(msg[0]) != wire.Propose }
	seq, _ := taker.Call(s.now, blind(s.entity(1), "x"))
	s.tap = func(_, _ *testPeer, msg []byte) bool { return wire.Type(msg[0]) != wire.ProposeReply }
	s.run(time.Second)
	for _, p := range holder.TakeProposals(s.now) {
		holder.Accept(s.now, p, nil, nil)
	}
	s.tap = nil
	s.await(taker, seq, ledger.Confirmed)
}

// A member outside the committee offers a log of its own making, to a room that has its quorum.
func TestAnOutsiderCannotReplaceTheLog(t *testing.T) {
	for name, forge := range map[string]func(*testPeer){
		"a fork that claims to have more": func(p *testPeer) {
			far := position{Term: 99, Index: 1 << 40}
			p.log.found(1, []mesh.Identity{p.identity}, &fork{Founder: p.id, Base: far, Sure: far}, nil)
		},
		"a fork in a member's name": func(p *testPeer) {
			p.log.found(1, []mesh.Identity{p.identity}, &fork{Founder: p.sim.peers[1].id, Base: p.log.at, Sure: p.log.at}, nil)
		},
		"a handover that it has signed itself": func(p *testPeer) {
			members := p.voters()
			p.log.found(1, []mesh.Identity{p.identity}, nil, nil)
			c := p.log.chain.head()
			for _, id := range members {
				c.Endorsements = append(c.Endorsements, endorsement{Member: id, Signature: signature(p, c.statement())})
			}
		},
		"another first committee": func(p *testPeer) {
			p.log = &log{ledger: p.log.ledger}
			p.log.found(1, []mesh.Identity{p.identity}, nil, nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, peers := begun(t, 6)
			cheat := peers[5]
			tx := blind(s.entity(0), "forged")
			tx.Seq = 99
			cheat.log.ledger.Apply(cheat.Index(), &ledger.Order{Author: cheat.id, Tx: tx})
			forge(cheat)
			cheat.changeLog(s.now)
			// It never takes the room's log back.
			s.tap = func(_, to *testPeer, msg []byte) bool { return to != cheat || wire.Type(msg[0]) != wire.LedgerPart }
			for range 20 {
				s.run(time.Second)
				for _, p := range peers[:5] {
					if p.value(s.entity(0)) != "a" {
						t.Fatalf("%d has taken the forged log", p.number)
					}
				}
			}
			s.want(peers[1], peers[1].swap(s.entity(0), "b"), ledger.Confirmed)
		})
	}
}

func TestOneMemberCannotMakeEntriesUpWhileTheHostLeads(t *testing.T) {
	s, peers := begun(t, 6)
	cheat := peers[4]
	tx := blind(s.entity(0), "forged")
	tx.Seq = 99
	head, at := cheat.log.head(), cheat.log.at
	forged := entry{Term: at.Term, Index: at.Index + 1, Batch: marshal(batch{Orders: []ledger.Order{{Author: cheat.id, Tx: tx}}})}
	news := bulletin{Head: head, Index: forged.Index, Term: at.Term + 1, Entries: []entry{forged}}
	cheat.Publish(s.now, marshal(news))
	for _, p := range peers {
		cheat.Send(s.now, p.id, encode(wire.LogEntries, news))
		for _, term := range []uint64{at.Term, at.Term + 1} {
			cheat.Send(s.now, p.id, encodeRaft(head, &raftpb.Message{
				Type: raftpb.MsgApp.Enum(), Term: &term, LogTerm: &at.Term, Index: &at.Index, Commit: &forged.Index,
				Entries: []*raftpb.Entry{{Term: &term, Data: forged.Batch}},
			}))
		}
	}
	cheat.crashed = true
	s.run(time.Second)
	s.everywhere(s.entity(0), "a")
	s.want(peers[5], peers[5].swap(s.entity(0), "b"), ledger.Confirmed)
}

func TestOnlyOneOfManyTriesAtAKeyIsSentToTheRoom(t *testing.T) {
	s, peers := begun(t, 8)
	before, contents := peers[0].log.recentBytes, []ledger.Value{{Name: "v", Data: make([]byte, 20<<10)}}
	outcomes := map[ledger.Outcome]int{}
	for _, p := range peers {
		p.onResult = func(r Result) { outcomes[r.Outcome]++ }
		id := lww.ID{Maker: p.identity.Player(), Entity: lww.MakeEntity(2, 1)}
		_, _ = p.Call(s.now, ledger.Tx{Seen: p.Index(), Writes: []ledger.Write{{Entity: id, Birth: &ledger.Birth{}, Key: "map", Values: contents}}})
	}
	s.run(time.Second)
	if grown := peers[0].log.recentBytes - before; outcomes[ledger.Confirmed] != 1 || outcomes[ledger.KeyTaken] != 7 || grown > 22<<10 {
		t.Errorf("the outcomes are %v, and the log has grown by %d bytes", outcomes, grown)
	}
}

func TestAFalseHintHoldsANewcomerUpForOneRoundTrip(t *testing.T) {
	s := newSim(t, 1, 0)
	s.join(1, 0)
	late := s.join(2, 0)
	late.Hint(s.now)
	before := late.Arriving(s.now)
	s.run(10 * step)
	if !before || late.Arriving(s.now) {
		t.Errorf("it waits for a log: %t at first, and %t once the host has answered", before, late.Arriving(s.now))
	}
}

func TestAccountsOfEndedEntitiesAreClosedWhenSpaceRunsShort(t *testing.T) {
	s, peers := begun(t, 1)
	p, large := peers[0], strings.Repeat("x", 250<<10)
	n := 1
	for ; (n+1)*len(large) < ledger.MaxShare+len(large); n++ {
		s.want(p, blind(s.entity(n), large), ledger.Confirmed)
	}
	s.want(p, blind(s.entity(n), large), ledger.Full)
	s.bodies[s.entity(1)] = Body{}
	s.run(2 * sweepInterval)
	s.want(p, blind(s.entity(n), large), ledger.Confirmed)
	s.everywhere(s.entity(2), large)
}

// FuzzMessage has the leader and a follower take any bytes from another member of the committee.
func FuzzMessage(f *testing.F) {
	s := newSim(f, 1, 0)
	kinds := map[string]bool{}
	s.tap = func(_, _ *testPeer, msg []byte) bool {
		if kind := fmt.Sprint(msg[0], len(msg)/16); !kinds[kind] {
			kinds[kind] = true
			f.Add(msg)
		}
		return true
	}
	for player := range 3 {
		s.join(player+1, 0)
	}
	s.run(time.Second)
	s.want(s.peers[1], blind(s.entity(0), "a"), ledger.Confirmed)
	s.peers[2].crashed = true
	s.run(6 * time.Second)

	f.Fuzz(func(t *testing.T, msg []byte) {
		s, peers := begun(t, 3)
		s.tap = func(from, _ *testPeer, _ []byte) bool { return from != peers[2] }
		for _, p := range peers[:2] {
			_ = p.Message(s.now, peers[2].id, msg)
			_ = p.Bulletin(s.now, peers[2].id, msg)
		}
		s.run(time.Second)
	})
}
