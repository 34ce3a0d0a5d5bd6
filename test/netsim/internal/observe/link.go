package observe

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/mesh"
)

// linkEnd is one end of an open link. The two ends find each other by their binding.
type linkEnd struct {
	subject *Subject
	binding string
	other   *linkEnd
	closed  bool

	// dark is true while nothing sent from this end since darkSince has arrived.
	dark      bool
	darkSince time.Duration
	// broken is true, on the end that stands for the link, if a fault stops it.
	broken bool
}

type links struct {
	halfOpen map[string]*linkEnd
	// open has one end of each link that is open at both. Closed ones stay until the next sweep.
	open []*linkEnd
}

func (o *Observer) linkOpened(n *note) {
	s := n.subject
	e := &linkEnd{subject: s, binding: n.binding}
	s.ends[n.link] = e
	other, ok := o.links.halfOpen[e.binding]
	if !ok {
		o.links.halfOpen[e.binding] = e
		return
	}
	delete(o.links.halfOpen, e.binding)
	e.other, other.other = other, e
	o.links.open = append(o.links.open, e)
	o.report.Mesh.LinksOpened++
	if o.measuring(n.at) {
		o.report.Mesh.MaxDegree = max(o.report.Mesh.MaxDegree, s.Degree(), other.subject.Degree())
	}
}

func (o *Observer) linkClosed(s *Subject, link mesh.LinkID) {
	if e, ok := s.ends[link]; ok {
		e.closed = true
		delete(s.ends, link)
		delete(o.links.halfOpen, e.binding)
	}
}

func (e *linkEnd) sent(at time.Duration) {
	if e != nil && !e.dark {
		e.dark, e.darkSince = true, at
	}
}

func (e *linkEnd) received() {
	if e != nil && e.other != nil {
		e.other.dark = false
	}
}

func (e *linkEnd) exists() bool { return e != nil && e.other != nil && !e.closed && !e.other.closed }

// sweepLinks forgets closed links, and works out which of the rest are broken:
// cut, stopped at one end, or losing all that is sent. One that was cut or
// stopped counts as broken until a packet has crossed it each way again.
func (o *Observer) sweepLinks(now time.Duration) {
	o.links.open = slices.DeleteFunc(o.links.open, func(e *linkEnd) bool { return !e.exists() })
	for _, e := range o.links.open {
		a, b := e.subject, e.other.subject
		if !a.running() || !b.running() || !o.Network.Carries(a.number, b.number) || !o.Network.Carries(b.number, a.number) {
			e.dark, e.other.dark = true, true
			e.darkSince, e.other.darkSince = -time.Hour, -time.Hour
		}
		e.broken = false
		if e.dark || e.other.dark {
			overdue := now - o.Network.Latency(a.number, b.number) - o.Network.Jitter(a.number, b.number) - Interval
			e.broken = e.dark && e.darkSince < overdue || e.other.dark && e.other.darkSince < overdue
		}
		if e.broken {
			o.reach.lastFault = now
		}
	}
}

// Degree is how many peers the subject has a link open to. Two that offered at
// once may have two links for a moment, and are still one pair of neighbours.
func (s *Subject) Degree() int {
	neighbours := make([]int, 0, 32)
	for _, e := range s.ends {
		if e.other != nil {
			neighbours = append(neighbours, e.other.subject.number)
		}
	}
	slices.Sort(neighbours)
	return len(slices.Compact(neighbours))
}
