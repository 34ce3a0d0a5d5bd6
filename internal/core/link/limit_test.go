package link

import (
	"errors"
	"testing"
)

func idleConn() *Conn {
	return New(0, NewUplink(0, 0), 0)
}

func TestALaneHoldsOnlySoMuchForAPeerThatDoesNotRead(t *testing.T) {
	for _, c := range []struct {
		reliable           bool
		size, sent, queued int
	}{
		{true, 1 << 20, 20, 9 << 20},
		{true, 32 << 20, 2, 32 << 20},
		{true, 32<<20 + 1, 1, 0},
		{false, 1 << 10, 200, 96 << 10},
		{false, MaxUnreliable + 1, 1, 0},
	} {
		conn, msg := idleConn(), make([]byte, c.size)
		for range c.sent {
			conn.Queue(0, msg, Delivery{Lane: Normal, Reliable: c.reliable})
		}
		if got := conn.Queued(Normal); got != c.queued {
			t.Errorf("%+v: %d bytes are queued", c, got)
		}
	}
}

func TestAPacketOverTheMTUDeliversNothing(t *testing.T) {
	for _, size := range []int{1150, 1151} {
		head := header{delay: noAck}.append(nil)
		packet, delivered := (&frame{payload: make([]byte, size-len(head)-2)}).append(head), false
		if err := idleConn().Receive(0, packet, func([]byte) { delivered = true }); delivered != (size == 1150) || delivered != (err == nil) {
			t.Errorf("%d bytes: delivered is %t, with error %v", len(packet), delivered, err)
		}
	}
}

func TestMessagesThatNeverFinishOverrunTheLink(t *testing.T) {
	for _, c := range []struct{ fragmentsOfEach, taken int }{{1, 256}, {maxFragments - 1, (40 << 20) / fragmentSize}} {
		conn, taken := idleConn(), 0
		var err error
		for ; err == nil && taken <= c.taken; taken++ {
			f := frame{kind: fragmentFrame, id: uint16(taken), count: maxFragments, payload: []byte{0}}
			f.number, f.index = uint16(taken/c.fragmentsOfEach), taken%c.fragmentsOfEach
			err = conn.Receive(0, f.append(header{seq: f.id, delay: noAck}.append(nil)), nil)
		}
		if !errors.Is(err, ErrOverrun) || taken != c.taken+1 {
			t.Errorf("fragment %d gave %v, want an overrun after %d", taken, err, c.taken)
		}
	}
}
