package wire

// The messages of confirmed state.
const (
	// Bulletin is signed, and spread to the whole room.
	Bulletin Type = 0x60 + iota
	// LogHint tells a new neighbour that the room has confirmed state.
	LogHint

	// These go to one peer.
	Raft
	Submit
	Propose
	ProposeReply
	LogStatus
	LogFetch
	LogEntries
	LogChain
	LedgerFetch
	LedgerPart
	Endorse
	GoAlone

	// These are signed, and travel inside the others.
	Consent
	Handover
)

var confirmNames = map[Type]string{
	Bulletin:     "bulletin",
	LogHint:      "log-hint",
	Raft:         "raft",
	Submit:       "submit",
	Propose:      "propose",
	ProposeReply: "propose-reply",
	LogStatus:    "log-status",
	LogFetch:     "log-fetch",
	LogEntries:   "log-entries",
	LogChain:     "log-chain",
	LedgerFetch:  "ledger-fetch",
	LedgerPart:   "ledger-part",
	Endorse:      "endorse",
	GoAlone:      "go-alone",
	Consent:      "consent",
	Handover:     "handover",
}
