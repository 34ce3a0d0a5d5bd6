package node

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/gossip"
	"github.com/dunlin/dunlin/mesh"
)

const maxOffences = 256

// Offence is a member's proven breach of the rules.
type Offence struct {
	Member mesh.ID
	How    gossip.Offence
}

type offences struct {
	// known has the latest, each once. untold counts those at the end that the game has not collected.
	known  []Offence
	untold int
}

func (n *Node) misbehaved(_ time.Duration, member mesh.ID, how gossip.Offence) {
	if o := &n.offences; !slices.Contains(o.known, Offence{member, how}) {
		o.known = append(o.known[max(0, len(o.known)+1-maxOffences):], Offence{member, how})
		o.untold = min(o.untold+1, len(o.known))
	}
}

// TakeOffences returns those that have come to light since the last call.
func (n *Node) TakeOffences() []Offence {
	o := &n.offences
	fresh := o.known[len(o.known)-o.untold:]
	o.untold = 0
	return fresh
}

// punish has the host ban those who break the protocol. What to do about those who break the game's rules is up to the game.
func (n *Node) punish(now time.Duration) {
	for _, o := range n.offences.known {
		if o.How != gossip.Cheated && n.Mesh.Acting() == n.ID() && n.Mesh.Charter().Present(o.Member) {
			_ = n.Mesh.Room().Kick(now, o.Member, true) // It fails until this peer's term has opened, and is tried again.
		}
	}
}
