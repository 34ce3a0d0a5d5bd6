package stdio

import "github.com/dunlin/dunlin/peer"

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

// echoWhole says that an entity is as the event shows it, or is gone.
func (s *Session) echoWhole(e peer.Entity) {
	out := event{Event: "despawned", Entity: e}
	if _, exists := s.peer.Info(e); exists {
		out = whole(s.peer, "spawned", e)
	}
	s.emitOwn(out)
}

func (s *Session) echoChange(e peer.Entity, names []string) {
	s.emitOwn(changes(s.peer, peer.Event{Entity: e, Components: names}))
}

func (s *Session) emitOwn(e event) {
	if s.handler != nil {
		s.handler.wrote = append(s.handler.wrote, e.Entity)
	}
	e.Own = true
	s.emit(e)
}
