package workload

import (
	"errors"

	"github.com/fxamacker/cbor/v2"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim/internal/observe"
)

var errContraband = errors.New("a score is never negative")

// validate is the game's Config.Validate.
func validate(component string, value peer.Raw) error {
	var points int
	if component == score.Name() && (cbor.Unmarshal(value, &points) != nil || points < 0) {
		return errContraband
	}
	return nil
}

// customs is the "validate" activity. With each transaction a peer also tries a value that the rule
// forbids, which must fail at once.
type customs struct{ *Game }

func (customs) dispute() *observe.Dispute { return nil }
func (customs) conclude()                 {}

func (c customs) join(p *Player) turn {
	return func(f frame) {
		if f.transacts && p.peer.Holds(p.avatar) && score.Set(p.peer, p.avatar, -1) == nil {
			c.observer.WrongValue("peer %d could write a score that Validate rejects", p.number)
		}
	}
}
