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
}
