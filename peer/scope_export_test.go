package peer

// ForgeRound writes what only a host's Clear should.
func (p *Peer) ForgeRound(scope Entity, round uint32) error { return roundCell.Set(p, scope, round) }
