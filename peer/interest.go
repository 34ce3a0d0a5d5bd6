package peer

import "github.com/dunlin/dunlin/ownership"

// Sees reports whether an entity is in a scope that this peer sees. It is false from Vanished until Appeared.
func (p *Peer) Sees(id Entity) bool {
	e := p.world.byID[id]
	return e != nil && e.detail != ownership.Unseen
}

// SeesInDetail is [Peer.Sees] without the neighbouring scopes, whose entities
// come at the slow rate and whose [Physics] components are not kept up.
func (p *Peer) SeesInDetail(id Entity) bool {
	e := p.world.byID[id]
	return e != nil && e.detail == ownership.Detailed
}

// ScopeOf returns the path of the scope that an entity is in.
func (p *Peer) ScopeOf(id Entity) string { return p.world.byID[id].scope() }
