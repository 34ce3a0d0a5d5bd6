package mesh

// An [ID] that was read from a message is only a claim. These types are what the
// mesh has checked, and only it can make one, so a handler that asks for one
// cannot be given a claim by mistake.

// Linked is the far end of the link that a message came over. It signed that link's hello.
type Linked struct{ id ID }

// Signed is the author of a message. The message came over its own link, or
// under a key that only it and this peer have, so no relay can have forged or changed it.
type Signed struct{ id ID }

// Seated is the author of a message, and is present in the charter that this peer follows.
type Seated struct{ id ID }

// ID returns the peer.
func (s Linked) ID() ID { return s.id }

// ID returns the peer.
func (s Signed) ID() ID { return s.id }

// ID returns the peer.
func (s Seated) ID() ID { return s.id }

// Direct returns the author as a neighbour, if it sent the message over its own link.
func (s Signed) Direct(via Linked) (Linked, bool) {
	if s.id != via.id {
		return Linked{}, false
	}
	return via, true
}
