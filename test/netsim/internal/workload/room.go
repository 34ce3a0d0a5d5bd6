package workload

import "strconv"

func roomName(room int) string { return "world/room" + strconv.Itoa(room) }

// roomAt is the strip of the world that x is in. With no rooms it is always -1.
func (g *Game) roomAt(x float64) int {
	return min(int(x/g.world.Size*float64(g.world.Rooms)), g.world.Rooms-1)
}

func (p *Player) changeRoom(x float64) {
	if room := p.roomAt(x); room != p.room &&
		p.ok("enter a room", p.peer.Enter(roomName(room))) &&
		p.ok("take the avatar to a room", p.peer.Move(p.avatar, roomName(room))) {
		p.room = room
	}
}

func (p *Player) moveBetweenRooms(w write) {
	if room := p.roomAt(w.after.X); room != p.roomAt(w.before.X) {
		p.ok("take an NPC to a room", p.peer.Move(w.entity, roomName(room)))
	}
}

// survey subscribes to every room, so that the peers' worlds can be compared.
func (p *Player) survey() {
	for room := 0; room < p.world.Rooms && !p.surveying; room++ {
		if !p.ok("subscribe to a room", p.peer.Subscribe(roomName(room), true)) {
			return
		}
	}
	p.surveying = true
}
