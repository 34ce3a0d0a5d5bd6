package gossip_test

import (
	"bytes"
	"crypto/ed25519"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/dunlin/dunlin/gossip"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// replica is a store that gossip keeps in step. It is its mesh's [mesh.Handler].
type replica struct {
	*gossip.Gossip
	mesh  *mesh.Mesh
	store *lww.Store
	wire  *cable
}

func (r *replica) Minted(d lww.Domain) uint32         { return r.store.Minted(d) }
func (*replica) Occupied(lww.Domain, lww.Player) bool { return false }

func newReplica(name string, seed byte) *replica {
	r := &replica{store: lww.NewStore(), wire: &cable{name: name}}
	key := ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize))
	r.mesh = mesh.New(0, mesh.Config{Key: key, Rand: rand.New(rand.NewPCG(uint64(seed), 0))}, r.wire, r)
	r.Gossip = gossip.New(0, r.mesh, r.store, gossip.Hooks{})
	return r
}

// step takes in what has come, and does what is due.
func (r *replica) step(now time.Duration) {
	inbox := r.wire.inbox
	r.wire.inbox = nil
	for _, arrive := range inbox {
		arrive(r.mesh, now)
	}
	r.mesh.Advance(now)
	r.Advance(now)
	if charter := r.mesh.Charter(); charter != nil && r.Synced() {
		r.store.SetLineage(charter.Lineage)
		r.mesh.CaughtUp(now, charter.Term())
	}
	r.mesh.Flush(now)
}

// cable is one end of a [mesh.Network] for two, in memory.
type cable struct {
	name  string
	far   *cable
	link  mesh.LinkID
	inbox []func(m *mesh.Mesh, now time.Duration)
}

func (c *cable) post(f func(*mesh.Mesh, time.Duration)) { c.inbox = append(c.inbox, f) }

func (c *cable) Dial() {
	c.post(func(m *mesh.Mesh, now time.Duration) { m.SocketOpened(now, c.name) })
	c.far.post(func(m *mesh.Mesh, now time.Duration) { m.SocketJoined(now, c.name) })
}

func (c *cable) Tell(_ string, data []byte) {
	data = bytes.Clone(data)
	c.far.post(func(m *mesh.Mesh, now time.Duration) { m.SocketData(now, c.name, data) })
}

func (c *cable) Offer(link mesh.LinkID) {
	c.link = link
	c.post(func(m *mesh.Mesh, now time.Duration) { m.LinkSignal(now, link, mesh.Signal{Kind: mesh.Offer}) })
}

func (c *cable) Answer(link mesh.LinkID) {
	c.link = link
	for _, end := range []*cable{c, c.far} {
		end.post(func(m *mesh.Mesh, now time.Duration) { m.LinkOpened(now, end.link, []byte("this cable")) })
	}
}

func (c *cable) Send(_ mesh.LinkID, packet []byte) bool {
	packet = bytes.Clone(packet)
	c.far.post(func(m *mesh.Mesh, now time.Duration) { m.Packet(now, c.far.link, packet) })
	return true
}

func (*cable) Apply(mesh.LinkID, mesh.Signal) {}
func (*cable) Close(mesh.LinkID)              {}

// Packages mesh, gossip and lww make a replicated store by themselves, on any network and any clock.
func Example() {
	founder, guest := newReplica("founder", 1), newReplica("guest", 2)
	founder.wire.far, guest.wire.far = guest.wire, founder.wire
	var now time.Duration
	runAWhile := func() {
		for range 300 {
			now += 10 * time.Millisecond
			founder.step(now)
			guest.step(now)
		}
	}

	founder.mesh.Found(now)
	founder.Trust()
	founder.mesh.Connect(now)
	seat := founder.mesh.Charter().Seat(founder.mesh.ID())
	door := lww.ID{Maker: seat.Player, Entity: lww.MakeEntity(seat.Domain, 1)}
	state := func(text string) []lww.Component { return []lww.Component{{Name: "state", Value: []byte(text)}} }
	founder.Commit(now, 0, []lww.Op{{Kind: lww.Spawn, ID: door, Traits: &lww.Traits{Policy: lww.Shared}, Components: state("shut")}}, nil)
	runAWhile()

	guest.mesh.Connect(now)
	runAWhile()
	fmt.Printf("the guest finds it %s\n", guest.store.Record(door).Live().Cell("state").Component.Value)

	guest.Commit(now, guest.mesh.Tick(now), []lww.Op{{Kind: lww.Set, ID: door, Components: state("open")}}, nil)
	runAWhile()
	fmt.Printf("the founder sees it %s\n", founder.store.Record(door).Live().Cell("state").Component.Value)
	// Output:
	// the guest finds it shut
	// the founder sees it open
}
