package workload

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim/internal/observe"
	"github.com/dunlin/dunlin/test/netsim/internal/report"
)

// runKey is where a member's metadata says which run it is.
const runKey = "run"

var (
	chat  = peer.NewChannel[remark]("chat")
	greet = peer.NewMethod[remark, greeting]("greet")
)

var errCheater = errors.New("a cheater may have altered its own words")

// remark is a message or a call.
type remark struct {
	// ID is its place in the conversation's record.
	ID    int
	Cites []citation
}

// greeting is the reply to a call. It cites the handler's own write.
type greeting struct{ Cites citation }

// talker is one process's part in the conversation.
type talker struct {
	*Player
	talk *conversation
	run  int
	// introduced is set once it has told the room its run.
	introduced bool
	// undone is set once it is told that a split has taken back pages of its diary.
	undone bool
	// diaries counts those that it has spawned. It starts another, from page 0, if it finds that it holds none.
	diaries int
	// buried has the token that each page despawned, if any.
	buried map[int]peer.Entity
	random *rand.Rand
	owed   float64

	// lastHeard has the ID of the last remark on the channel from each run.
	lastHeard map[int]int
	// excused counts the messages that it was told it had missed.
	excused int
	// broadcast is what it said to all in its last frame, which a failed commit withdraws.
	broadcast *utterance
	pending   []*utterance
	// lastHandled has when the latest call on each entity to have succeeded was handled.
	lastHandled map[peer.Entity]*utterance
}

func (t *talker) turn(f frame) {
	if !t.introduced {
		t.introduced = t.ok("describe itself", t.peer.Describe(t.Config(t.number).Name, map[string]string{runKey: strconv.Itoa(t.run)}))
	}
	t.notice(f.events)
	for from, r := range chat.Receive(t.peer) {
		if !t.observer.IsCheater(from) {
			t.hear(r)
		}
	}
	greet.Handle(t.peer, t.answer)
	t.pending = slices.DeleteFunc(t.pending, t.ended)
	t.owed += t.world.Messages * float64(f.ticks) / float64(t.world.TickRate)
	if t.owed >= 1 && !t.stopped {
		t.owed = min(t.owed-1, 1)
		t.speak()
	}
}

func (t *talker) notice(events []peer.Event) {
	for i := range events {
		switch e := &events[i]; {
		case e.Kind == peer.Rebound:
			clear(t.lastHandled)
		case e.Kind == peer.Undone && slices.Contains(e.Components, pages.Name()):
			t.undone = true
		case e.Kind != peer.Missed:
		case e.Domain == t.peer.Domain() && t.broadcast != nil:
			t.broadcast.audience = nil
		default:
			var count int
			_, _ = fmt.Sscan(e.Reason, &count) // A reason with no count excuses nothing.
			t.excused += count
		}
	}
	t.broadcast = nil
}

// speak writes, and then sends, broadcasts or calls, citing that write and another peer's.
func (t *talker) speak() {
	own, err := t.turnPage(t.random.IntN(3) == 0)
	if !t.ok("write a diary", err) {
		return
	}
	r, u := remark{ID: len(t.talk.said), Cites: []citation{own}}, &utterance{id: len(t.talk.said), from: t, world: t.subject.World()}
	others := t.others()
	if len(others) == 0 {
		return
	}
	r.Cites = append(r.Cites, others[t.random.IntN(len(others))].citation)
	switch to := others[t.random.IntN(len(others))]; t.random.IntN(3) {
	case 0:
		if !t.ok("broadcast", chat.Broadcast(t.peer, r)) {
			return
		}
		for _, other := range others {
			if !slices.Contains(u.audience, other.talker) {
				u.audience = append(u.audience, other.talker)
			}
		}
		t.broadcast = u
	case 1:
		u.call, u.to = chat.Send(t.peer, to.domain, r), to.talker
	default:
		u.entity = t.callee(to.Diary)
		u.reply = greet.Send(t.peer, u.entity, r)
		u.call = u.reply.Call
	}
	if u.call != nil {
		t.pending = append(t.pending, u)
	}
	t.talk.said = append(t.talk.said, u)
	t.observer.MessageSent()
}

