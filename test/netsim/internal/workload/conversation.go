package workload

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim/internal/observe"
)

// lastWords is how long after the workload stops a message may still be on its way. It outlasts a call's timeout.
const lastWords = 20 * time.Second

// conversation is the "messages" activity. It records all that the games say and
// are given, and holds that record to the promises in docs/messages.md.
type conversation struct {
	*Game
	// talkers has every process that there has been, by run.
	talkers []*talker
	said    []*utterance
	// handled counts the calls that handlers have run on.
	handled int
}

// utterance is the record of one message or call.
type utterance struct {
	id    int
	from  *talker
	world observe.World
	// audience has the members that a broadcast's sender could see.
	audience []*talker
	heardBy  []*talker

	// call is nil for a broadcast, and to is set for a message to one member. The rest is for a call on an entity.
	call      *peer.Call
	to        *talker
	entity    peer.Entity
	reply     peer.Reply[greeting]
	handledAs int
}

func (u *utterance) String() string {
	switch {
	case u.call == nil:
		return fmt.Sprintf("broadcast %d from peer %d", u.id, u.from.number)
	case u.entity == 0:
		return fmt.Sprintf("message %d from peer %d", u.id, u.from.number)
	}
	return fmt.Sprintf("call %d from peer %d on %v", u.id, u.from.number, u.entity)
}

func (c *conversation) join(p *Player) turn {
	run := len(c.talkers)
	t := &talker{
		Player: p, talk: c, run: run, random: rand.New(rand.NewPCG(c.scenario.Seed, 0x74616c6b<<32|uint64(run))),
		buried: map[int]peer.Entity{}, lastHeard: map[int]int{}, lastHandled: map[peer.Entity]*utterance{},
	}
	t.owed = t.random.Float64()
	c.talkers = append(c.talkers, t)
	return t.turn
}

func (t *talker) alive() bool { return !t.subject.Ended() }

// unheard returns the broadcasts that each live process is owed and has not had. A sender
// that has died may have taken its last ones with it, unless a survivor has them.
func (c *conversation) unheard() map[*talker][]*utterance {
	unheard := map[*talker][]*utterance{}
	for _, u := range c.said {
		if u.from.subject.Outcast() || u.from.subject.Cheats() || !u.from.alive() && !slices.ContainsFunc(u.heardBy, (*talker).alive) {
			continue
		}
		for _, t := range u.audience {
			if t.alive() && !slices.Contains(u.heardBy, t) {
				unheard[t] = append(unheard[t], u)
			}
		}
	}
	return unheard
}

func (c *conversation) dispute() *observe.Dispute {
	if c.observer.Now() > c.scenario.Duration+lastWords {
		return nil
	}
	unheard := c.unheard()
	for _, t := range c.talkers {
		if t.alive() && (len(t.pending) > 0 || len(unheard[t]) > t.excused) {
			return observe.Disputef(t.number, "is waiting for messages")
		}
	}
	return nil
}

func (c *conversation) conclude() {
	if c.witness != nil {
		c.auditDiaries(c.witness)
	}
	unheard := c.unheard()
	for _, t := range c.talkers {
		if t.alive() && len(t.pending) > 0 {
			c.observer.MessagesLost(len(t.pending), t.number, "%v has no outcome", t.pending[0])
		}
		if missing := unheard[t]; len(missing) > t.excused {
			c.observer.MessagesLost(len(missing)-t.excused, t.number, "lacks %d broadcasts, from %v on, and was told of %d", len(missing), missing[0], t.excused)
		}
	}
}
