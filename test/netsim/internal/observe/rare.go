package observe

import (
	"errors"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim/internal/report"
)

var rareEvents = map[peer.EventKind]report.Path{
	peer.Voided: report.WriteVoided, peer.Undone: report.GroupUndone, peer.Missed: report.MessagesMissed,
	peer.RolledBack: report.RolledBack,
}

// Enter counts a rare path.
func (o *Observer) Enter(path report.Path) { o.report.RarePaths[path]++ }

// countRareEvents counts the rare paths that show in a frame's events.
func (s *Subject) countRareEvents(events []peer.Event) {
	for i := range events {
		e := &events[i]
		switch path, rare := rareEvents[e.Kind]; {
		case rare:
			s.o.Enter(path)
		case !s.ready:
		case e.Kind == peer.HostChanged && e.Domain == s.peer.Domain():
			s.o.Enter(report.HostTookOver)
		case e.Kind == peer.Acquired && e.Epoch%grantsInATerm == 0 && e.Epoch > 0:
			s.o.Enter(report.LeaseSeized)
		case e.Kind == peer.StateChanged && s.peer.State() == peer.Isolated:
			s.o.Enter(report.PeerIsolated)
		}
	}
}

// countRareEnd counts the rare ways for a process to end.
func (s *Subject) countRareEnd() {
	if s.peer != nil && errors.Is(s.peer.Err(), peer.ErrUndelivered) {
		s.o.Enter(report.LeaveUndelivered)
	}
}
