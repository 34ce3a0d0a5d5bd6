package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dunlin/dunlin/peer"
)

var (
	// Day is the room's own state.
	Day = peer.NewComponent[int]("day")
	// Owner and Logs are on a player's bag.
	Owner = peer.NewComponent[string]("owner")
	Logs  = peer.NewComponent[int]("logs")
	// MarkedFor is on a tree, and names the bag that its logs go into.
	MarkedFor = peer.NewComponent[peer.Entity]("marked for")
)

// camper is one player's game.
type camper struct {
	*peer.Peer
	name  string
	asked *peer.Call
}

// bagOf finds a player's bag, whoever holds it. A returning player's is there from the
// first frame and becomes its own a moment later, so it must not spawn another meanwhile.
func (c *camper) bagOf(player peer.PlayerID) (peer.Entity, bool) {
	for bag := range c.Belongings(player) {
		return bag, true
	}
	return 0, false
}

// frame gives a new player a bag, and then fells the trees that are marked for it.
func (c *camper) frame() error {
	bag, ok := c.bagOf(c.Player())
	if !ok {
		_, err := c.Spawn(peer.Kind("bag"), peer.DestroyOnLeave(false), Owner.With(c.name), Logs.With(0))
		return err
	}
	for tree, mark := range MarkedFor.All(c.Peer) {
		switch {
		case mark != bag || !c.Holds(bag):
		case c.Holds(tree):
			return c.Atomically(func() error {
				logs, _ := Logs.Get(c.Peer, bag)
				return errors.Join(c.Despawn(tree), Logs.Set(c.Peer, bag, logs+1))
			})
		case !c.asked.Pending():
			c.asked = c.Request(tree)
		}
	}
	return nil
}

// dawn is the host's: it starts the next day, and marks a tree for every bag, whether or not its player is here.
func (c *camper) dawn() error {
	return c.Atomically(func() error {
		room, _ := c.Room()
		day, _ := Day.Get(c.Peer, room)
		err := Day.Set(c.Peer, room, day+1)
		for bag := range Logs.All(c.Peer) {
			_, errSpawn := c.Spawn(peer.Kind("tree"), peer.ByRequest, MarkedFor.With(bag))
			err = errors.Join(err, errSpawn)
		}
		return err
	})
}

// unpacked reports whether everyone who is here has its bag.
func (c *camper) unpacked() bool {
	return !slices.ContainsFunc(c.Members(), func(m peer.Member) bool {
		bag, ok := c.bagOf(m.Player)
		info, _ := c.Info(bag)
		return !ok || info.Holder != m.Domain
	})
}

// dusk reports whether everyone who is here has felled its trees.
func (c *camper) dusk() bool {
	return !slices.ContainsFunc(c.Members(), func(m peer.Member) bool {
		bag, _ := c.bagOf(m.Player)
		return c.standing(bag) > 0
	})
}

func (c *camper) standing(bag peer.Entity) (trees int) {
	for _, mark := range MarkedFor.All(c.Peer) {
		if mark == bag {
			trees++
		}
	}
	return trees
}

// report describes the camp in a line.
func (c *camper) report() string {
	var bags []string
	for bag, logs := range Logs.All(c.Peer) {
		owner, _ := Owner.Get(c.Peer, bag)
		text := fmt.Sprintf("%s has %d", owner, logs)
		if trees := c.standing(bag); trees > 0 {
			text += fmt.Sprintf(" (away, with %d to fell)", trees)
		}
		bags = append(bags, text)
	}
	slices.Sort(bags)
	room, _ := c.Room()
	day, _ := Day.Get(c.Peer, room)
	return fmt.Sprintf("day %d, hosted by %s: %s", day, c.name, strings.Join(bags, ", "))
}
