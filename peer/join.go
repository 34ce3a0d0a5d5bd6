package peer

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/dunlin/dunlin/signaling"
)

// Join enters the room at url, such as "ws://localhost:3536/meadow", and founds it
// if it is empty. It returns once the peer has a domain, the room's time and the
// world. The first [Peer.Update] has the events for what is already there.
func Join(ctx context.Context, url string, cfg Config) (*Peer, error) {
	p, err := Connect(url, cfg)
	if err != nil {
		return nil, err
	}
	err = p.driver.Wait(ctx, func() bool { return p.node.Ready() || p.node.Err() != nil })
	if err != nil {
		err = fmt.Errorf("join %s: %w", redact(url), err)
	} else {
		p.early, err = len(p.Update()), p.err
	}
	if err != nil {
		_ = p.Close() // The failure to join is the one to report.
		return nil, err
	}
	return p, nil
}

// Connect starts to join, and does not wait. Call [Peer.Update] each frame until
// [Peer.State] is no longer Connecting. If it is Closed, [Peer.Err] says why.
func Connect(url string, cfg Config) (*Peer, error) {
	if err := checkURL(url, cfg); err != nil {
		return nil, err
	}
	p, err := start(cfg)
	if err == nil {
		p.dial(url)
	}
	return p, err
}

// Offline starts a world with no server and no other players. [Peer.Open] lets others in later.
func Offline(cfg Config) (*Peer, error) {
	p, err := start(cfg)
	if err != nil {
		return nil, err
	}
	now := p.driver.Lock()
	p.node.Found(now)
	p.driver.Unlock()
	p.early = len(p.Update())
	return p, nil
}

// Open connects an offline world to a room on a signal server. If players are
// there already, the two rooms merge. The server is dialled until it answers.
func (p *Peer) Open(url string) error {
	if p.url != "" || p.state == Closed {
		return fmt.Errorf("open %s: %w: the peer is not offline", redact(url), ErrInvalid)
	}
	if err := checkURL(url, p.cfg); err != nil {
		return err
	}
	p.dial(url)
	return nil
}

func (p *Peer) dial(url string) {
	p.url = url
	now := p.driver.Lock()
	defer p.driver.Unlock()
	p.driver.Target(url)
	p.node.Connect(now)
}

func checkURL(raw string, cfg Config) error {
	u, err := url.Parse(raw)
	switch {
	case cfg.Signaling != nil || cfg.Driver != nil:
	case err == nil && u.Scheme == "lan":
		return fmt.Errorf("join %s: %w: a lan:// room needs Config.Signaling from package lan", redact(raw), ErrInvalid)
	case err != nil || u.Scheme != "ws" && u.Scheme != "wss" || u.Host == "":
		return fmt.Errorf("join %s: %w: want a URL like ws://host:port/room", redact(raw), ErrInvalid)
	}
	return nil
}

// redact drops the parts of a URL that can hold a secret.
func redact(raw string) string {
	u, err := url.Parse(raw)
	if err != nil {
		return "(a malformed URL)"
	}
	u.User, u.RawQuery, u.Fragment = nil, "", ""
	return u.String()
}

// joinError makes a room that the server finds full match one that its host does.
func joinError(err error) error {
	const statusConflict = 409
	if refused, ok := errors.AsType[*signaling.RefusedError](err); ok && refused.Status == statusConflict {
		return fmt.Errorf("%w: %w", ErrRoomFull, err)
	}
	return err
}
