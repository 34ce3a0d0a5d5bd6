package relay

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/netip"
	"sync"
	"time"
)

const (
	// streamGrace is how long a connection may go without an allocation. Anyone
	// can connect, but only the holder of a credential can stay.
	streamGrace = 15 * time.Second
	// writeTimeout ends a connection whose client has stopped reading.
	writeTimeout = 30 * time.Second
	// acceptPause follows a failure to accept, such as running out of descriptors.
	acceptPause = 100 * time.Millisecond
)

// streams is the relay's TCP listener, for players whose networks block UDP. It
// bounds the connections, which pion does not, and closes them with itself.
type streams struct {
	net.Listener
	config Config

	mu      sync.Mutex
	open    map[netip.AddrPort]*stream // nil once closed
	clients map[netip.Prefix]int
}

func newStreams(listener net.Listener, config Config) *streams {
	return &streams{Listener: listener, config: config, open: map[netip.AddrPort]*stream{}, clients: map[netip.Prefix]int{}}
}

// Accept fails only once the listener is closed, since pion never calls it again.
func (l *streams) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil, err
		}
		if err != nil {
			l.config.Logger.Warn("the relay cannot accept a connection", "err", err)
			time.Sleep(acceptPause)
			continue
		}
		if s := l.admit(conn); s != nil {
			return s, nil
		}
		_ = conn.Close()
	}
}

// admit returns nil for a connection that is over a limit.
func (l *streams) admit(conn net.Conn) *stream {
	l.mu.Lock()
	defer l.mu.Unlock()
	client, home := addrPort(conn.RemoteAddr()), household(conn.RemoteAddr())
	if l.open == nil || l.open[client] != nil || !l.config.allows(len(l.open), home, l.clients[home]) {
		return nil
	}
	_ = conn.SetReadDeadline(time.Now().Add(streamGrace))
	s := &stream{Conn: conn, listener: l}
	s.payload = sync.OnceValue(s.unwrap)
	l.open[client] = s
	l.clients[home]++
	return s
}

func (l *streams) forget(s *stream) {
	l.mu.Lock()
	defer l.mu.Unlock()
	client, home := addrPort(s.RemoteAddr()), household(s.RemoteAddr())
	if l.open[client] != s {
		return
	}
	delete(l.open, client)
	l.clients[home]--
	if l.clients[home] == 0 {
		delete(l.clients, home)
	}
}

// allocated lets a client's connection stay, or starts its grace again.
func (l *streams) allocated(client net.Addr, has bool) {
	if _, tcp := client.(*net.TCPAddr); !tcp {
		return
	}
	var deadline time.Time
	if !has {
		deadline = time.Now().Add(streamGrace)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if s := l.open[addrPort(client)]; s != nil {
		_ = s.SetReadDeadline(deadline)
	}
}

func (l *streams) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range l.open {
		_ = s.Conn.Close()
	}
	l.open = nil
	return l.Listener.Close()
}

// stream is one client's connection, in the clear or under TLS.
type stream struct {
	net.Conn
	listener *streams
	payload  func() io.ReadWriter
}

// unwrap tells TLS from TURN by the first byte (RFC 7983), so that an operator
// has one port to open.
func (s *stream) unwrap() io.ReadWriter {
	const tlsHandshake = 22
	if s.listener.config.TLS == nil {
		return s.Conn
	}
	first := make([]byte, 1)
	n, _ := io.ReadFull(s.Conn, first) // the next read meets any error again
	conn := rewound{s.Conn, io.MultiReader(bytes.NewReader(first[:n]), s.Conn)}
	if first[0] == tlsHandshake {
		return tls.Server(conn, s.listener.config.TLS)
	}
	return conn
}

func (s *stream) Read(p []byte) (int, error) { return s.payload().Read(p) }

// Write closes the connection if it fails, as half a message would garble the rest.
func (s *stream) Write(p []byte) (int, error) {
	_ = s.SetWriteDeadline(time.Now().Add(writeTimeout))
	n, err := s.payload().Write(p)
	if err != nil {
		_ = s.Conn.Close()
	}
	return n, err
}

func (s *stream) Close() error {
	s.listener.forget(s)
	return s.Conn.Close()
}

// rewound is a connection whose first byte has been put back.
type rewound struct {
	net.Conn
	reader io.Reader
}

func (r rewound) Read(p []byte) (int, error) { return r.reader.Read(p) }
