package server

import (
	"crypto/rand"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/dunlin/dunlin/signaling/internal/roster"
	"github.com/dunlin/dunlin/signaling/lobby"
)

// grow adds a node, and waits until the cluster is whole.
func grow(t *testing.T, config Config, nodes []*site) []*site {
	t.Helper()
	c := Cluster{Addr: "127.0.0.1:0", ProbeInterval: 400 * time.Millisecond}
	if len(nodes) > 0 {
		c.Seeds = []string{nodes[0].hub.node.Addr().String()}
	}
	s := serve(t, config)
	if _, err := s.JoinCluster(t.Context(), c); err != nil {
		t.Fatal(err)
	}
	nodes = append(nodes, s)
	for _, node := range nodes {
		eventually(t, "the nodes have met", func() bool { return node.census().nodes == len(nodes) && node.Ready() == nil })
	}
	return nodes
}

func threeNodes(t *testing.T, config Config) ([]*site, Config) {
	t.Helper()
	config.Secret = rand.Text()
	return grow(t, config, grow(t, config, grow(t, config, nil))), config
}

// kill stops a node so that the others hear nothing, not even of its sockets.
func (s *site) kill() {
	s.hub.node.Halt()
	s.stop()
}

// roomHomedOn finds a room whose home is s.
func roomHomedOn(s *site, next int) roster.Room {
	s.hub.mu.RLock()
	defer s.hub.mu.RUnlock()
	for i := 0; ; i++ {
		if room := (roster.Room{Name: fmt.Sprint("room", i), Next: next}); s.hub.home(room) == s.hub.name {
			return room
		}
	}
}

func pathOf(room roster.Room) string { return fmt.Sprintf("/%s?next=%d", room.Name, room.Next) }

// enter adds a client on s, and checks that those before it hear of it and can
// exchange signals with it.
func enter(s *site, path string, others []*client) []*client {
	s.t.Helper()
	c := s.dial(path)
	for _, other := range others {
		other.expect(newPeer(c))
		other.signal(c, `"offer"`)
		c.expect(signalFrom(other, `"offer"`))
		c.signal(other, `"answer"`)
		other.expect(signalFrom(c, `"answer"`))
	}
	return append(others, c)
}

func TestARoomSpansThreeNodesAndOutlivesAnyOne(t *testing.T) {
	t.Parallel()
	nodes, _ := threeNodes(t, Config{})
	// One room for each home. So one loses its home, and two lose only a member.
	rooms := map[string][]*client{}
	for _, home := range nodes {
		path := pathOf(roomHomedOn(home, 0))
		for _, node := range nodes {
			rooms[path] = enter(node, path, rooms[path])
		}
	}
	orphaned := pathOf(roomHomedOn(nodes[0], 0))
	nodes[0].kill() // which is also the seed

	// This join waits out the failover.
	during := nodes[1].dial(orphaned)
	for _, survivor := range rooms[orphaned][1:] {
		got, want := []string{survivor.next(), survivor.next()}, []string{newPeer(during), peerLeft(rooms[orphaned][0])}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
	for path, clients := range rooms {
		survivors := clients[1:]
		if path == orphaned {
			survivors = append(survivors, during)
		} else {
			for _, c := range survivors {
				c.expect(peerLeft(clients[0]))
			}
		}
		enter(nodes[2], path, survivors)
	}
}

func TestANewNodeTakesOverRoomsWithoutASound(t *testing.T) {
	t.Parallel()
	config := Config{Secret: rand.Text(), MaxRoomSize: 3}
	nodes := grow(t, config, grow(t, config, nil))
	// Enough rooms that some are sure to move. Each has a waiter, and a sealed
	// group that has lost a member.
	const rooms = 40
	var waiters, remnants [rooms]*client
	for i := range rooms {
		path := fmt.Sprintf("/room%d?next=2", i)
		pair := enter(nodes[1], path, enter(nodes[0], path, nil))
		pair[1].close()
		pair[0].expect(peerLeft(pair[1]))
		remnants[i], waiters[i] = pair[0], nodes[i%2].dial(path)
	}
	nodes = grow(t, config, nodes)
	for i, waiter := range waiters {
		enter(nodes[2], fmt.Sprintf("/room%d?next=2", i), []*client{waiter})
	}
	nodes[0].stop()
	for _, remnant := range remnants {
		for frame := range remnant.frames {
			t.Errorf("a sealed group was sent %s", frame)
		}
	}
}

func TestSimultaneousJoinsAcrossNodes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ next, dials, admitted, pairs int }{{0, 30, 20, 190}, {3, 30, 30, 30}} {
		nodes, _ := threeNodes(t, Config{MaxRoomSize: 20})
		room := roster.Room{Name: "r", Next: c.next}
		clients := joinTogether(t, c.dials, pathOf(room), nodes...)
		if pairs := len(introductions(t, room, clients, nodes...)); len(clients) != c.admitted || pairs != c.pairs {
			t.Errorf("%d admitted in %d pairs, want %+v", len(clients), pairs, c)
		}
	}
}

func TestLobbiesCoverTheClusterAndOutliveTheirNode(t *testing.T) {
	t.Parallel()
	nodes, config := threeNodes(t, Config{TokenSecret: tokenSecret})
	owner := nodes[0].create("alice", lobby.Settings{Name: "Den", Password: "pw"})
	code := owner.Room.Code
	nodes[1].create("bob", lobby.Settings{Name: "Yard"})
	nodes = grow(t, config, nodes)
	for _, node := range nodes {
		eventually(t, "both are listed", func() bool { return node.names("eve", lobby.Filter{}) == "Den Yard" })
	}

	ticket := nodes[1].join("troll", code, "pw", nil)
	clients := enter(nodes[2], ticket.URL, enter(nodes[0], owner.URL, nil))
	if players := update(t, owner, lobby.Change{}).Room.Players; players != 2 {
		t.Errorf("%d players across two nodes, want 2", players)
	}
	update(t, owner, lobby.Change{Ban: []string{"troll"}})
	clients[1].closedWith(4403)
	for _, node := range nodes {
		eventually(t, "the ban has spread", func() bool { return node.lobbies.get(code).welcomes("troll") != nil })
	}

	nodes[0].kill()
	nodes[3].refuses(403, "banned", ticket.URL)
	nodes[3].refuses(401, "bad_ticket", "/v1/rooms/"+code+"/socket")
	nodes[3].join("eve", code, "", lobby.ErrWrongPassword)
	nodes[3].dial(owner.URL)
}

func TestAHomeWaitsForEachNodesMembersButNotForEver(t *testing.T) {
	s := serve(t, Config{})
	began := time.Now()
	const wait = 200 * time.Millisecond
	s.hub.others["mute"] = &neighbour{link: discard{}, awaited: began.Add(wait)}
	s.dial(pathOf(roomHomedOn(s, 0)))
	if took := time.Since(began); took < wait {
		t.Errorf("seated after %v, with a node's members unknown", took)
	}
}

func TestNodesKeepNothingOnceEveryoneHasLeft(t *testing.T) {
	t.Parallel()
	nodes, _ := threeNodes(t, Config{MaxRoomSize: 4})
	for _, c := range joinTogether(t, 12, "/r", nodes...) {
		c.close()
	}
	for _, node := range nodes {
		eventually(t, "all is forgotten", func() bool { return node.census() == census{nodes: 3} })
	}
}
