package peer

import "github.com/dunlin/dunlin/ownership"

// Room returns the entity whose components are the room's own state, such as the phase of a
// match. The host holds it, so only the host writes it, and a [Method] sent to it reaches the
// host. It passes to the next host, and goes into saves. When rooms merge, one room's is kept.
//
// The host's first call spawns it. Until that has arrived, the others get false.
func (p *Peer) Room() (Entity, bool) {
	if e := p.roomState; e != nil && !e.dead {
		return e.id, true
	}
	if p.room.host != p.room.domain {
		return 0, false
	}
	id, err := p.Spawn(Kind(ScopeKind), ByRequest, builtIn[bool](spec{name: ownership.IsScope}).With(true))
	if err != nil {
		return 0, false
	}
	p.roomState = p.world.byID[id]
	return id, true
}

// refreshRoomState finds the room's entity. It is that of the root scope, so ownership keeps it single.
func (p *Peer) refreshRoomState() {
	p.roomState = nil
	if key, ok := p.node.RoomState(); ok {
		p.roomState = p.world.byKey(key)
	}
}
