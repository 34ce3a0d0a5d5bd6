package gossip

import (
	"bytes"
	"time"

	"github.com/dunlin/dunlin/internal/core/link"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// IsStream reports whether a message is for package stream.
func IsStream(msg []byte) bool {
	t, _ := wire.Open(msg)
	return t == wire.Stream || t == wire.StreamAll || t == wire.StreamAck
}

// IsMail reports whether a letter is for [Gossip.Mail].
func IsMail(msg []byte) bool {
	t, _ := wire.Open(msg)
	return t == wire.RepairAsk || t == wire.Repair
}

// Message takes one of gossip's messages.
func (g *Gossip) Message(now time.Duration, from, via mesh.ID, msg []byte) error {
	switch t, r := wire.Open(msg); {
	case t == wire.Transaction:
		return g.intake.take(now, arrival{msg: msg, from: from, via: via})
	case t == wire.Ask:
		return g.gaps.onAsk(now, from, r)
	case t == wire.Pruned:
		return g.gaps.onPruned(from, r)
	case t == wire.Ahead:
		return g.gaps.onAhead(now, from, r)
	case t == wire.WitnessAsk:
		return g.server.onWitnessAsk(now, from, r)
	case t == wire.Snapshot:
		return g.onSnapshot(now, from, r)
	case from != via:
		return wire.ErrMalformed // The rest pass only between neighbours.
	case t == wire.Positions:
		return g.gaps.onPositions(now, from, r)
	case t == wire.SnapshotAsk:
		return g.server.onSnapshotAsk(now, from, r)
	case t == wire.ChunkAsk:
		return g.server.onChunkAsk(now, from, r)
	case t == wire.Chunk, t == wire.NoChunk:
		return g.onChunk(now, from, t, r)
	case t == wire.Digest:
		return g.auditor.onDigest(now, from, r)
	case t == wire.DigestList:
		return g.auditor.onList(now, from, r)
	case t == wire.Mismatch:
		return g.auditor.onMismatch(now, from, r)
	}
	return wire.ErrMalformed
}

// Mail takes one of gossip's letters.
func (g *Gossip) Mail(now time.Duration, from mesh.ID, msg []byte) error {
	switch t, r := wire.Open(msg); t {
	case wire.RepairAsk:
		return g.mender.onAsk(now, from, r)
	case wire.Repair:
		return g.mender.onRepair(now, from, r)
	default:
		return wire.ErrMalformed
	}
}

// onSnapshot takes a manifest, and the transactions that were applied after it. Who signed it decides what it is good for.
func (g *Gossip) onSnapshot(now time.Duration, from mesh.ID, r wire.Reader) error {
	if g.catchUp.term == (lww.Term{}) && len(g.server.waiting) == 0 && g.recovery.witness == nil {
		return nil // Nobody here has asked for one.
	}
	m, err := decodeManifest(bytes.Clone(r.Bytes(link.MaxMessage)))
	if err != nil {
		return err
	}
	switch {
	case !g.mesh.Verify(&m.identity, m.signed):
		return wire.ErrMalformed
	case !g.fromHost(m):
		return g.recovery.onManifest(now, m)
	}
	g.server.onHostManifest(now, from, m)
	if !g.catchUp.onManifest(now, from, m) {
		return nil
	}
	for r.More() && err == nil {
		err = g.intake.take(now, arrival{msg: r.Bytes(maxTail), from: from, via: from, withSnapshot: true})
	}
	g.catchUp.download(now)
	return err
}

// fromHost reports whether a manifest is the host's account of the whole world, which overrules this peer's own.
func (g *Gossip) fromHost(m *manifest) bool { return m.signer == g.host() && m.extent == wholeWorld }

func (g *Gossip) onChunk(now time.Duration, from mesh.ID, t wire.Type, r wire.Reader) error {
	id, packed, err := readChunk(t, r)
	if err == nil {
		wanted := g.catchUp.onChunk(now, from, id, packed) || g.recovery.onChunk(now, from, id, packed)
		g.server.relay(now, from, id, packed, wanted)
	}
	return err
}
