package cheat

import (
	"encoding/binary"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/mesh"
)

// lies has some gross ones, and some that are small enough to be believed.
var lies = []time.Duration{time.Hour, 20 * time.Millisecond, -3 * time.Second, 10 * time.Millisecond}

// lieAboutTime tells each neighbour a different room time.
func lieAboutTime(c *Cheater) trick {
	return trick{sending: func(id mesh.LinkID, p []byte) {
		eachMessage(p, func(msg []byte) {
			const probeSize = 19
			if wire.Type(msg[0]) != wire.Pulse || len(msg) < probeSize {
				return
			}
			// A pulse with a probe ends in 48 bits of microseconds.
			const mask = 1<<48 - 1
			tail := msg[len(msg)-8:]
			word := binary.BigEndian.Uint64(tail)
			told := max(int64(word&mask)+lies[int(id)%len(lies)].Microseconds(), 0)
			binary.BigEndian.PutUint64(tail, word&^mask|uint64(told))
			c.attempts++
		})
	}}
}
