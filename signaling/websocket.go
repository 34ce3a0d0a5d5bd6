package signaling

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"
)

// WebSocket dials a matchbox-compatible server at a ws:// or wss:// URL. The
// zero value works. In a browser it uses the browser's own WebSocket.
type WebSocket struct {
	// Token returns an access token, for a server that demands one. It is
	// called for every dial, so a long game can renew its token. A fixed token
	// can go in the URL instead, as ?token=.
	Token func(context.Context) (string, error)

	// KeepAlive is how often the socket asks the server for a sign of life. A
	// server counts as gone if its answer takes as long again, plus the time that
	// the dial took. Zero means 2 s.
	KeepAlive time.Duration

	// Timeout bounds a dial, up to the server's greeting. Zero means 10 s.
	Timeout time.Duration

	// TLS is a *tls.Config for wss:// URLs. Nil means the system's roots.
	// A browser ignores it.
	TLS *tlsConfig
}

// Dial joins the room that rawURL names. An answer that another dial would not
// change is a [*RefusedError]. No error quotes the URL's query, which may hold
// a secret.
func (d WebSocket) Dial(ctx context.Context, rawURL string) (Conn, error) {
	u, err := url.Parse(rawURL)
	if err != nil {
		return nil, fmt.Errorf("bad signaling URL: %w", errors.Unwrap(err))
	}
	if u.Scheme != "ws" && u.Scheme != "wss" || u.Host == "" || u.User != nil {
		return nil, errors.New("bad signaling URL: want ws://host:port/room or wss://host:port/room")
	}
	if strings.Contains(rawURL, "#") {
		// No server sees a fragment, so /table#1 and /table#2 would be one room.
		return nil, errors.New("bad signaling URL: a server never sees what follows #; write it as %23")
	}
	// A stock server ignores these: send ICE servers, introduce peers again when
	// a split cluster heals, stamp each signal with its sender, and answer KeepAlive.
	u.RawQuery = strings.TrimPrefix(u.RawQuery+"&ice=1&reunite=1&subject=1&echo=1", "&")
	session, _ := ctx.Value(sessionKey{}).(*Session)
	if session != nil {
		u.RawQuery += "&" + session.query()
	}

	ctx, cancel := context.WithTimeout(ctx, cmp.Or(d.Timeout, 10*time.Second))
	defer cancel()
	var token string
	if d.Token != nil {
		token, err = d.Token(ctx)
		if err != nil {
			return nil, fmt.Errorf("get an access token: %w", err)
		}
	}
	d.KeepAlive = cmp.Or(d.KeepAlive, 2*time.Second)
	began := time.Now()
	t, err := d.open(ctx, u, token)
	if err != nil {
		return nil, err
	}
	s, err := greet(ctx, t, d.KeepAlive, began, session)
	if err != nil {
		return nil, err
	}
	return s, nil
}
