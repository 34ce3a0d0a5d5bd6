package mesh

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/dunlin/dunlin/internal/core/link"
	"github.com/dunlin/dunlin/internal/core/wire"
)

// rig runs meshes on links that a test lays by hand. No offer is ever answered, so they stay as they were laid.
type rig struct {
	now      time.Duration
	peers    []*rigged
	inFlight []func()
}

// rigged is a mesh with its network and its handler.
type rigged struct {
	*Mesh
	rig  *rig
	ends map[LinkID]rigEnd
	// mute drops all that it sends.
	mute bool
	// heard has the authors of the messages that it was given, told what it sent through the server, and sent a count of its messages by type.
	heard []ID
	told  [][]byte
	sent  map[wire.Type]int
}

type rigEnd struct {
	*rigged
	link LinkID
}

// newRig returns so many peers, in no room, with these links between them.
func newRig(peers int, links ...[2]int) *rig {
	r := &rig{now: time.Hour}
	for i := range peers {
		p := &rigged{rig: r, ends: map[LinkID]rigEnd{}, sent: map[wire.Type]int{}}
		p.Mesh = New(r.now, Config{Key: testKeys(byte(i)).key, Rand: rand.New(rand.NewPCG(1, uint64(i)))}, rigNetwork{p}, rigHandler{p})
		p.server.dialledAt = r.now
		p.SocketOpened(r.now, strconv.Itoa(i))
		r.peers = append(r.peers, p)
	}
	for _, l := range links {
		a, b := r.peers[l[0]], r.peers[l[1]]
		here, there := a.links.add(r.now, handshake{}, nil, true).id, b.links.add(r.now, handshake{}, nil, true).id
		a.ends[here], b.ends[there] = rigEnd{b, there}, rigEnd{a, here}
		a.LinkOpened(r.now, here, []byte{1}, 0)
		b.LinkOpened(r.now, there, []byte{1}, 0)
	}
	r.run(2 * time.Second)
	return r
}

func (r *rig) run(d time.Duration) {
	for end := r.now + d; r.now < end; {
		r.now += 10 * ms
		arriving := r.inFlight
		r.inFlight = nil
		for _, arrive := range arriving {
			arrive()
		}
		for _, p := range r.peers {
			p.Advance(r.now)
			p.Flush(r.now)
		}
	}
}

type rigNetwork struct{ *rigged }

func (p rigNetwork) Dial()                      {}
func (p rigNetwork) Offer(LinkID)               {}
func (p rigNetwork) Answer(LinkID)              {}
func (p rigNetwork) Apply(LinkID, Signal)       {}
func (p rigNetwork) Close(id LinkID)            { delete(p.ends, id) }
func (p rigNetwork) Tell(_ string, data []byte) { p.told = append(p.told, data) }

func (p rigNetwork) Send(id LinkID, packet []byte) bool {
	link.Dissect(packet, func(msg []byte, _ bool) { p.sent[wire.Type(msg[0])]++ })
	if to, ok := p.ends[id]; ok && !p.mute {
		packet = slices.Clone(packet)
		p.rig.inFlight = append(p.rig.inFlight, func() { to.Packet(p.rig.now, to.link, packet) })
	}
	return true
}

type rigHandler struct{ *rigged }

func (h rigHandler) Message(_ time.Duration, from Signed, _ Linked, _ []byte) error {
	h.heard = append(h.heard, from.ID())
	return nil
}

func (rigHandler) Mail(time.Duration, Signed, []byte) error { return nil }
func (rigHandler) Linked(time.Duration, ID, bool)           {}