// other is a member as a talker sees it.
type other struct {
	citation
	domain peer.Domain
	talker *talker
}

func (t *talker) others() (others []other) {
	for e, last := range pages.All(t.peer) {
		info, _ := t.peer.Info(e)
		if holder := t.member(info.Holder); holder != nil && holder != t && last.Run != t.run {
			others = append(others, other{citation{Diary: e, Run: last.Run, Number: last.Number}, info.Holder, holder})
		}
	}
	return others
}

// member returns the process that this one sees as the member in a domain, or nil.
func (t *talker) member(d peer.Domain) *talker {
	m, _ := t.peer.Member(d)
	if run, err := strconv.Atoi(m.Meta[runKey]); err == nil {
		return t.talk.talkers[run]
	}
	return nil
}

// excuses reports whether a documented loss covers what a citation names. Its author was thrown
// out, or the write is void: a split had the diary seized, restated or undone, or it was to a copy of the world that has lost.
func (t *talker) excuses(c citation, in observe.World) bool {
	author := t.talk.talkers[c.Run]
	info, _ := t.peer.Info(c.Diary)
	return author.subject.Outcast() || author.subject.Cheats() || author.undone || info.Epoch > 0 && t.observer.EverSplit() || in.LostTo(t.subject.World())
}

// callee picks an entity to call: mostly one of a few whose leases move, so that calls have to follow them.
func (t *talker) callee(pinned peer.Entity) peer.Entity {
	const few = 2
	choices := slices.Concat([]peer.Entity{pinned}, t.chores.items, t.chores.shared)
	for e, tag := range tags.All(t.peer) {
		if int(tag) < min(few, t.world.NPCs) {
			choices = append(choices, e)
		}
	}
	return choices[t.random.IntN(len(choices))]
}

// check fails the run if a remark has come twice, or ahead of what it cites.
func (t *talker) check(r remark) *utterance {
	u := t.talk.said[r.ID]
	if slices.Contains(u.heardBy, t) || u.call != nil && len(u.heardBy) > 0 {
		t.observer.MessageOutOfOrder(t.number, "was given %v, which peer %d had been given already", u, u.heardBy[0].number)
	}
	u.heardBy = append(u.heardBy, t)
	for _, c := range r.Cites {
		if what := c.lacking(t.peer); what != "" && !t.excuses(c, u.world) {
			t.observer.MessageOutOfOrder(t.number, "was given %v before %s", u, what)
		}
	}
	return u
}

func (t *talker) hear(r remark) {
	u := t.check(r)
	if last := t.lastHeard[u.from.run]; last > u.id {
		t.observer.MessageOutOfOrder(t.number, "was given %v after %v", u, t.talk.said[last])
	}
	t.lastHeard[u.from.run] = u.id
}

func (t *talker) answer(m *peer.Message, r remark) (greeting, error) {
	if t.observer.IsCheater(m.From) {
		return greeting{}, errCheater
	}
	t.talk.handled++
	t.check(r).handledAs = t.talk.handled
	own, err := t.turnPage(false)
	return greeting{own}, err
}

// ended judges a call's outcome, if it has one.
func (t *talker) ended(u *utterance) bool {
	switch {
	case errors.Is(u.call.Err(), peer.ErrUnknownOutcome):
		t.observer.Enter(report.OutcomeUnknown)
	case !u.call.Done() || u.call.Err() != nil || u.to != nil && u.to.subject.Cheats():
	case len(u.heardBy) == 0:
		t.observer.MessagesLost(1, t.number, "was told that %v had succeeded, but no game was given it", u)
	case u.entity != 0:
		if c := u.reply.Value().Cites; c.lacking(t.peer) != "" && !t.excuses(c, u.world) {
			t.observer.MessageOutOfOrder(t.number, "had the reply to %v before %s", u, c.lacking(t.peer))
		}
		if last := t.lastHandled[u.entity]; last != nil && last.id < u.id != (last.handledAs < u.handledAs) {
			t.observer.MessageOutOfOrder(t.number, "%v and %v were handled in the wrong order", last, u)
		}
		t.lastHandled[u.entity] = u
	}
	return u.call.Done()
}
