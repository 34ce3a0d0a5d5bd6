package wire

// Gossip's messages.
const (
	Transaction Type = 0x20 + iota
	Positions
	Ask
	Pruned
	SnapshotAsk
	Snapshot
	Stream
	StreamAll
	Digest
	DigestList
	RepairAsk
	Repair
	Mismatch
	Ahead
	WitnessAsk
	// Manifest starts the signed part of a Snapshot, and never travels alone.
	Manifest
	ChunkAsk
	Chunk
	NoChunk
	StreamAck
)

var gossipNames = map[Type]string{
	Transaction: "transaction",
	Positions:   "positions",
	Ask:         "ask",
	Pruned:      "pruned",
	SnapshotAsk: "snapshot-ask",
	Snapshot:    "snapshot",
	Stream:      "stream",
	StreamAll:   "stream-all",
	Digest:      "digest",
	DigestList:  "digest-list",
	RepairAsk:   "repair-ask",
	Repair:      "repair",
	Mismatch:    "mismatch",
	Ahead:       "ahead",
	WitnessAsk:  "witness-ask",
	ChunkAsk:    "chunk-ask",
	Chunk:       "chunk",
	NoChunk:     "no-chunk",
	StreamAck:   "stream-ack",
}
