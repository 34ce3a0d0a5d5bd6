package signaling

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"
	"unicode"
)

// WebSocket dials a matchbox-compatible server at a ws:// or wss:// URL. The
// zero value works. In a browser it uses the browser's own WebSocket.
type WebSocket struct {
	// Token returns an access token, for a server that demands one. It is
	// called for every dial, so a long game can renew its token. A fixed token
	// can go in the URL instead, as ?token=.
	Token func(context.Context) (string, error)

	// KeepAlive is how often the socket shows that it is alive. Outside a
	// browser, a server that answers nothing for three times as long counts as
	// gone. Zero means 10 s.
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
	// A stock server ignores these: send ICE servers, and introduce peers again
	// when a split cluster heals.
	u.RawQuery = strings.TrimPrefix(u.RawQuery+"&ice=1&reunite=1", "&")
	u.Fragment = ""

	ctx, cancel := context.WithTimeout(ctx, cmp.Or(d.Timeout, 10*time.Second))
	defer cancel()
	var token string
	if d.Token != nil {
		if token, err = d.Token(ctx); err != nil {
			return nil, fmt.Errorf("get an access token: %w", err)
		}
	}
	d.KeepAlive = cmp.Or(d.KeepAlive, 10*time.Second)
	t, err := d.open(ctx, u, token)
	if err != nil {
		return nil, err
	}
	s, err := greet(ctx, t, d.KeepAlive)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// maxReason bounds the bytes of a refusal that are read.
const maxReason = 1024

// refusal turns the HTTP answer to an upgrade into an error. Only a client
// error is final, and not one of those that mean "later".
func refusal(status int, body []byte) error {
	var answer struct{ Message string }
	reason := "no reason given"
	if json.Unmarshal(body, &answer) == nil && answer.Message != "" {
		reason = answer.Message
	} else if line, _, _ := strings.Cut(strings.TrimSpace(string(body)), "\n"); line != "" && line[0] != '<' {
		reason = line
	}
	reason = printable(reason)

	const requestTimeout, tooEarly, tooManyRequests = 408, 425, 429
	if status/100 == 4 && status != requestTimeout && status != tooEarly && status != tooManyRequests {
		return &RefusedError{Status: status, Reason: reason}
	}
	return fmt.Errorf("the signal server is unavailable: %s (HTTP %d)", reason, status)
}

// closure turns a close frame into an error. A code of 4000 plus an HTTP client
// error is a refusal that came after the upgrade, such as a ban.
func closure(code int, reason string) error {
	if status := code - 4000; status/100 == 4 {
		return refusal(status, []byte(reason))
	}
	return fmt.Errorf("closed with code %d: %s", code, cmp.Or(printable(reason), "no reason given"))
}

// printable keeps a server's words from driving the terminal that shows them.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return -1
		}
		return r
	}, s)
}
