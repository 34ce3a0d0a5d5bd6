package clock

import (
	"encoding/binary"
	"errors"
	"fmt"
	"time"
)

// ErrProbe is the cause of every error from [Sync.Observe].
var ErrProbe = errors.New("malformed clock probe")

const (
	probeSize = 19

	flagReady = 1 << 0
	flagEcho  = 1 << 1

	// maxRoomTime, nearly nine years, is the most that a probe can carry.
	maxRoomTime = (1<<48 - 1) * time.Microsecond
)

// A stamp is a reading of an uncorrected clock, or the difference of two, in
// microseconds. It wraps every 71 minutes.
type stamp uint32

func stampOf(t time.Duration) stamp { return stamp(t / time.Microsecond) }

// signed reads the stamp as a short span, forwards or backwards.
func (s stamp) signed() time.Duration { return time.Duration(int32(s)) * time.Microsecond }

// A probe is both a question and the answer to the last one. The raw clock and
// room time travel apart, so that a correction does not spoil the samples taken
// before it.
type probe struct {
	ready, echoes bool
	room          uint32
	sent          stamp         // the sender's raw clock
	echo          stamp         // arrival less sent, for the last probe that the sender got
	time          time.Duration // the room time that the sender aimed for at sent
}

func roomTag(room uint64) uint32 { return uint32(room>>32) ^ uint32(room) }

func (p probe) append(dst []byte) []byte {
	var flags byte
	if p.ready {
		flags |= flagReady
	}
	if p.echoes {
		flags |= flagEcho
	}
	micros := uint64(min(max(p.time, 0), maxRoomTime) / time.Microsecond)
	dst = append(dst, flags)
	dst = binary.BigEndian.AppendUint32(dst, p.room)
	dst = binary.BigEndian.AppendUint32(dst, uint32(p.sent))
	dst = binary.BigEndian.AppendUint32(dst, uint32(p.echo))
	dst = binary.BigEndian.AppendUint16(dst, uint16(micros>>32))
	return binary.BigEndian.AppendUint32(dst, uint32(micros))
}

func parseProbe(b []byte) (probe, error) {
	if len(b) != probeSize {
		return probe{}, fmt.Errorf("%w: %d bytes, want %d", ErrProbe, len(b), probeSize)
	}
	if b[0]&^(flagReady|flagEcho) != 0 {
		return probe{}, fmt.Errorf("%w: unknown flags %#02x", ErrProbe, b[0])
	}
	micros := uint64(binary.BigEndian.Uint16(b[13:]))<<32 | uint64(binary.BigEndian.Uint32(b[15:]))
	return probe{
		ready:  b[0]&flagReady != 0,
		echoes: b[0]&flagEcho != 0,
		room:   binary.BigEndian.Uint32(b[1:]),
		sent:   stamp(binary.BigEndian.Uint32(b[5:])),
		echo:   stamp(binary.BigEndian.Uint32(b[9:])),
		time:   time.Duration(micros) * time.Microsecond,
	}, nil
}
