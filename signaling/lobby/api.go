// Package lobby is the client for a signal server's lobbies: rooms that can be
// listed, capped, protected and moderated.
//
// Creating or joining a lobby yields a [Ticket], whose URL is dialled like any
// other room's. The types here are also the JSON of the HTTP API under /v1/.
package lobby

import "fmt"

// Settings describe a new lobby. The zero value is a public one.
type Settings struct {
	// Name is for display: at most 128 bytes.
	Name string `json:"name,omitempty"`
	// Metadata is for display and for filters: at most 32 keys and 2 KiB.
	Metadata map[string]string `json:"metadata,omitempty"`
	// MaxPlayers caps the lobby. Zero means the server's limit for any room.
	MaxPlayers int `json:"max_players,omitempty"`
	// Unlisted leaves the lobby out of listings, so only its code leads to it.
	Unlisted bool `json:"unlisted,omitempty"`
	// Password, if not empty, is needed to join.
	Password string `json:"password,omitempty"`
	// FriendsOnly shows and opens the lobby only to its owner and to the token
	// subjects in Allow, of which there may be 128.
	FriendsOnly bool     `json:"friends_only,omitempty"`
	Allow       []string `json:"allow,omitempty"`
}

// Wish says what kind of lobby [Client.Match] should find.
type Wish struct {
	// Metadata must all be equal in the lobby's. A new lobby is given it.
	Metadata map[string]string `json:"metadata,omitempty"`
	// MaxPlayers must be the lobby's cap. Zero means any, and for a new lobby the
	// server's limit for any room.
	MaxPlayers int `json:"max_players,omitempty"`
}

// Room is what anyone who can see a lobby learns of it. Players counts sockets,
// so a lobby that is holding a seat is full with fewer than MaxPlayers.
type Room struct {
	// Code names the lobby in eight characters. Case does not matter.
	Code        string            `json:"code"`
	Name        string            `json:"name"`
	Metadata    map[string]string `json:"metadata,omitempty"`
	Players     int               `json:"players"`
	MaxPlayers  int               `json:"max_players"`
	Unlisted    bool              `json:"unlisted"`
	HasPassword bool              `json:"has_password"`
	FriendsOnly bool              `json:"friends_only"`
	Locked      bool              `json:"locked"`
}

// Filter selects lobbies. The zero value selects the first page of all.
type Filter struct {
	// Name must occur in the lobby's name, in either case.
	Name string
	// Metadata must all be equal in the lobby's.
	Metadata map[string]string
	// Open leaves out the full, the locked, and those that all have left.
	Open bool
	// Limit is the size of a page, up to 200. Zero means 50.
	Limit int
	// After is the previous page's Next.
	After string
}

// Page is part of a listing, in order of code.
type Page struct {
	Rooms []Room `json:"rooms"`
	// Next is empty on the last page.
	Next string `json:"next,omitempty"`
}

// Ticket lets one player into a lobby, and back in after a lost connection, a
// lock, or a restart of the server.
type Ticket struct {
	Room Room `json:"room"`
	// Player is the token's subject, or a name that starts with "guest:".
	Player string `json:"player"`
	// URL is the socket to dial. It holds the credential, so keep it private.
	// The server sends it relative to its own address.
	URL string `json:"url"`
}

// Change is an owner's edit. What it leaves out stays as it is.
type Change struct {
	Name *string `json:"name,omitempty"`
	// Metadata is merged in. An empty value removes its key.
	Metadata map[string]string `json:"metadata,omitempty"`
	// Locked keeps out newcomers. Those who have a ticket or a seat can still return.
	Locked *bool `json:"locked,omitempty"`
	// Allow and Disallow edit the list of a friends-only lobby.
	Allow    []string `json:"allow,omitempty"`
	Disallow []string `json:"disallow,omitempty"`
	// Ban closes these players' sockets and voids their tickets. A banned
	// guest's address gets no new ticket, unless a welcome guest shares it. A
	// lobby holds 128 bans.
	Ban   []string `json:"ban,omitempty"`
	Unban []string `json:"unban,omitempty"`
}

// Status is the owner's view of a lobby.
type Status struct {
	Ticket
	// OwnerKey is the right to change the lobby. It also holds the lobby as it
	// is now, from which a server that has restarted rebuilds it.
	OwnerKey string   `json:"owner_key"`
	Members  []Member `json:"members"`
	Allowed  []string `json:"allowed,omitempty"`
	Banned   []string `json:"banned,omitempty"`
}

// Ownership is the answer to a player who names its game's host.
type Ownership struct {
	// Owner is the player who now owns the lobby. It is empty for a quick match
	// whose players have yet to agree.
	Owner string `json:"owner"`
	// Status is nil for all but the owner.
	Status *Status `json:"status,omitempty"`
}

// Member is a socket in a lobby.
type Member struct {
	Peer   string `json:"peer"`
	Player string `json:"player"`
}

// Error is the body of every refusal that a signal server makes. errors.Is
// compares codes.
type Error struct {
	Status  int    `json:"-"`
	Code    string `json:"error"`
	Message string `json:"message"`
}

// The refusals that a player can do something about.
var (
	ErrNotFound      = &Error{404, "not_found", "there is no such lobby"}
	ErrWrongPassword = &Error{403, "wrong_password", "the password is wrong"}
	ErrNotInvited    = &Error{403, "not_invited", "this lobby is for its owner's friends"}
	ErrBanned        = &Error{403, "banned", "this player is banned from the lobby"}
	ErrNotOwner      = &Error{403, "not_owner", "another player owns the lobby now"}
	ErrFull          = &Error{409, "room_full", "room is full"}
	ErrLocked        = &Error{423, "locked", "the lobby is locked"}
)

func (e *Error) Error() string { return fmt.Sprintf("%s (HTTP %d)", e.Message, e.Status) }

// Is reports whether target is an [*Error] with the same code.
func (e *Error) Is(target error) bool {
	other, ok := target.(*Error)
	return ok && other.Code == e.Code
}
