package observe

import (
	"time"

	"github.com/dunlin/dunlin/test/netsim/internal/report"
)

// seats has, by a peer's number, when the whole room last knew it as a member. Its seat is kept for dropAfter from then.
type seats map[int]time.Duration

func (o *Observer) sampleSeats(now time.Duration) {
	if o.Scenario.World.Seats == 0 || o.reach.troubled || now-o.reach.changedAt < newsTime {
		return
	}
	for _, s := range o.members {
		if now-s.readyAt > newsTime {
			o.seats[s.number] = now
		}
	}
}

// checkSeats fails the run if a game is shown more members than its room may have. One that is on its way in sees itself too.
func (s *Subject) checkSeats() {
	if limit := s.o.Scenario.World.Seats; limit > 0 && len(s.peer.Members()) > limit && s.seats(s) {
		s.o.Fail("room", s.number, "sees %d members in a room for %d", len(s.peer.Members()), limit)
	}
}

// TurnedAway notes that a full room has closed on a process, and reports whether it was right to.
// It is not if there is room for all, or if the player's seat should have been kept.
func (o *Observer) TurnedAway(s *Subject) bool {
	o.Enter(report.RoomFull)
	s.banned = true
	seatedAt, seated := o.seats[s.number]
	kept := seated && o.Now()-seatedAt < dropAfter && len(o.rooms.byID) == 1
	return o.Scenario.TotalPeers() > o.Scenario.Seats() && !kept
}
