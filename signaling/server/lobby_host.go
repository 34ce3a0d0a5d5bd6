package server

import (
	"net/http"
	"slices"
	"time"

	"github.com/dunlin/dunlin/signaling/internal/roster"
	"github.com/dunlin/dunlin/signaling/lobby"
)

// voteLife is how long a vote counts. A player repeats it until it has its way.
const voteLife = 15 * time.Second

// vote is one player's word for who hosts its game, which the server cannot see.
type vote struct {
	Code  string      `cbor:"1,keyasint"`
	Voter roster.Seat `cbor:"2,keyasint"`
	Host  string      `cbor:"3,keyasint"`

	cast time.Time // by this node's clock
}

// nameHost takes a player's vote, and answers with who owns the lobby. The owner
// itself is given its status, and so its key.
func (s *Server) nameHost(w http.ResponseWriter, r request) error {
	body, err := readBody[struct {
		Ticket string `json:"ticket"`
		Host   string `json:"host"`
	}](w, r)
	if err != nil {
		return err
	}
	if body.Host == "" || len(body.Host) > maxSubject {
		return badRequest("host must be a player's name, of 1 to %d bytes", maxSubject)
	}
	code := normalCode(r.PathValue("code"))
	t, err := s.readTicket(code, body.Ticket)
	if err != nil {
		return err
	}
	l := s.elect(code, t.Player, body.Host)
	if l == nil {
		return lobby.ErrNotFound
	}
	outcome := lobby.Ownership{Owner: l.Owner}
	if l.Owner == t.Player {
		outcome.Status = new(s.status(l))
	}
	reply(w, http.StatusOK, outcome)
	return nil
}

// elect counts a vote, and returns the lobby as it then is, or nil if there is none.
func (s *Server) elect(code, voter, host string) *lobbyState {
	s.lobbies.editing.Lock()
	defer s.lobbies.editing.Unlock()
	l := s.lobbies.get(code)
	if l == nil || l.FollowsHost && l.Owner == host {
		return l
	}
	seating := s.hub.seating(l.room())
	present := func(player string) bool { return slices.Contains(seating.Present, roster.PlayerSeat(player)) }
	consent := voter == l.Owner && host == l.Owner
	if !consent && (!present(voter) || !present(host) || l.welcomes(host) != nil) {
		return l
	}
	v := vote{Code: code, Voter: roster.PlayerSeat(voter), Host: host}
	s.lobbies.vote(v)
	s.hub.share(note{Vote: &v})

	// An owner's first vote is its consent. Until then nobody can take the lobby,
	// which may belong to a backend that never sits in it.
	if voter == l.Owner || l.FollowsHost && s.carried(l, host, seating) {
		l = l.ownedBy(host, time.Now())
		s.publish(l)
	}
	return l
}

// carried reports whether most of a lobby's players have named host. Those whose
// sockets are down count against it, or one player could take the lobby in an
// outage. An absent owner does not: its going is why the host has changed.
func (s *Server) carried(l *lobbyState, host string, seating roster.Seating) bool {
	away := slices.DeleteFunc(seating.Away, func(seat roster.Seat) bool { return seat == roster.PlayerSeat(l.Owner) })
	return s.settling(l.room()) == 0 && 2*s.lobbies.backers(l.Code, host, seating.Present) > len(seating.Present)+len(away)
}
