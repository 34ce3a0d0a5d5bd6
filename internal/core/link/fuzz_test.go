package link

import (
	"bytes"
	"testing"
	"time"
)

// FuzzPackets gives any packets to a link that is in the middle of sending.
func FuzzPackets(f *testing.F) {
	between := []byte("\n--\n")
	var uplink *Uplink
	busy := func() *Conn {
		uplink = NewUplink(0, 0)
		c := New(0, uplink, 0)
		c.Queue(0, []byte("loose"), Delivery{Lane: Fresh})
		c.Queue(0, []byte("whole"), Delivery{Lane: Urgent, Reliable: true})
		c.Queue(0, make([]byte, 2*fragmentSize+1), Delivery{Lane: Bulk, Reliable: true})
		return c
	}
	flush := func(c *Conn, now time.Duration) (packets [][]byte) {
		for {
			packet := c.Flush(now, nil, func() []byte { return nil })
			if packet == nil || len(packets) > 100 {
				return packets
			}
			packets = append(packets, packet)
		}
	}
	sent, other := flush(busy(), 0), busy()
	f.Add(bytes.Join(sent, between))
	for _, packet := range sent {
		_ = other.Receive(0, packet, func([]byte) {})
		f.Add(flush(other, time.Second+other.in.ackDue%time.Second)[0])
	}

	f.Fuzz(func(t *testing.T, packets []byte) {
		c, now, delivered := busy(), time.Duration(0), 0
		own := uplink
		flush(c, now)
		for packet := range bytes.SplitSeq(packets, between) {
			now += time.Duration(len(packet)) * time.Millisecond
			Dissect(packet, func([]byte, bool) {})
			_ = c.Receive(now, packet, func(msg []byte) { delivered += len(msg) })
			own.Review(now, []*Conn{c})
			for _, reply := range flush(c, now) {
				if err := busy().Receive(now, reply, func([]byte) {}); err != nil {
					t.Fatalf("the link sent %x: %v", reply, err)
				}
			}
			if c.Deadline() <= now || c.RoundTrip() < 0 {
				t.Fatalf("at %v the deadline is %v and the round trip %v", now, c.Deadline(), c.RoundTrip())
			}
		}
		if delivered > len(packets) {
			t.Fatalf("%d bytes of packets delivered %d of messages", len(packets), delivered)
		}
	})
}
