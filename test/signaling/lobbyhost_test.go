package signaling

import (
	"errors"
	"slices"
	"testing"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/signaling/lobby"
	"github.com/dunlin/dunlin/signaling/lobbyhost"
	"github.com/dunlin/dunlin/signaling/server"
)

func TestALobbyFollowsItsGamesHostAndSharesItsBans(t *testing.T) {
	t.Parallel()
	lobbies := lobby.Client{URL: host(t, server.Config{}).url}
	founder, err := lobbies.Create(t.Context(), lobby.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	code := founder.Room.Code
	followers, tickets := map[*peer.Peer]*lobbyhost.Follower{}, map[*peer.Peer]lobby.Ticket{}
	players := &crowd{t: t, frame: func(p *peer.Peer) { followers[p].Update(p) }}
	for ticket := founder.Ticket; len(players.peers) < 4; {
		p := players.connect(ticket.URL, peer.Config{})
		followers[p], tickets[p] = lobbyhost.Follow(lobbies, ticket), ticket
		t.Cleanup(followers[p].Close)
		players.until("all have met", func(p *peer.Peer) bool { return len(p.Members()) == len(players.peers) && p.State() != peer.Connecting })
		ticket, err = lobbies.Join(t.Context(), code, "")
		if err != nil {
			t.Fatal(err)
		}
	}
	hostOwnsIt := func(p *peer.Peer) bool {
		_, here := p.Member(p.Host())
		return here && len(p.Members()) == len(players.peers) && (followers[p].Owner() != nil) == (p.Host() == p.Domain())
	}
	players.until("the founder hosts", hostOwnsIt)

	_ = players.peers[0].Close()
	players.peers = players.peers[1:]
	players.until("the next host owns the lobby", hostOwnsIt)
	if err := founder.Lock(t.Context(), true); !errors.Is(err, lobby.ErrNotOwner) {
		t.Errorf("the founder's key: %v", err)
	}
	heir := players.peers[slices.IndexFunc(players.peers, func(p *peer.Peer) bool { return p.Host() == p.Domain() })]
	others := slices.DeleteFunc(slices.Clone(players.peers), func(p *peer.Peer) bool { return p == heir })

	if err := errors.Join(
		heir.Kick(others[0].Domain(), true),
		followers[heir].Owner().Ban(t.Context(), tickets[others[1]].Player),
		heir.SetClosed(true),
	); err != nil {
		t.Fatal(err)
	}
	players.until("each ban is in both, and the lobby is locked", func(p *peer.Peer) bool {
		if p != heir {
			return p.Err() != nil
		}
		status, _ := followers[heir].Owner().Update(t.Context(), lobby.Change{})
		return len(status.Banned) == 2 && len(heir.Banned()) == 2 && status.Room.Locked
	})
}
