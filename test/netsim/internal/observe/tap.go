package observe

import (
	"time"

	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/internal/platform/driver"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/peer"
)

type noteKind uint8

const (
	linkOpened noteKind = iota
	linkClosed
	packetSent
	packetReceived
	partSent
	partReceived
	committed
	applied
	granted
)

// note is something seen between a peer and its driver.
type note struct {
	kind    noteKind
	at      time.Duration
	subject *Subject
	link    mesh.LinkID
	binding string
	entity  peer.Entity
	part    node.Part // or a packet's size, or a transaction's number with its author or a grant's receiver
}

// tap passes everything between a machine and its driver, and takes notes.
type tap struct {
	Process
	subject *Subject
	// The callbacks for Dissect are made once, to keep packets free of allocation.
	sent, received func(node.Part)
}

// Driver returns the process, observed.
func (s *Subject) Driver() driver.Driver {
	return &tap{
		Process:  s.process,
		subject:  s,
		sent:     func(part node.Part) { s.post(note{kind: partSent, part: part}) },
		received: func(part node.Part) { s.post(note{kind: partReceived, part: part}) },
	}
}

func (t *tap) Start(m driver.Machine) {
	s := t.subject
	n, ok := m.(*node.Node)
	if !ok {
		panic("a peer runs a node")
	}
	s.node = n
	n.Watch(func(author mesh.ID, seq uint64) {
		kind := applied
		if author == n.ID() {
			kind = committed
			s.postGrants(n.Store, lww.Stamp{Author: author, Seq: seq})
		}
		s.post(note{kind: kind, part: node.Part{Author: author, Seq: seq}})
	})
	t.Process.Start(&tappedMachine{m, t})
}

func (t *tap) Close(link mesh.LinkID) {
	t.subject.post(note{kind: linkClosed, link: link})
	t.Process.Close(link)
}

func (t *tap) Send(link mesh.LinkID, packet []byte) bool {
	if !t.Process.Send(link, packet) {
		return false
	}
	node.Dissect(packet, t.sent)
	t.subject.post(note{kind: packetSent, link: link, part: node.Part{Size: len(packet)}})
	return true
}

type tappedMachine struct {
	driver.Machine
	tap *tap
}

func (m *tappedMachine) LinkOpened(now time.Duration, link mesh.LinkID, binding []byte, overhead int) {
	m.tap.subject.post(note{kind: linkOpened, link: link, binding: string(binding)})
	m.Machine.LinkOpened(now, link, binding, overhead)
}

func (m *tappedMachine) LinkClosed(now time.Duration, link mesh.LinkID) {
	m.tap.subject.post(note{kind: linkClosed, link: link})
	m.Machine.LinkClosed(now, link)
}

func (m *tappedMachine) Packet(now time.Duration, link mesh.LinkID, packet []byte) {
	node.Dissect(packet, m.tap.received)
	m.tap.subject.post(note{kind: packetReceived, link: link, part: node.Part{Size: len(packet)}})
	m.Machine.Packet(now, link, packet)
}

// post is called inside the driver's lock. The observer takes that lock to ask
// its questions, so a live driver's notes must wait in the inbox.
func (s *Subject) post(n note) {
	o := s.o
	n.subject, n.at = s, o.Now()
	if !o.Live {
		o.take(&n)
		return
	}
	o.inbox.Lock()
	o.inbox.notes = append(o.inbox.notes, n)
	o.inbox.Unlock()
}

// Drain takes in what live drivers have noted.
func (o *Observer) Drain() {
	if !o.Live {
		return
	}
	o.inbox.Lock()
	o.inbox.notes, o.drained = o.drained[:0], o.inbox.notes
	o.inbox.Unlock()
	for i := range o.drained {
		o.take(&o.drained[i])
	}
}

func (o *Observer) take(n *note) {
	s := n.subject
	if s.ended {
		return
	}
	if o.Trace != nil {
		o.traceNote(n)
	}
	switch n.kind {
	case linkOpened:
		o.linkOpened(n)
	case linkClosed:
		o.linkClosed(s, n.link)
	case packetSent:
		s.ends[n.link].sent(n.at)
		if o.measuring(n.at) {
			o.upload.packets++
		}
	case packetReceived:
		s.ends[n.link].received()
	case partSent:
		if o.measuring(n.at) {
			o.upload.count(n.part)
		}
	case partReceived:
		o.copyReceived(n.part)
	case committed:
		o.committed(n)
	case applied:
		o.applied(n)
	case granted:
		o.grants = append(o.grants, grant{n.entity, n.part.Author, s, n.part.Seq})
	}
}
