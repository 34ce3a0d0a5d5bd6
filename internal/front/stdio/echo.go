package stdio

import (
	"slices"

	"github.com/dunlin/dunlin/peer"
)

// echo reports what a request has done to the world, if the program wants that. The
// values are read back from the peer, which may have rounded them.
func (s *Session) echo(r request, result fields) {
	if !s.options.Echo {
		return
	}
	switch r.Op {
	case "batch":
		for i, op := range r.Ops {
			s.echo(op, result.Results[i].fields)
		}
	case "spawn", "room":
		s.echoWhole(result.Entity)
	case "put": // The program reads maps from the peer, and keeps no copy.
	case "set", "add":
		s.echoChange(*r.Entity, r.names())
	default:
		if r.Entity != nil {
			s.echoWhole(*r.Entity)
		}
	}
}

// echoOutOfSight keeps in the program's copy what its peer holds in scopes that it does not see, of which events say little.
func (s *Session) echoOutOfSight(e peer.Event) {
	if s.options.Echo && (e.Kind == peer.Acquired || e.Kind == peer.Lost || e.Kind == peer.Vanished) && !s.peer.Sees(e.Entity) {
		s.echoWhole(e.Entity)
	}
}

// doomed returns the descendants of what a request would despawn, which go with no event of their own.
func (s *Session) doomed(r request) (descendants []peer.Entity) {
	if !s.options.Echo {
		return nil
	}
	for _, op := range append([]request{r}, r.Ops...) {
		if op.Op == "despawn" && op.Entity != nil {
			descendants = slices.AppendSeq(descendants, s.peer.Children(*op.Entity))
		}
	}
	for i := 0; i < len(descendants); i++ {
		descendants = slices.AppendSeq(descendants, s.peer.Children(descendants[i]))
	}
	return descendants
}

// echoWhole says that an entity is as the event shows it, or is gone from the program's copy.
func (s *Session) echoWhole(e peer.Entity) {
	out := event{Event: "despawned", Entity: e}
	if s.peer.Sees(e) || s.peer.Holds(e) {
		out = s.whole("spawned", e)
	}
	out.Own = true
	s.handler.note(e)
	s.emit(out)
}

func (s *Session) echoChange(e peer.Entity, names []string) {
	s.handler.note(e)
	s.reportChange(peer.Event{Entity: e, Components: names}, true)
}
