package node_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/gossip"
	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/lww"
)

func (s stage) honest() []*member { return s.members[:len(s.members)-1] }

// world describes the live entities that outlast their makers.
func (m *member) world() (lines []string) {
	for r := range m.Store.Records() {
		if l := r.Live(); l != nil && l.Keeper() == 0 {
			lines = append(lines, fmt.Sprint(r.ID, l.Holder, l.Epoch, m.Streams.State(nil, r)))
		}
	}
	slices.Sort(lines)
	return lines
}

func (s stage) agreed() bool {
	return !slices.ContainsFunc(s.honest(), func(m *member) bool { return !slices.Equal(m.world(), s.host.world()) })
}

// agreeBy checks that the honest members have one world by a time, and still have a while after.
func (s stage) agreeBy(deadline time.Duration) {
	s.t.Helper()
	for !s.agreed() && s.now < deadline {
		s.run(100 * time.Millisecond)
	}
	for range 2 {
		for _, m := range s.honest() {
			if diff := cmp.Diff(s.host.world(), m.world()); diff != "" {
				s.t.Fatalf("worlds differ (-host +node %s):\n%s", m.socket, diff)
			}
		}
		s.run(2 * time.Second)
	}
}

// banned runs until the troll has been thrown out, and checks what every other member was told.
func (s stage) banned(why gossip.Offence) {
	s.t.Helper()
	s.until("a ban", func() bool { return errors.Is(s.troll.Err(), charter.ErrKicked) })
	for _, m := range s.honest() {
		if diff := cmp.Diff([]node.Offence{{Member: s.troll.ID(), How: why}}, m.TakeOffences()); diff != "" {
			s.t.Errorf("node %s was told (-want +got):\n%s", m.socket, diff)
		}
	}
}

// next returns the troll's next transaction, which it has not applied itself.
func (s stage) next(ops ...lww.Op) []byte {
	return s.troll.transaction(s.troll.ID(), s.troll.Gossip.Position(s.troll.ID())+1, lww.Tx{Ops: ops})
}

func set(id lww.ID, state ...lww.Component) lww.Op {
	return lww.Op{Kind: lww.Set, ID: id, Components: state}
}

func TestAnEquivocatorIsBannedAndTheRoomAgreesAgain(t *testing.T) {
	for name, versions := range map[string]func(s stage) (a, b lww.Op){
		"two values": func(s stage) (a, b lww.Op) {
			return set(s.door, component("state", "open")), set(s.door, component("state", "shut"))
		},
		"two entities": func(s stage) (a, b lww.Op) {
			return s.troll.spawning(lww.Pinned), s.troll.spawning(lww.Request)
		},
		"two holders": func(s stage) (a, b lww.Op) {
			return lww.Op{Kind: lww.Grant, ID: s.puppet, To: s.members[1].ID()}, lww.Op{Kind: lww.Grant, ID: s.puppet, To: s.members[3].ID()}
		},
		"alive and dead": func(s stage) (a, b lww.Op) {
			return set(s.door, component("state", "open")), lww.Op{Kind: lww.Despawn, ID: s.door}
		},
		"dead and alive": func(s stage) (a, b lww.Op) {
			return lww.Op{Kind: lww.Despawn, ID: s.puppet}, set(s.puppet, component("state", "well"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t, 5)
			s.run(2 * time.Second)
			a, b := versions(s)
			for i, m := range s.honest() {
				s.troll.tell(m, s.next([]lww.Op{a, b}[i/2]))
			}
			start := s.now
			s.until("the two versions to be applied", func() bool { return !s.agreed() })
			s.banned(gossip.Equivocated)
			s.agreeBy(start + 10*time.Second)
		})
	}
}

func TestAForgedSecondVersionFramesNobody(t *testing.T) {
	s := newStage(t, 3)
	victim := s.members[1]
	victim.commit()
	s.run(5 * step)
	for _, seq := range []uint64{victim.Position(victim.ID()), victim.Position(victim.ID()) + 1} {
		s.troll.tell(s.host, s.troll.transaction(victim.ID(), seq, lww.Tx{Ops: []lww.Op{{Kind: lww.Despawn, ID: s.door}}}))
	}
	s.run(time.Second)
	if told := s.host.TakeOffences(); len(told) > 0 || victim.Err() != nil || s.host.lease(s.door) == nil {
		t.Errorf("the host was told of %v, the victim has stopped with %v, and the door is %v", told, victim.Err(), s.host.lease(s.door))
	}
	if got := s.host.Mesh.Stats().Malformed; got != 2 {
		t.Errorf("%d messages were counted as malformed, want 2", got)
	}
}

func TestTheAuthorOfAMalformedTransactionIsBanned(t *testing.T) {
	s := newStage(t, 3)
	s.troll.commit(lww.Op{Kind: lww.Seize + 1})
	s.banned(gossip.Garbled)
}

func TestAWriteFromTheFutureWaitsForItsTick(t *testing.T) {
	s := newStage(t, 3)
	write := component("state", "mine")
	write.Tick = s.host.Tick(s.now) + 3*60
	s.troll.commit(set(s.door, write))
	if took := s.until("the write", func() bool { return s.host.value(s.door, "state") != "" }); took < 2*time.Second-2*step {
		t.Errorf("it was applied after %v, which is over a second early", took)
	}
}

func TestValidationGivesOneWorldWhateverTheOrderOfArrival(t *testing.T) {
	noGold := func(c *node.Config) {
		c.Validate = func(_ string, value []byte) error {
			if string(value) == "gold" {
				return errors.New("no")
			}
			return nil
		}
	}
	var first []string
	for _, order := range [][]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		s := newStage(t, 3, noGold)
		write := func(author *member, ahead uint64, later clock.Tick, ops ...lww.Op) []byte {
			for _, op := range ops {
				op.Components[0].Tick = s.host.Tick(s.now) + later
			}
			return author.transaction(author.ID(), author.Position(author.ID())+ahead, lww.Tx{Ops: ops})
		}
		chest := s.troll.spawning(lww.Pinned, component("metal", "tin"))
		messages := [][]byte{
			write(s.members[1], 1, 0, set(s.door, component("metal", "iron"))),
			write(s.troll, 1, 30, set(s.door, component("metal", "gold")), chest),
			write(s.troll, 2, 0, set(s.door, component("state", "open"))),
		}
		for _, i := range order {
			s.troll.tell(s.host, messages[i])
			s.run(2 * step)
		}
		got := []string{s.host.value(s.door, "metal"), s.host.value(s.door, "state"), s.host.value(chest.ID, "metal")}
		if first == nil {
			first = s.host.world()
		}
		if !slices.Equal(got, []string{"iron", "open", ""}) || !slices.Equal(first, s.host.world()) {
			t.Errorf("in order %v the host has %q, in %q", order, got, s.host.world())
		}
		if told := s.host.TakeOffences(); !slices.Equal(told, []node.Offence{{Member: s.troll.ID(), How: gossip.Cheated}}) {
			t.Errorf("in order %v the host was told of %v", order, told)
		}
	}
}
