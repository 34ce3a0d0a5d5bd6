package engine

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim/internal/scenario"
)

// handoffWindow is how long after a lease leaves its holder an event on the
// giver or the receiver may strike: before the grant is sent, or on its way.
const handoffWindow = 30 * time.Millisecond

// roles are the peers that an event's roles stand for.
type roles map[scenario.Role]int

// Apply makes an event happen. One that names the host waits until there is a
// live one, and one that names a giver or a receiver waits for a handoff.
func (r *Room) Apply(e *scenario.Event) {
	if !r.try(e, nil) {
		r.waiting = append(r.waiting, e)
	}
}

func (r *Room) retryWaiting(handoff roles) {
	if len(r.waiting) == 0 {
		return
	}
	waiting := r.waiting
	r.waiting = nil
	for _, e := range waiting {
		if !r.try(e, handoff) {
			r.waiting = append(r.waiting, e)
		}
	}
}

func (r *Room) try(e *scenario.Event, handoff roles) bool {
	names := func(role scenario.Role) bool {
		return slices.ContainsFunc(e.Selections(), func(s *scenario.Selection) bool { return s.Has(role) })
	}
	who := roles{}
	if names(scenario.Host) || e.PassHost != nil || e.Ban != nil {
		host := r.Host()
		if host == nil {
			return false
		}
		who[scenario.Host] = host.Number
	}
	if !names(scenario.Giver) && !names(scenario.Receiver) {
		r.strike(e, who)
		return true
	}
	if handoff == nil {
		return false
	}
	who[scenario.Giver], who[scenario.Receiver] = handoff[scenario.Giver], handoff[scenario.Receiver]
	calms := r.calms
	r.loop.After(time.Duration(r.random.Int64N(int64(handoffWindow))), func() {
		if r.calms == calms {
			r.strike(e, who)
		}
	})
	return true
}

func (r *Room) noticeHandoffs(giver *Player, events []peer.Event) {
	for i := 0; i < len(events) && len(r.waiting) > 0; i++ {
		if e := &events[i]; e.Kind == peer.Lost {
			if receiver := r.inDomain(e.Domain); receiver != nil {
				r.retryWaiting(roles{scenario.Giver: giver.Number, scenario.Receiver: receiver.Number})
			}
		}
	}
}

func (r *Room) inDomain(d peer.Domain) *Player {
	for _, p := range r.Players {
		if p.ready && p.Peer.Domain() == d {
			return p
		}
	}
	return nil
}

// Host returns the live peer that most of the largest side take for the host, or nil.
func (r *Room) Host() *Player {
	votes := map[peer.Domain]int{}
	var leader peer.Domain
	for _, p := range r.Players {
		if p.Playing() && r.model.Side(p.Number) == 0 {
			host := p.Peer.Host()
			if votes[host]++; votes[host] > votes[leader] {
				leader = host
			}
		}
	}
	if host := r.inDomain(leader); len(votes) > 0 && host != nil && r.model.Side(host.Number) == 0 {
		return host
	}
	return nil
}

// resolve returns a copy of the event that names peers by number alone. A role
// takes its peer out of the event's other lists.
func (r *Room) resolve(e *scenario.Event, who roles) *scenario.Event {
	plain := e.Clone()
	selections := plain.Selections()
	lists := make([][]int, len(selections))
	cast, named := map[int]bool{}, map[int]bool{}
	for i, s := range selections {
		for _, term := range *s {
			if number, ok := who[term.Role]; ok && !cast[number] {
				lists[i], cast[number], named[number] = append(lists[i], number), true, true
			}
		}
	}
	for i, s := range selections {
		for _, number := range s.Numbers(len(r.Players)) {
			if !cast[number] {
				lists[i], named[number] = append(lists[i], number), true
			}
		}
	}
	for i, s := range selections {
		for number := range r.Players {
			if s.Has(scenario.Rest) && !named[number] {
				lists[i], named[number] = append(lists[i], number), true
			}
		}
		*s = scenario.Select(lists[i]...)
	}
	return plain
}

