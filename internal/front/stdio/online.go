package stdio

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/dunlin/dunlin/peer"
)

// openPatience is how long the open op waits for the server. The peer goes on dialling afterwards.
const openPatience = 10 * time.Second

var errNotOffline = errors.New("this peer is in a room already")

// CheckURL returns why text cannot name a room, or nil. It never quotes text, which may hold a ticket.
func CheckURL(text string) error {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || u.Scheme != "ws" && u.Scheme != "wss" && (u.Scheme != "lan" || u.Port() == "") {
		return errors.New("bad URL: want ws://host:port/room, wss://host:port/room or lan://host:port/room")
	}
	return nil
}

// openRoom takes an offline world to a room, and waits until the server has let it in.
func openRoom(p *peer.Peer, r request) (wait, error) {
	if err := CheckURL(r.URL); err != nil {
		return wait{}, err
	}
	if err := p.Open(r.URL); err != nil {
		return wait{}, err
	}
	began := time.Now()
	return wait{poll: func() *outcome {
		stats := p.Stats()
		switch {
		case stats.ServerConnected:
			return &outcome{}
		case stats.ServerRefusal != nil || time.Since(began) > openPatience:
			return &outcome{err: fmt.Errorf("open the world: %w", cmp.Or(stats.ServerRefusal, peer.ErrServerUnreachable))}
		}
		return nil
	}}, nil
}

// joinRoom enters a room with a new peer. The offline world stays until that has a seat, so a failure loses nothing.
func (s *Session) joinRoom(offline *peer.Peer, r request) (wait, error) {
	if err := CheckURL(r.URL); err != nil {
		return wait{}, err
	}
	if offline.State() != peer.Alone {
		return wait{}, errNotOffline
	}
	p, err := s.options.Connect(r.URL)
	if err != nil {
		return wait{}, err
	}
	abandon := func() { _ = p.Close() } // It has written nothing that could be lost.
	return wait{abandon: abandon, poll: func() *outcome {
		events := p.Update()
		switch {
		case p.State() == peer.Connecting:
			return nil
		case p.State() == peer.Closed || offline.State() != peer.Alone:
			abandon()
			return &outcome{err: cmp.Or(p.Err(), errNotOffline)}
		}
		s.Flush()
		s.inbox.close(offline)
		_ = offline.Close() // An offline world has nobody to deliver to.
		s.begin(p, events)
		return &outcome{}
	}}, nil
}
