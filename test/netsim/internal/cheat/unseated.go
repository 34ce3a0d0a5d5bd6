package cheat

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/binary"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// sybilWriters is sybil, and also has keys that were never seated write to shared entities. No ban could stop those.
func sybilWriters(c *Cheater) trick {
	t := sybil(c)
	advertise := t.act
	t.act = func(now time.Duration, round int) {
		advertise(now, round)
		if r := c.prey(func(l *lww.Lease) bool { return l.Traits.Policy == lww.Shared }); r != nil {
			op := lww.Op{Kind: lww.Set, ID: r.ID, Epoch: r.Live().Epoch, Components: c.graffiti(now)}
			c.tell(now, c.debut(lww.Tx{Tick: c.node.Tick(now), Ops: []lww.Op{op}}))
		}
	}
	return t
}

// debut returns the first transaction of a new key, well signed.
func (c *Cheater) debut(tx lww.Tx) []byte {
	key := ed25519.NewKeyFromSeed(binary.BigEndian.AppendUint64(make([]byte, ed25519.SeedSize-8), c.random.Uint64()))
	var identity mesh.Identity
	copy(identity[:], key[ed25519.SeedSize:])
	head := func() wire.Writer { return wire.Start(wire.Transaction).Uint64(uint64(identity.ID())).Uvarint(1) }
	msg := head().Raw(identity[:]).Raw(tx.EncodeBody())
	sum := sha256.Sum256(msg)
	return msg.Raw(ed25519.Sign(key, head().Raw(sum[:])))
}