func (r *Room) strike(event *scenario.Event, who roles) {
	e := r.resolve(event, who)
	r.Observer.Mark(e.String())
	r.touch(e)
	each := func(s scenario.Selection, f func(*Player)) {
		for _, number := range s.Numbers(0) {
			f(r.Players[number])
		}
	}
	each(e.Crash, (*Player).Crash)
	each(e.Leave, (*Player).Leave)
	each(e.Restart, func(p *Player) {
		if e.FromSave {
			p.save()
		}
		p.Restart(e.For)
	})
	each(e.Stall, func(p *Player) { p.Stall(e.For, e.MidFrame) })
	each(e.Suspend, func(p *Player) { p.Suspend(e.For, e.Freeze) })
	each(e.ClockJump, func(p *Player) { p.wall += e.By })
	each(e.Roam, (*Player).Roam)
	each(e.Cheat, func(p *Player) { p.Cheat(e.How) })
	each(e.PassHost, func(p *Player) { r.passHost(r.Players[who[scenario.Host]], p) })
	each(e.Ban, func(p *Player) { r.ban(r.Players[who[scenario.Host]], p) })
	for range e.Join {
		r.Add(r.cast(len(r.Players)), 0)
	}
	switch {
	case e.Heal:
		r.heal()
	case e.Signal != "":
		r.stage.SetSignal(e.Signal == scenario.Up)
	case e.Partition != nil:
		r.partition(e.Partition)
	case e.Cut != nil:
		r.Observer.Splitting()
		each(e.Cut, func(from *Player) {
			each(e.To, func(to *Player) { r.stage.Change(func() { r.model.Cut(from.Number, to.Number) }) })
		})
	case e.Network != nil:
		r.stage.Change(func() { r.model.Set(e.Network.Over(r.model.Conditions())) })
	case e.Access != nil:
		each(e.Access.Peers, func(p *Player) {
			r.stage.Change(func() { r.model.SetAccess(p.Number, e.Access.Over(r.model.Access(p.Number))) })
		})
	}
}

// touch tells the observer whom an event affects. A partition and a change of the whole network affect everyone.
func (r *Room) touch(e *scenario.Event) {
	for _, p := range r.Players {
		named := slices.ContainsFunc(e.Selections(), func(s *scenario.Selection) bool { return slices.Contains(s.Numbers(0), p.Number) })
		switch {
		case e.Partition != nil || e.Network != nil:
			r.Observer.Touch(p.Number)
		case named:
			r.Observer.Aim(p.Number)
		}
	}
	if e.PassHost != nil || e.Network != nil || e.Access != nil {
		r.Observer.HostMayMove()
	}
}

func (r *Room) passHost(host, to *Player) {
	if !host.ready || !to.ready || host.game.suspended || host == to {
		return
	}
	if err := host.Peer.PassHost(to.Peer.Domain()); err != nil {
		r.Observer.Mark("the host could not pass on: " + err.Error())
	}
}

func (r *Room) ban(host, p *Player) {
	if !host.ready || !p.ready || host.game.suspended || host == p {
		return
	}
	if err := host.Peer.Kick(p.Peer.Domain(), true); err != nil {
		r.Observer.Mark("the host could not ban: " + err.Error())
		return
	}
	p.cast.MayBeRefused = true
	r.Observer.Banned(p.Subject)
}

// partition puts the side with the most live peers first, which is where the model keeps the unlisted.
func (r *Room) partition(listed []scenario.Selection) {
	var sides [][]int
	for _, side := range listed {
		sides = append(sides, side.Numbers(0))
	}
	live := func(side []int) (n int) {
		for _, number := range side {
			if r.Players[number].wanted {
				n++
			}
		}
		return n
	}
	slices.SortStableFunc(sides, func(a, b []int) int { return live(b) - live(a) })
	r.Observer.Splitting()
	r.stage.Change(func() { r.model.Partition(sides) })
}
