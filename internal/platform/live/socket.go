package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/signaling"
)

// socket is one dial, and the connection that came of it.
type socket struct {
	hangUp context.CancelFunc
	conn   signaling.Conn // nil until the dial succeeds
}

// Target sets the URL that Dial opens.
func (d *Driver) Target(url string) { d.url = url }

// Dial opens a socket to the signal server. Any earlier one is closed, and is
// not heard from again.
func (d *Driver) Dial() {
	if d.life.Err() != nil {
		return
	}
	if d.socket != nil {
		d.socket.hangUp()
	}
	ctx, hangUp := context.WithCancel(d.life)
	s, url := &socket{hangUp: hangUp}, d.url
	d.socket = s
	d.running.Go(func() {
		defer hangUp()
		err := d.listen(ctx, s, url)
		_, refused := errors.AsType[*signaling.RefusedError](err)
		if _, busy := errors.AsType[*signaling.UnavailableError](err); busy {
			err = fmt.Errorf("%w: %w", mesh.ErrServerBusy, err)
		}
		d.fromSocket(s, func(now time.Duration) {
			d.iceServers() // remember the last credentials
			d.socket = nil
			d.machine.SocketClosed(now, err, refused)
		})
	})
}

// listen runs a socket, and returns why it ended.
func (d *Driver) listen(ctx context.Context, s *socket, url string) error {
	conn, err := d.session.Dial(ctx, url)
	if err != nil {
		return err
	}
	d.running.Go(func() {
		<-ctx.Done()
		if d.life.Err() != nil {
			d.session.Leave() // Any other close may be followed by a redial, so the server keeps the seat.
		}
		_ = conn.Close()
	})
	d.fromSocket(s, func(now time.Duration) {
		s.conn = conn
		d.machine.SocketOpened(now, string(conn.ID()))
		d.machine.SocketGreeted(now, mesh.Greeting(d.session.Greeting()))
	})
	for {
		event, err := conn.Receive()
		if err != nil {
			return err
		}
		d.fromSocket(s, func(now time.Duration) {
			switch id := string(event.Peer); event.Kind {
			case signaling.NewPeer:
				d.machine.SocketJoined(now, id)
			case signaling.PeerLeft:
				d.machine.SocketLeft(now, id)
			case signaling.Signal:
				if event.Subject != "" {
					d.machine.SocketNamed(now, id, event.Subject)
				}
				d.machine.SocketData(now, id, event.Data)
			}
		})
	}
}

// fromSocket gives the machine an input, unless s has been replaced.
func (d *Driver) fromSocket(s *socket, input func(now time.Duration)) {
	now := d.Lock()
	defer d.Unlock()
	if d.socket == s {
		input(now)
	}
}

// Tell sends a JSON value to another socket. With no socket open it is dropped.
func (d *Driver) Tell(to string, data []byte) {
	if d.socket == nil || d.socket.conn == nil {
		return
	}
	// A Conn may keep what it is given, and the mesh reuses its buffers.
	if err := d.socket.conn.Send(signaling.PeerID(to), slices.Clone(data)); err != nil {
		d.config.Logger.Debug("dropped a signal", "to", to, "err", err)
	}
}

// iceServers returns the configured servers, then those that the room offers.
func (d *Driver) iceServers() []signaling.ICEServer {
	if d.socket != nil && d.socket.conn != nil {
		d.offered = d.socket.conn.ICEServers()
	}
	return slices.Concat(d.config.ICEServers, d.offered)
}
