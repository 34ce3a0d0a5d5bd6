package server

import (
	"cmp"
	"net/http"
	"time"

	"github.com/google/uuid"

	"github.com/dunlin/dunlin/signaling/internal/roster"
	"github.com/dunlin/dunlin/signaling/lobby"
)

// matchHold is how long a seat is kept for a player whom quick match has sent.
const matchHold = 15 * time.Second

// matchmaker is a room that nobody can enter. Its home decides every quick match
// in the cluster, so players who ask at once on different nodes are counted together.
var matchmaker = roster.Room{Name: "/match", Lobby: true}

// matchRequest asks the matchmaker for a seat.
type matchRequest struct {
	ID         uuid.UUID         `cbor:"1,keyasint"`
	Applicant  applicant         `cbor:"2,keyasint"`
	Metadata   map[string]string `cbor:"3,keyasint,omitempty"`
	MaxPlayers int               `cbor:"4,keyasint,omitempty"` // zero for any
	// Code is for the new lobby, should one be needed.
	Code string `cbor:"5,keyasint"`
}

func (s *Server) quickMatch(w http.ResponseWriter, r request) error {
	subject, err := s.authenticate(r, "")
	if err != nil {
		return err
	}
	wish, err := readBody[lobby.Wish](w, r)
	if err != nil {
		return err
	}
	if err := s.checkMaxPlayers(wish.MaxPlayers); err != nil {
		return err
	}
	request := matchRequest{
		Applicant:  s.applicant(subject, r),
		Metadata:   wish.Metadata,
		MaxPlayers: wish.MaxPlayers,
		Code:       s.lobbies.freeCode(),
	}
	if _, err := s.newMatch(request); err != nil {
		return err
	}
	var a answer
	outcome := untilHomed(r.Context(), nil, func() verdict {
		request.ID = uuid.New()
		a = s.hub.tryMatch(request)
		return a.Verdict
	})
	if outcome != seatGranted || a.Lobby == nil {
		return cmp.Or(outcome.refusal(), error(errCatchingUp))
	}
	if a.Lobby.Code == request.Code {
		s.addresses.owe(r.addr, dearRequest, time.Now())
		s.publish(a.Lobby) // so that the flush covers it, whichever node made it
		s.hub.flush()
	}
	reply(w, http.StatusOK, s.issueTicket(a.Lobby, request.Applicant.nameIn(a.Lobby.Code, s.sealer())))
	return nil
}

// newMatch returns the lobby that a request would found. It has no owner until
// its players name their host.
func (s *Server) newMatch(request matchRequest) (*lobbyState, error) {
	l := &lobbyState{
		Code:        request.Code,
		Created:     time.Now().UnixNano(),
		MaxPlayers:  cmp.Or(request.MaxPlayers, s.config.MaxRoomSize),
		FollowsHost: true,
	}
	return l.changed(lobby.Change{Metadata: request.Metadata}, roster.Seating{}, time.Now())
}

func (h *hub) tryMatch(request matchRequest) answer {
	var a answer
	h.update(func(int64) {
		if home := h.home(matchmaker); home == h.name {
			a = h.decideMatch(request)
		} else {
			a = h.ask(request.ID, note{Match: &request}, home)
		}
	})
	return a
}

// decideMatch is the matchmaker's work. Like decide, it needs the hub's lock.
func (h *hub) decideMatch(request matchRequest) answer {
	a := answer{Member: roster.Member{ID: request.ID}}
	if h.home(matchmaker) != h.name || !h.allStated() {
		return a
	}
	s, now := h.server, clock()
	l := h.fullest(request, now)
	if l == nil {
		var err error
		l, err = s.newMatch(request)
		if err != nil || s.lobbies.size() >= s.config.MaxLobbies || h.outOfRooms(l.room()) {
			a.Verdict = seatNoRoom
			return a
		}
		s.lobbies.merge(l)
		h.broadcast(note{Lobby: l})
	}
	seat := roster.PlayerSeat(request.Applicant.nameIn(l.Code, s.sealer()))
	hold := roster.Hold{Room: l.room(), Seat: seat, Since: now, Until: now + matchHold.Microseconds(), Arriving: true}
	h.roster.Keep(hold)
	h.broadcast(note{Holds: []roster.Hold{hold}})
	a.Verdict, a.Lobby = seatGranted, l
	return a
}

// fullest returns the best of the lobbies that would take an applicant, or nil.
// One in which it has a seat comes first, so asking twice takes no second seat.
func (h *hub) fullest(request matchRequest, now int64) *lobbyState {
	s := h.server
	var best *lobbyState
	most := -1
	for _, l := range s.lobbies.all() {
		if !l.suits(request) {
			continue
		}
		seating := h.roster.Seating(l.room(), now)
		taken := seating.Taken()
		if s.awaitsOwner(l) {
			taken++
		}
		better := s.isOpen(l, seating) && taken < l.MaxPlayers && (taken > most || taken == most && l.Code < best.Code)
		if !better && request.Applicant.Subject == "" && len(seating.Arriving) == 0 {
			continue // without the cost of naming the guest, who has no seat here
		}
		player := request.Applicant.nameIn(l.Code, s.sealer())
		seated := seating.Has(roster.PlayerSeat(player))
		if !better && !seated || l.welcomesNew(player, seating, h.membersLocked(l.room())) != nil {
			continue
		}
		if seated {
			return l
		}
		best, most = l, taken
	}
	return best
}

// suits reports whether a lobby is public, and is what a request asks for.
func (l *lobbyState) suits(request matchRequest) bool {
	return !l.Unlisted && !l.FriendsOnly && !l.Locked && l.Password == nil &&
		(request.MaxPlayers == 0 || request.MaxPlayers == l.MaxPlayers) && l.matches(lobby.Filter{Metadata: request.Metadata})
}
