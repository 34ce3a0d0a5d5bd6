package ownership

import (
	"strings"
	"testing"
)

// The protocols are tested on whole nodes: in internal/core/node, in peer and in netsim.

func TestHowMuchOfAScopeAMemberSees(t *testing.T) {
	member := Presence{Scope: "world/cave", Subscribed: []string{"lobby/shop"}}
	for scope, want := range map[string]Detail{
		"": Detailed, "world": Detailed, "world/cave": Detailed, "lobby/shop": Detailed,
		"world/caves": Abstract, "world/cave/pit": Abstract, "lobby/shop/till": Abstract,
		"lobby": Unseen, "worlds": Unseen,
	} {
		if got := member.Sees(scope); got != want {
			t.Errorf("of %q it sees %d, want %d", scope, got, want)
		}
	}
	if atRoot := (&Presence{}).Sees("world"); atRoot != Unseen {
		t.Errorf("from the root it sees %d of a world", atRoot)
	}
}

func TestAScopesPathIsNamesJoinedBySlashes(t *testing.T) {
	for path, want := range map[string]bool{
		"": true, "a": true, "höhle/1": true, strings.Repeat("a", MaxScopePath): true,
		"/": false, "/a": false, "a/": false, "a//b": false, "a\n": false, "\xff": false, strings.Repeat("a", MaxScopePath+1): false,
	} {
		if ValidScope(path) != want {
			t.Errorf("%.20q: want %t", path, want)
		}
	}
}
