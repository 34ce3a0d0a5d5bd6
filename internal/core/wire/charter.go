package wire

// The letters between a host and the room.
const (
	Poll Type = 0x40 + iota
	PollReply
	Application
)

var charterNames = map[Type]string{Poll: "poll", PollReply: "poll-reply", Application: "application"}
