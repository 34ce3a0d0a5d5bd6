package peer

// State is how a peer stands with its room.
type State uint8

// The states.
const (
	// Connecting peers have no world yet.
	Connecting State = iota
	Connected
	// Isolated peers cannot reach any of the other members. They play on, and keep trying.
	Isolated
	// Rejoined peers are connected again after being cut off, or after their room has merged into another.
	Rejoined
	// Alone peers are offline by choice.
	Alone
	// Closed peers have left, or have failed as [Peer.Err] says.
	Closed
)

func (s State) String() string {
	return nameOf([]string{"connecting", "connected", "isolated", "rejoined", "offline", "closed"}, int(s))
}

// State returns the peer's state as of the last Update.
func (p *Peer) State() State { return p.state }

func (p *Peer) setState(s State) {
	if s != p.state {
		p.state = s
		p.emit(Event{Kind: StateChanged})
	}
}

// usable returns why the peer cannot act now, or nil.
func (p *Peer) usable() error {
	switch {
	case p.state == Connecting:
		return ErrNotReady
	case p.state == Closed || p.leaving:
		return ErrClosed
	}
	return nil
}
