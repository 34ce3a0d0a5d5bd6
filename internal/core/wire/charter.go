package wire

// The messages of the poll.
const (
	Poll Type = 0x40 + iota
	PollReply
)

var charterNames = map[Type]string{
	Poll:      "poll",
	PollReply: "poll-reply",
}
