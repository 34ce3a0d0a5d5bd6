package scenario

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Role picks peers by what they are at the time of an event.
type Role string

// The roles.
const (
	All      Role = "all"
	Rest     Role = "rest"     // those that the event names nowhere else
	Host     Role = "host"     // of the largest side
	Giver    Role = "giver"    // of the next handoff, just after it has let go
	Receiver Role = "receiver" // of the next handoff, as the grant is on its way
)

var roles = []string{string(All), string(Rest), string(Host), string(Giver), string(Receiver)}

// Term is a role, or else the peers numbered First to Last.
type Term struct {
	Role        Role
	First, Last int
}

// Selection is some peers, as in "0-3,7,host".
type Selection []Term

// Select returns a selection of peers by number.
func Select(peers ...int) Selection {
	var s Selection
	for _, peer := range slices.Sorted(slices.Values(peers)) {
		if last := len(s) - 1; last >= 0 && s[last].Last+1 >= peer {
			s[last].Last = peer
		} else {
			s = append(s, Term{First: peer, Last: peer})
		}
	}
	return s
}

// Has reports whether the selection names a role.
func (s Selection) Has(role Role) bool {
	return slices.ContainsFunc(s, func(t Term) bool { return t.Role == role })
}

// Numbers returns, in order, the peers named by number or by "all", in a room of total.
func (s Selection) Numbers(total int) []int {
	var peers []int
	for _, t := range s {
		if t.Role == All {
			t = Term{Last: total - 1}
		}
		for peer := t.First; t.Role == "" && peer <= t.Last; peer++ {
			peers = append(peers, peer)
		}
	}
	slices.Sort(peers)
	return slices.Compact(peers)
}

// parse adds the terms in text.
func (s *Selection) parse(text string) error {
	for word := range strings.SplitSeq(strings.ToLower(text), ",") {
		word = strings.TrimSpace(word)
		if slices.Contains(roles, word) {
			*s = append(*s, Term{Role: Role(word)})
			continue
		}
		from, to, isRange := strings.Cut(strings.Replace(word, "..", "-", 1), "-")
		if !isRange {
			to = from
		}
		first, err1 := strconv.Atoi(strings.TrimSuffix(strings.TrimSpace(from), ".0"))
		last, err2 := strconv.Atoi(strings.TrimSuffix(strings.TrimSpace(to), ".0"))
		if errors.Join(err1, err2) != nil || first > last {
			return fmt.Errorf("%q is not a peer's number, a range such as 0-3, or a role%s", word, Suggest(word, roles))
		}
		*s = append(*s, Term{First: first, Last: last})
	}
	return nil
}

func (t Term) String() string {
	switch {
	case t.Role != "":
		return string(t.Role)
	case t.First == t.Last:
		return strconv.Itoa(t.First)
	}
	return fmt.Sprintf("%d-%d", t.First, t.Last)
}

func (s Selection) String() string {
	words := make([]string, len(s))
	for i, t := range s {
		words[i] = t.String()
	}
	return strings.Join(words, ",")
}
