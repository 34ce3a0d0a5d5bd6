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
	if fate := e.transmit(PacketOverhead); fate.Copies > 0 {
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
	fate := e.transmit(len(packet) + PacketOverhead)
	for _, at := range fate.At[:fate.Copies] {
		d := n.datagram()
		d.to, d.data = e.other, append(d.data[:0], packet...)
		n.loop.At(at, d)
	}
	return true
}

// datagram is a packet in flight. They are reused, buffer and all.
type datagram struct {
	to   *end
	data []byte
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
	clear(d.data) // a machine that kept the slice must not get away with it
	d.to = nil
	h.net.spare = append(h.net.spare, d)
}
