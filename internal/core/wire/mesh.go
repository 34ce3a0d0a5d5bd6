package wire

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
	AdvertNews
	AdvertAsk
	Claim
	ClaimAsk
	Onward
	Time
)

var meshNames = map[Type]string{
	Hello:       "hello",
	Data:        "data",
	Bye:         "bye",
	Pulse:       "pulse",
	Advert:      "advert",
	AdvertList:  "advert-list",
	Charter:     "charter",
	CharterNews: "charter-news",
	CharterAsk:  "charter-ask",
	Routed:      "routed",
	Mail:        "mail",
	MailAck:     "mail-ack",
	Signal:      "signal",
	AdvertNews:  "advert-news",
	AdvertAsk:   "advert-ask",
	Claim:       "claim",
	ClaimAsk:    "claim-ask",
	Onward:      "onward",
	Time:        "time",
}
