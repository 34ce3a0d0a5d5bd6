package node_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/ownership"
)

func TestAnOversizedPresenceIsIgnored(t *testing.T) {
	s := newStage(t, 2)
	s.troll.Leases.SetScopes(s.now, "", []string{strings.Repeat("x", ownership.MaxPresence)})
	if s.run(time.Second); len(s.host.Leases.Here(s.troll.ID()).Subscribed) > 0 {
		t.Error("the host took it in")
	}
}

func TestARoomOpensOnlySoManyScopes(t *testing.T) {
	s := newRoom(t, 1)
	host := s.members[0]
	var ops []lww.Op
	for i := range 16383 {
		ops = append(ops, host.spawning(lww.Request, component(ownership.InScope, fmt.Sprintf("\x65%05d", i)), component(ownership.IsScope, "\xf5")))
	}
	host.commit(ops...)
	for _, path := range []string{"last", "one too many"} {
		host.Leases.SetScopes(s.now, path, nil)
		if s.run(10 * step); host.Leases.Scope(path) != nil != (path == "last") {
			t.Errorf("scope %q is %v", path, host.Leases.Scope(path))
		}
	}
}

func TestAMemberCannotLeaveTheHostAnEntityThatRuinsItsLog(t *testing.T) {
	for _, policy := range []lww.Policy{lww.Pinned, lww.Proximity} {
		s := newStage(t, 3)
		state := func(from int) (state []lww.Component) {
			for i := range lww.MaxComponents {
				state = append(state, component(fmt.Sprint(from+i), "\x01"))
			}
			return state
		}
		// The one is as large as can change hands, and the other twice that.
		op := s.troll.spawning(policy, state(0)...)
		op.Traits.DestroyOnLeave = false
		s.troll.commit(op, lww.Op{Kind: lww.Set, ID: op.ID, Components: state(1000)})
		s.run(time.Second)
		if err := s.host.Mesh.Room().Kick(s.now, s.troll.ID(), false); err != nil {
			t.Fatal(err)
		}
		s.run(5 * time.Second)
		for _, m := range s.members {
			if offences := m.TakeOffences(); len(offences) > 0 {
				t.Errorf("policy %d: %v", policy, offences)
			}
		}
		if held := s.host.lease(op.ID).Holder == s.host.ID(); held != (policy == lww.Proximity) {
			t.Errorf("policy %d: the host holds it: %v", policy, held)
		}
	}
}

func TestATombstoneIsKeptOnlyForThoseWhoCouldHaveMissedIt(t *testing.T) {
	r := newRoom(t, 1)
	host := r.members[0]
	crash := func() {
		visitor := r.start()
		r.until("it joins", visitor.Ready)
		visitor.tap = func(*member, []byte) bool { return false }
		r.run(time.Minute)
	}
	id := host.spawn(lww.Request)
	crash()
	host.commit(lww.Op{Kind: lww.Despawn, ID: id})
	if r.run(25 * time.Minute); host.Store.Record(id) == nil {
		t.Error("it was forgotten while one who missed its end could return")
	}
	crash()
	if r.run(10 * time.Minute); host.Store.Record(id) != nil {
		t.Error("it is kept for one who joined after its end")
	}
}
