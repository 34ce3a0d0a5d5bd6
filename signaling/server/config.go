package server

import (
	"cmp"
	"log/slog"
	"net/netip"
	"time"
)

// Config holds a server's settings. The zero value is a drop-in for matchbox.
type Config struct {
	// ClientServer makes the first socket in each room its host. Only the host is
	// told of newcomers, and signals pass only to and from it.
	ClientServer bool

	// MaxConnections is the most sockets on this node; past it, an upgrade gets
	// 503. Zero means 100,000.
	MaxConnections int
	// MaxRooms is the most occupied rooms in the cluster; past it, the first
	// socket of another gets 503. Zero means 100,000.
	MaxRooms int
	// MaxLobbies is the most lobbies in the cluster, empty ones included. Zero
	// means 10,000.
	MaxLobbies int
	// MaxRoomSize is the most sockets in a room, or in one group of a ?next=N
	// room; past it, an upgrade gets 409. Zero means 2,048.
	MaxRoomSize int
	// MaxMessage is the most bytes in a message. A larger one closes its sender.
	// Zero means 64 KiB.
	MaxMessage int
	// MaxQueue is the most bytes that wait for one socket. A reader that falls
	// further behind is dropped. Zero means 2 MiB, and it is never less than
	// four messages.
	MaxQueue int
	// IdleTimeout evicts a socket that sends nothing and answers no ping. The
	// shorter it is, the sooner a dead player stops holding a seat, and the
	// likelier a short outage ends a live one's socket. Zero means 30 s.
	IdleTimeout time.Duration
	// Settle is how long after it starts the server tells newcomers that the
	// members of running rooms may still be redialling. A newcomer that finds
	// nobody waits that out before it founds a room. Zero means 3 s, and a
	// negative value suits a server that never restarts under its players.
	Settle time.Duration
	// SeatHold is how long a Dunlin player's seat in a lobby or a match is kept
	// once its socket is lost. The longer it is, the longer a player who has
	// crashed keeps a newcomer out. Zero means 1 min.
	SeatHold time.Duration

	// MaxPerAddress is the most sockets from one IPv4 address or IPv6 /64; past
	// it, an upgrade gets 429. Players behind one NAT share it. Zero means 1,024.
	MaxPerAddress int
	// RequestRate is the upgrades and API calls that an address may make each
	// second, with ten seconds' worth in a burst. Zero means 50.
	RequestRate int
	// MessageRate is the messages that a socket may send each second, with ten
	// seconds' worth in a burst. Each 4 KiB counts as one more. A faster sender is
	// slowed, and loses nothing. Zero means 100.
	MessageRate int
	// LimitLoopback applies the three limits above to loopback clients too.
	LimitLoopback bool
	// TrustedProxies are the peers whose X-Forwarded-For header is believed.
	// Empty means a proxy on this machine, unless LimitLoopback is set.
	TrustedProxies []netip.Prefix

	// Origins are the web pages that may connect, such as "https://example.com"
	// or "https://*.example.com". Empty means all. Native clients send no origin,
	// and are always let through.
	Origins []string
	// TokenSecret, if set, makes the server demand a JWT signed with it by HS256.
	// See [Token].
	TokenSecret string
	// TokenAudience, if set, must be in every token's aud claim. Otherwise a token
	// needs no such claim, but one that it has must name "dunlin".
	TokenAudience string
	// AllowGuests lets in those who have no token at all, so that tokens serve
	// only to name players.
	AllowGuests bool

	// Secret seals lobby tickets and encrypts the cluster. Tickets outlive a
	// restart only if it does.
	Secret string
	// SecretFile stands in for an empty Secret. It is read, or made, when the
	// first lobby needs it. With neither, the secret lasts as long as the server.
	SecretFile string
	// TicketTTL is how long a lobby's tickets and owner keys last. Zero means 24 h.
	TicketTTL time.Duration

	// ICEURLs are the stun:, turn: and turns: URLs that clients are offered.
	ICEURLs []string
	// TURNSecret signs TURN credentials. It is the secret of an embedded relay,
	// or coturn's static-auth-secret. Without it, only STUN is offered.
	TURNSecret string
	// TURNTTL is how long a TURN credential can open new relays. Sockets get
	// fresh ones in good time. Zero means 1 h.
	TURNTTL time.Duration

	// Logger may be nil. It is never given a token, ticket, password or code.
	Logger *slog.Logger
}

func (c Config) withDefaults() Config {
	c.MaxConnections = cmp.Or(c.MaxConnections, 100_000)
	c.MaxRooms = cmp.Or(c.MaxRooms, 100_000)
	c.MaxLobbies = cmp.Or(c.MaxLobbies, 10_000)
	c.MaxRoomSize = cmp.Or(c.MaxRoomSize, 2048)
	c.MaxMessage = cmp.Or(c.MaxMessage, 64<<10)
	c.MaxQueue = max(cmp.Or(c.MaxQueue, 2<<20), 4*c.MaxMessage)
	c.IdleTimeout = cmp.Or(c.IdleTimeout, 30*time.Second)
	c.Settle = min(cmp.Or(c.Settle, 3*time.Second), time.Minute)
	c.SeatHold = cmp.Or(c.SeatHold, time.Minute)
	c.MaxPerAddress = cmp.Or(c.MaxPerAddress, 1024)
	c.RequestRate = cmp.Or(c.RequestRate, 50)
	c.MessageRate = cmp.Or(c.MessageRate, 100)
	c.TicketTTL = cmp.Or(c.TicketTTL, 24*time.Hour)
	c.TURNTTL = cmp.Or(c.TURNTTL, time.Hour)
	c.Logger = cmp.Or(c.Logger, slog.New(slog.DiscardHandler))
	if len(c.TrustedProxies) == 0 && !c.LimitLoopback {
		// Loopback is exempt from the limits, so it has nothing to gain by lying.
		c.TrustedProxies = []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("::1/128")}
	}
	return c
}

// burstSeconds is how many seconds' worth of a rate may be spent at once.
const burstSeconds = 10
