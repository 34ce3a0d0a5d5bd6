package wire

// Version is the protocol version. Peers of different versions do not link.
const Version = 1

// Type is a message's first byte. Whatever is signed starts with its type too,
// so a signature made for one kind of message is never valid for another.
type Type byte

// Datagrams.
const (
	Hello Type = 0x01 + iota
	Data
	Bye
)

// The mesh's messages.
const (
	Pulse Type = 0x10 + iota
	Advert
	AdvertList
	Charter
	CharterNews
	CharterAsk
	Routed
	Mail
	MailAck
	Signal
)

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

// Ownership's messages.
const (
	Poll Type = 0x30 + iota
	PollReply
	Call
	CallReply
)

// The messages of plain channels.
const (
	Note Type = 0x40 + iota
	NoteAll
)

var names = map[Type]string{
	Hello: "hello", Data: "data", Bye: "bye",
	Pulse: "pulse", Advert: "advert", AdvertList: "advert-list", Charter: "charter",
	CharterNews: "charter-news", CharterAsk: "charter-ask", Routed: "routed",
	Mail: "mail", MailAck: "mail-ack", Signal: "signal",
	Transaction: "transaction", Positions: "positions", Ask: "ask", Pruned: "pruned",
	SnapshotAsk: "snapshot-ask", Snapshot: "snapshot", Stream: "stream", StreamAll: "stream-all",
	Digest: "digest", DigestList: "digest-list", RepairAsk: "repair-ask", Repair: "repair", Mismatch: "mismatch",
	Poll: "poll", PollReply: "poll-reply", Call: "call", CallReply: "call-reply",
	Note: "note", NoteAll: "note-all",
}

func (t Type) String() string {
	if name, ok := names[t]; ok {
		return name
	}
	return "unknown"
}

// Open splits a message into its type and a reader of the rest.
func Open(msg []byte) (Type, Reader) {
	r := NewReader(msg)
	return Type(r.Byte()), r
}
