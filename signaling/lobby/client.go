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
	"net/url"
	"strconv"
	"strings"
	"time"
)

// Client calls one signal server, or one cluster of them. A refusal is an
// [*Error].
type Client struct {
	// URL is the server's address, in http, https, ws or wss.
	URL string
	// Token returns an access token, for a server that takes them.
	Token func(context.Context) (string, error)
	// HTTP makes the requests. Nil means a client that gives up after 10 s.
	HTTP *http.Client
}

// maxAnswer bounds the body of a response.
const maxAnswer = 8 << 20

// Create opens a lobby. One that stays empty for two minutes is forgotten.
func (c Client) Create(ctx context.Context, settings Settings) (*Owner, error) {
	var status Status
	if err := c.call(ctx, http.MethodPost, "", settings, &status); err != nil {
		return nil, fmt.Errorf("create a lobby: %w", err)
	}
	status.URL = c.address("ws") + status.URL
	return &Owner{Ticket: status.Ticket, client: c, key: status.OwnerKey}, nil
}

// Reclaim returns the owner of a lobby, given what [Owner.Key] last returned.
func (c Client) Reclaim(ctx context.Context, code, key string) (*Owner, error) {
	owner := &Owner{Ticket: Ticket{Room: Room{Code: code}}, client: c, key: key}
	status, err := owner.Update(ctx, Change{})
	if err != nil {
		return nil, err
	}
	owner.Ticket = status.Ticket
	return owner, nil
}

// List returns a page of the lobbies that the caller may see.
func (c Client) List(ctx context.Context, filter Filter) (Page, error) {
	query := url.Values{"name": {filter.Name}, "after": {filter.After}, "open": {strconv.FormatBool(filter.Open)}}
	if filter.Limit != 0 {
		query.Set("limit", strconv.Itoa(filter.Limit))
	}
	for key, value := range filter.Metadata {
		query.Set("meta."+key, value)
	}
	var page Page
	if err := c.call(ctx, http.MethodGet, "?"+query.Encode(), nil, &page); err != nil {
		return Page{}, fmt.Errorf("list lobbies: %w", err)
	}
	return page, nil
}

// Get describes the lobby with this code, listed or not.
func (c Client) Get(ctx context.Context, code string) (Room, error) {
	var room Room
	if err := c.call(ctx, http.MethodGet, segment(code), nil, &room); err != nil {
		return Room{}, fmt.Errorf("find a lobby: %w", err)
	}
	return room, nil
}

// Join asks for a ticket. The password is empty for a lobby that has none.
func (c Client) Join(ctx context.Context, code, password string) (Ticket, error) {
	var ticket Ticket
	if err := c.call(ctx, http.MethodPost, segment(code)+"/join", map[string]string{"password": password}, &ticket); err != nil {
		return Ticket{}, fmt.Errorf("join a lobby: %w", err)
	}
	ticket.URL = c.address("ws") + ticket.URL
	return ticket, nil
}

// segment keeps whatever a player typed as a code within one path segment.
func segment(code string) string {
	return "/" + cmp.Or(url.PathEscape(strings.Trim(code, ". ")), "-")
}

// address is the server's URL under the scheme "http" or "ws", or its TLS twin.
func (c Client) address(scheme string) string {
	rest := strings.TrimPrefix(strings.TrimPrefix(c.URL, "http"), "ws")
	return scheme + strings.TrimSuffix(rest, "/")
}

func (c Client) call(ctx context.Context, method, path string, body, answer any) error {
	if !strings.HasPrefix(c.URL, "http") && !strings.HasPrefix(c.URL, "ws") {
		return fmt.Errorf("bad server URL %q: want http://host:port or https://host:port", c.URL)
	}
	var encoded bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&encoded).Encode(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.address("http")+"/v1/rooms"+path, &encoded)
	if err != nil {
		return err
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

	decoder := json.NewDecoder(io.LimitReader(response.Body, maxAnswer))
	if response.StatusCode/100 == 2 {
		return decoder.Decode(answer)
	}
	refusal := &Error{Status: response.StatusCode}
	if decoder.Decode(refusal) != nil || refusal.Code == "" {
		refusal.Message = "the answer is not from a server with lobbies"
	}
	return refusal
}
