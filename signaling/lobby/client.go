package lobby

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// Client calls one signal server, or one cluster of them. A refusal is an
// [*Error]. An answer that means "later", as in a deploy, is retried for four seconds.
type Client struct {
	// URL is the server's address, in http, https, ws or wss.
	URL string
	// Token returns an access token, for a server that takes them.
	Token func(context.Context) (string, error)
	// HTTP makes the requests. Nil means a client that gives up after 10 s.
	HTTP *http.Client
}

// Create opens a lobby. One that stays empty for two minutes is forgotten.
func (c Client) Create(ctx context.Context, settings Settings) (*Owner, error) {
	var status Status
	if err := c.call(ctx, http.MethodPost, "/v1/rooms", settings, &status); err != nil {
		return nil, fmt.Errorf("create a lobby: %w", err)
	}
	return &Owner{Ticket: status.Ticket, client: c, key: status.OwnerKey, url: status.URL}, nil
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
	if err := c.call(ctx, http.MethodGet, "/v1/rooms?"+query.Encode(), nil, &page); err != nil {
		return Page{}, fmt.Errorf("list lobbies: %w", err)
	}
	return page, nil
}

// Get describes the lobby with this code, listed or not.
func (c Client) Get(ctx context.Context, code string) (Room, error) {
	var room Room
	if err := c.call(ctx, http.MethodGet, lobbyPath(code), nil, &room); err != nil {
		return Room{}, fmt.Errorf("find a lobby: %w", err)
	}
	return room, nil
}

// Join asks for a ticket. The password is empty for a lobby that has none.
func (c Client) Join(ctx context.Context, code, password string) (Ticket, error) {
	var ticket Ticket
	if err := c.call(ctx, http.MethodPost, lobbyPath(code)+"/join", map[string]string{"password": password}, &ticket); err != nil {
		return Ticket{}, fmt.Errorf("join a lobby: %w", err)
	}
	return ticket, nil
}

// Match returns a ticket for the fullest open public lobby that suits the wish,
// or for a new one. The seat is kept for 15 s.
func (c Client) Match(ctx context.Context, wish Wish) (Ticket, error) {
	var ticket Ticket
	if err := c.call(ctx, http.MethodPost, "/v1/match", wish, &ticket); err != nil {
		return Ticket{}, fmt.Errorf("find a match: %w", err)
	}
	return ticket, nil
}

// NameHost tells the server which player hosts the game, as the holder of ticket
// sees it. The lobby passes to a player whom its owner names. Once an owner has
// named anyone, and from the start in a quick match, it also passes to one whom
// most of its players name. Package lobbyhost makes these calls for a game.
func (c Client) NameHost(ctx context.Context, ticket Ticket, host string) (Ownership, error) {
	var ownership Ownership
	vote := map[string]string{"ticket": credential(ticket.URL), "host": host}
	if err := c.call(ctx, http.MethodPost, lobbyPath(ticket.Room.Code)+"/host", vote, &ownership); err != nil {
		return Ownership{}, fmt.Errorf("name a lobby's host: %w", err)
	}
	return ownership, nil
}

// credential returns the sealed ticket in a socket's URL.
func credential(socketURL string) string {
	u, err := url.Parse(socketURL)
	if err != nil {
		return ""
	}
	return u.Query().Get("ticket")
}

// lobbyPath keeps whatever a player typed as a code within one path segment.
func lobbyPath(code string) string {
	return "/v1/rooms/" + cmp.Or(url.PathEscape(strings.Trim(code, ". ")), "-")
}
