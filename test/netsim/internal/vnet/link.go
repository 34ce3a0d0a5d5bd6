package vnet

import (
	"time"

	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/test/netsim/internal/netmodel"
)

// end is one host's half of a WebRTC connection.
type end struct {
	host    *Host
	link    mesh.LinkID
	session uint64
	other   *end
	carrier carrier
	// address is the host's when the connection began. ICE never learns of another.
	address int

	offers, described, hasCandidate bool
	connecting, open, closed        bool
}

// input calls into the machine, unless the link has closed by then.
func (e *end) input(call func(now time.Duration)) {
	e.host.input(func(now time.Duration) {
		if !e.closed {
			call(now)
		}
	})
}

func (e *end) forget() {
	e.closed = true
	delete(e.host.ends, e.link)
	delete(e.host.net.ends, e.session)
}

func (e *end) fail() {
	e.input(func(now time.Duration) {
		e.forget()
		e.host.machine.LinkClosed(now, e.link)
	})
}

func (e *end) transmit(size int) netmodel.Fate {
	h := e.host
	fate := h.net.model.Send(h.net.loop.Now(), h.site, e.other.host.site, size)
	if fate.Sent {
		h.sent += uint64(size)
	}
	if e.address != h.address || e.other.address != e.other.host.address {
		fate.Copies = 0
	}
	return fate
}

// Close implements [mesh.Network]. The news is one more datagram, which may be
// lost, but does not overtake those before it.
func (h *Host) Close(link mesh.LinkID) {
	e := h.ends[link]
	if e == nil {
		return
	}
	e.forget()
	if !e.open {
		return
	}
	if fate := e.transmit(e.carrier.overhead); fate.Copies > 0 {
		n, other := h.net, e.other
		n.loop.After(fate.At[0]+n.model.Jitter(h.site, other.host.site)-n.loop.Now(), func() {
			if !other.host.frozen {
				other.fail()
			}
		})
	}
}

// Send implements [mesh.Network]. An uplink's queue is in the router, so a full
// one drops packets without telling the sender.
func (h *Host) Send(link mesh.LinkID, packet []byte) bool {
	e, n := h.ends[link], h.net
	if e == nil || !e.open {
		return false
	}
	n.record(h.site, e.other.host.site, packet)
	fate := e.transmit(len(packet) + e.carrier.overhead)
	if !n.model.Fits(h.site, e.other.host.site, len(packet)+e.carrier.headers) {
		return true
	}
	for _, at := range fate.At[:fate.Copies] {
		d := n.datagram()
		d.to, d.data, d.queued = e.other, append(d.data[:0], packet...), false
		n.loop.At(at, d)
	}
	return true
}

// datagram is a packet in flight. They are reused, buffer and all.
type datagram struct {
	to   *end
	data []byte
	// queued is set once it has joined the queue for the receiver's downlink.
	queued bool
}

func (n *Network) datagram() *datagram {
	last := len(n.spare) - 1
	if last < 0 {
		return new(datagram)
	}
	d := n.spare[last]
	n.spare = n.spare[:last]
	return d
}

func (d *datagram) Fire() {
	e, h := d.to, d.to.host
	if !d.queued {
		d.queued = true
		now := h.net.loop.Now()
		at, ok := h.net.model.Receive(now, h.site, len(d.data)+e.carrier.overhead)
		if !ok {
			h.net.recycle(d)
			return
		}
		if at > now {
			h.net.loop.At(at, d)
			return
		}
	}
	if h.suspended && !h.frozen && !e.closed && h.buffered < receiveBuffer {
		h.buffered++
		h.backlog = append(h.backlog, d.Fire)
		return
	}
	if h.running() {
		e.opened() // data can overtake the last flight of the handshake
		if !e.closed {
			h.machine.Packet(h.now(), e.link, d.data)
			h.arm()
		}
	}
	h.net.recycle(d)
}

func (n *Network) recycle(d *datagram) {
	clear(d.data) // a machine that kept the slice must not get away with it
	d.to = nil
	n.spare = append(n.spare, d)
}
