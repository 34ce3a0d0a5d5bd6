package peer

// Atomically runs f, and puts all its writes into the frame's transaction, those to
// streamed components too. If f fails or panics, all that it did is undone: its writes,
// local ones too, its reliable messages and requests, and its changes of scope. The ids
// of the entities that it spawned name nothing from then on. What leaves at once cannot
// be taken back: an unreliable message, or an order that this peer gave as host.
func (p *Peer) Atomically(f func() error) error {
	p.frame.atomic++
	defer func() { p.frame.atomic-- }()
	return p.attempt(f)
}

// attempt runs a function of the game's, as one group, and undoes what it did if it fails.
func (p *Peer) attempt(run func() error) error {
	return p.frame.tryGroup(&p.world, run)
}
