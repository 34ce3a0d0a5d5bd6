package lobby

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

const (
	// maxAnswer bounds the body of a response.
	maxAnswer = 8 << 20
	// A call that is told "later" is repeated after firstPause, and then after
	// twice as long each time, up to lastPause.
	firstPause, lastPause = 250 * time.Millisecond, 2 * time.Second
)

var errNoLobbies = errors.New("the answer is not from a server with lobbies")

// answer is the body of a successful call.
type answer interface {
	// complete makes any socket's URL absolute. It reports false if the body is
	// some other JSON, which is what a redirected POST brings back in a browser.
	complete(server string) bool
}

func (t *Ticket) complete(server string) bool {
	ok := t.URL != ""
	t.URL = server + t.URL
	return ok
}

func (o *Ownership) complete(server string) bool { return o.Status == nil || o.Status.complete(server) }
func (r *Room) complete(string) bool             { return r.Code != "" }
func (p *Page) complete(string) bool             { return p.Rooms != nil }

// temporary reports whether the same request may soon succeed.
func (e *Error) temporary() bool { return e.Status == http.StatusTooManyRequests || e.Status/100 == 5 }

func (c Client) call(ctx context.Context, method, path string, body any, into answer) error {
	if !strings.HasPrefix(c.URL, "http") && !strings.HasPrefix(c.URL, "ws") {
		return fmt.Errorf("bad server URL %q: want http://host:port or https://host:port", c.URL)
	}
	var encoded []byte
	if body != nil {
		encoded, _ = json.Marshal(body) // every body is strings and numbers
	}
	for pause := firstPause; ; pause *= 2 {
		err := c.try(ctx, method, path, encoded, into)
		refusal, refused := errors.AsType[*Error](err)
		// A player who keeps giving the wrong password should be told to slow down.
		if !refused || !refusal.temporary() || refusal.Code == "too_many_guesses" || pause > lastPause {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return err
		}
	}
}

func (c Client) try(ctx context.Context, method, path string, body []byte, into answer) error {
	server := withScheme("http", strings.TrimSuffix(c.URL, "/"))
	request, err := http.NewRequestWithContext(ctx, method, server+path, bytes.NewReader(body))
	if err != nil {
		return fmt.Errorf("bad server URL %q", c.URL) // err would quote the code
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.Token != nil {
		token, err := c.Token(ctx)
		if err != nil {
			return fmt.Errorf("get an access token: %w", err)
		}
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := cmp.Or(c.HTTP, &http.Client{Timeout: 10 * time.Second}).Do(request)
	if err != nil {
		return errors.Unwrap(err) // the wrapper quotes the URL, and so the code
	}
	defer response.Body.Close()

	// A socket cannot follow a redirect, so tickets name the server that answered.
	if last := response.Request; last != nil && last.Response != nil {
		server, _, _ = strings.Cut(last.URL.String(), "/v1/")
		if last.Method != method {
			return fmt.Errorf("%s redirects to %s://%s, which turns a %s into a GET; use that address", c.URL, last.URL.Scheme, last.URL.Host, method)
		}
	}
	decoder := json.NewDecoder(io.LimitReader(response.Body, maxAnswer))
	if response.StatusCode/100 != 2 {
		refusal := &Error{Status: response.StatusCode}
		if decoder.Decode(refusal) != nil || refusal.Code == "" {
			refusal.Message = errNoLobbies.Error()
		}
		return refusal
	}
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("%w: %w", errNoLobbies, err)
	}
	if !into.complete(withScheme("ws", server)) {
		return errNoLobbies
	}
	return nil
}

// withScheme returns a URL under the scheme "http" or "ws", or its TLS twin.
func withScheme(scheme, url string) string {
	return scheme + strings.TrimPrefix(strings.TrimPrefix(url, "http"), "ws")
}
