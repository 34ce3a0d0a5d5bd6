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
