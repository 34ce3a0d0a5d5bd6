package ownership

import (
	"testing"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/lww"
)

func TestTheGroundsForAnAppeal(t *testing.T) {
	const appellant, another = 7, 8
	gold := func(n byte) lww.Component { return lww.Component{Name: "gold", Value: []byte{n}} }
	base := fingerprint([]lww.Component{gold(10)})
	for name, c := range map[string]struct {
		policy            lww.Policy
		seizedFrom        lww.Author
		wasLocked, tied   bool
		now               byte
		lockedNow, theirs bool
		want              grounds
	}{
		"held, and unchanged":            {policy: lww.Request, seizedFrom: appellant, now: 10, want: unchanged},
		"held, and changed":              {policy: lww.Request, seizedFrom: appellant, now: 9},
		"held, and now in use":           {policy: lww.Request, seizedFrom: appellant, now: 10, lockedNow: true},
		"held by another":                {policy: lww.Request, seizedFrom: another, now: 10},
		"never held":                     {policy: lww.Request, now: 10, theirs: true},
		"never held, in a tie":           {policy: lww.Request, now: 10, theirs: true, tied: true, want: unchanged},
		"changed on both sides of a tie": {policy: lww.Request, now: 9, theirs: true, tied: true},
		"locked":                         {policy: lww.Request, seizedFrom: appellant, wasLocked: true, now: 9},
		"locked, in a tie":               {policy: lww.Request, seizedFrom: appellant, wasLocked: true, tied: true, now: 9, want: lockedInTie},
		"its own, from an earlier run":   {policy: lww.Pinned, seizedFrom: appellant + 1, now: 9, want: ownPinned},
		"its own, in trust":              {policy: lww.Pinned, seizedFrom: appellant, now: 9, want: ownPinned},
		"another's pinned, in a tie":     {policy: lww.Pinned, now: 10, theirs: true, tied: true},
	} {
		var state []lww.Component
		if c.lockedNow {
			state = append(state, mark(Locked, 0))
		}
		if c.seizedFrom != 0 {
			state = append(state, encode(markName, seizureMark{Holder: c.seizedFrom, State: base, Locked: c.wasLocked}, 0))
		}
		lease := leaseWith(lww.Traits{Policy: c.policy}, append(state, gold(c.now))...)
		lease.Epoch.Term = lww.Term{Number: 2, Host: 1}
		p := plea{Entity: lww.ID{Maker: appellant}, History: history{{}}}
		if c.theirs {
			p.Base = base
		}
		if got := hear(p, &charter.Seat{ID: appellant, Player: appellant, Tied: c.tied}, lease, storedState(lease)); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
