package wire

// The messages that games send each other.
const (
	Call Type = 0x50 + iota
	CallReply
	Note
	NoteAll
	Recall
	Recalled
)

var deliveryNames = map[Type]string{
	Call:      "call",
	CallReply: "call-reply",
	Note:      "note",
	NoteAll:   "note-all",
	Recall:    "recall",
	Recalled:  "recalled",
}
