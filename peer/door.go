package peer

import (
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/node"
)

// SetClosed closes the room to newcomers, who then fail with ErrRoomClosed, or opens it again. A member
// that has dropped out can still come back. It lasts through a change of host. Only the host may.
func (p *Peer) SetClosed(closed bool) error {
	return p.asHost(func(now time.Duration, host node.Decrees) error { return host.Close(now, closed) })
}

// RoomClosed reports whether the room was closed to newcomers at the last Update.
func (p *Peer) RoomClosed() bool { return p.room.charter != nil && p.room.charter.Closed }

// application returns what a newcomer tells a host that has Config.Admit.
func (d description) application() []byte {
	encoded, _ := sortedCBOR.Marshal(d) // Strings always encode.
	return encoded
}

var sortedCBOR, _ = cbor.CoreDetEncOptions().EncMode()

// screenApplicants asks the game about newcomers. It lets go of the lock while the game decides.
func (p *Peer) screenApplicants() {
	for _, a := range p.node.Applicants() {
		now, refusal := p.screen(a)
		p.node.Screen(now, a.ID, refusal)
	}
}

func (p *Peer) screen(a charter.Applicant) (now time.Duration, refusal error) {
	p.driver.Unlock()
	defer func() { now = p.driver.Lock() }()
	var said description
	if err := cbor.Unmarshal(a.Application, &said); err != nil {
		return 0, err
	}
	if err := said.check(); err != nil {
		return 0, err
	}
	return 0, p.cfg.Admit(Member{Domain: Nobody, Player: PlayerID(a.Player), Subject: a.Subject, Name: said.Name, Meta: said.Meta})
}
