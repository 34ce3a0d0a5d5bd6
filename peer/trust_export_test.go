package peer

import (
	"time"

	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/lww"
)

// Tamper hands a test the node behind a peer, and an entity's full name, as a cheat or a memory fault would have them.
func (p *Peer) Tamper(e Entity, f func(now time.Duration, n *node.Node, id lww.ID)) {
	now := p.driver.Lock()
	defer p.driver.Unlock()
	f(now, p.node, p.world.byID[e].key)
}
