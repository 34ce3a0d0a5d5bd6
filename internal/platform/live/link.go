package live

import (
	"time"

	"github.com/dunlin/dunlin/internal/platform/rtc"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/signaling"
)

// Offer starts a connection.
func (d *Driver) Offer(id mesh.LinkID) { d.open(id, d.endpoint.Offer) }

// Answer starts the answering end of a connection.
func (d *Driver) Answer(id mesh.LinkID) { d.open(id, d.endpoint.Answer) }

func (d *Driver) open(id mesh.LinkID, start func([]signaling.ICEServer, rtc.Handler) *rtc.Link) {
	if d.life.Err() != nil {
		return
	}
	l := &link{driver: d, id: id}
	l.conn = start(d.iceServers(), l)
	d.links[id] = l
}

// Apply passes on a signal from the other end.
func (d *Driver) Apply(id mesh.LinkID, signal mesh.Signal) {
	if l, ok := d.links[id]; ok {
		l.conn.Apply(signal)
	}
}

// Close ends a connection in any state. No more inputs come for it.
func (d *Driver) Close(id mesh.LinkID) {
	if l, ok := d.links[id]; ok {
		delete(d.links, id)
		l.conn.Close()
	}
}

// Send sends one datagram, and reports false while the link is backed up.
func (d *Driver) Send(id mesh.LinkID, packet []byte) bool {
	l, ok := d.links[id]
	return ok && l.conn.Send(packet)
}

// link turns one connection's news into the machine's inputs.
type link struct {
	driver *Driver
	id     mesh.LinkID
	conn   *rtc.Link
}

// deliver gives the machine an input, unless it has closed the link.
func (l *link) deliver(input func(now time.Duration)) {
	now := l.driver.Lock()
	defer l.driver.Unlock()
	if l.driver.links[l.id] == l {
		input(now)
	}
}

func (l *link) Signal(signal mesh.Signal) {
	l.deliver(func(now time.Duration) { l.driver.machine.LinkSignal(now, l.id, signal) })
}

func (l *link) Opened(binding []byte, overhead int) {
	l.deliver(func(now time.Duration) { l.driver.machine.LinkOpened(now, l.id, binding, overhead) })
}

func (l *link) Packet(packet []byte) {
	l.deliver(func(now time.Duration) { l.driver.machine.Packet(now, l.id, packet) })
}

func (l *link) Closed(cause error) {
	l.driver.config.Logger.Debug("link closed", "link", l.id, "cause", cause)
	l.deliver(func(now time.Duration) {
		delete(l.driver.links, l.id)
		l.driver.machine.LinkClosed(now, l.id)
	})
}
