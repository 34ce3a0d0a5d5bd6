package server

import (
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/gorilla/websocket"
	"golang.org/x/time/rate"

	"github.com/dunlin/dunlin/signaling/internal/roster"
)

// socket is one client. While idle it costs a goroutine, a read buffer and a
// timer.
type socket struct {
	server *Server
	addr   netip.Addr
	seat   roster.Request
	out    outbox

	// The extensions that it asked for.
	wantsICE, wantsSubjects, wantsEcho, reunites bool

	// Set once, by seated and by the upgrade.
	id      uuid.UUID
	prefix  []byte // how its signals begin, as others get them
	stamped []byte // the same, for those who want subjects

	heard     atomic.Int64 // the uptime of the last message
	hasRecord bool         // guarded by the hub's lock

	// The reading goroutine's own.
	limiter   *rate.Limiter // nil if exempt
	unflushed []*socket     // those given signals since the last read
	echoed    time.Duration // the uptime of the last echo

	iceDue time.Duration // the timer's own
}

// costUnit is the bytes of a message that count as one more against its rate.
const costUnit = 4 << 10

var started = time.Now()

// uptime is a monotonic clock that fits in an atomic.
func uptime() time.Duration { return time.Since(started) }

func newSocket(server *Server, r request, seat roster.Request) *socket {
	query, config := r.URL.Query(), &server.config
	s := &socket{
		server:        server,
		addr:          r.addr,
		wantsICE:      query.Get("ice") == "1" && len(config.ICEURLs) > 0,
		reunites:      query.Get("reunite") == "1",
		wantsSubjects: query.Get("subject") == "1",
		wantsEcho:     query.Get("echo") == "1",
		seat:          seat,
	}
	s.out.init(config.MaxQueue)
	if !server.addresses.exempt(r.addr) {
		burst := max(burstSeconds*config.MessageRate, 1+config.MaxMessage/costUnit)
		s.limiter = rate.NewLimiter(rate.Limit(config.MessageRate), burst)
	}
	return s
}

// seated gives the socket its id, and queues the greeting ahead of any event.
func (s *socket) seated(m roster.Member) {
	s.id, s.prefix, s.stamped = m.ID, signalPrefix(m.ID, ""), signalPrefix(m.ID, m.Player)
	greeting := `{"IdAssigned":"` + m.ID.String() + `"`
	if s.wantsEcho {
		greeting += `,"Echo":true`
	}
	if m.Session != "" {
		greeting += "," + s.server.welcome(s.seat).field()
	}
	if s.wantsICE {
		greeting += "," + s.iceField()
	}
	s.send([]byte(greeting + "}"))
}

func (s *socket) NewPeer(id uuid.UUID)  { s.send([]byte(`{"NewPeer":"` + id.String() + `"}`)) }
func (s *socket) PeerLeft(id uuid.UUID) { s.send([]byte(`{"PeerLeft":"` + id.String() + `"}`)) }
func (s *socket) Reunites() bool        { return s.reunites }

// Replaced is final only if another program has taken the seat. Were a session's
// dials to cross on the way here, it would otherwise shut itself out.
func (s *socket) Replaced(redial bool) {
	if redial {
		s.end(endRedialled)
	} else {
		s.end(endReplaced)
	}
}

// send queues a text message.
func (s *socket) send(parts ...[]byte) { s.out.push(websocket.TextMessage, parts...) }

// end closes the socket, from any goroutine. Only the first reason counts.
func (s *socket) end(why *ending) { s.out.end(why) }

// serve reads until the socket ends, and then takes it down.
func (s *socket) serve(ws *websocket.Conn, conn *corkedConn) {
	s.out.open(ws, conn)
	s.handleControlFrames(ws)
	s.heard.Store(int64(uptime()))
	watchdog := s.watch()

	var err error
	for first := true; err == nil && !s.out.ended(); first = false {
		err = s.readMessage(ws, first && s.seat.Room.Lobby && s.seat.Session != "")
	}
	s.end(endingFor(err))
	s.flushOthers()
	s.server.release(s)
	s.server.hub.leave(s, s.out.why.Load().mayReturn())
	why := s.out.finish()
	watchdog.Stop()

	s.server.metrics.closed.WithLabelValues(why.label).Inc()
	s.server.log.Debug("socket closed", "peer", s.id, "reason", why.label)
	s.server.untrack(s)
}

// watch starts the timer that pings a quiet socket, evicts a silent one, and
// renews TURN credentials.
func (s *socket) watch() *time.Timer {
	config := &s.server.config
	period := config.IdleTimeout / 3
	if s.wantsICE {
		period = min(period, config.TURNTTL/4)
		s.iceDue = uptime() + config.TURNTTL/4
	}
	var timer atomic.Pointer[time.Timer]
	timer.Store(time.AfterFunc(time.Hour, func() {
		now := uptime()
		quiet := now - time.Duration(s.heard.Load())
		if quiet >= config.IdleTimeout {
			s.end(endIdle)
		}
		if s.out.ended() {
			return
		}
		if quiet >= period/2 {
			s.out.push(websocket.PingMessage)
		}
		if s.wantsICE && now >= s.iceDue {
			s.iceDue = now + config.TURNTTL/4
			s.send([]byte("{" + s.iceField() + "}"))
		}
		timer.Load().Reset(min(period, config.IdleTimeout-quiet))
	}))
	timer.Load().Reset(period)
	return timer.Load()
}
