package server

import (
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dunlin/dunlin/signaling/internal/roster"
	"github.com/dunlin/dunlin/signaling/lobby"
)

const (
	maxLobbyName     = 128
	maxMetadataKeys  = 32
	maxMetadataBytes = 2 << 10
	maxListed        = 128 // of friends, and of bans

	// codeAlphabet is Crockford's base 32, which has no look-alikes.
	codeAlphabet = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
	codeLength   = 8

	// A guest's name is this, a digest of its address, a dot, and a random part.
	guestPrefix = "guest:"
)

// lobbyState is one version of a lobby, and never changes once it is shared.
// Every node has a copy, and the owner's key holds another. The highest
// version wins.
type lobbyState struct {
	Code        string            `cbor:"1,keyasint"`
	Version     int64             `cbor:"2,keyasint"`
	Owner       string            `cbor:"3,keyasint"`
	Name        string            `cbor:"4,keyasint,omitempty"`
	Metadata    map[string]string `cbor:"5,keyasint,omitempty"`
	MaxPlayers  int               `cbor:"6,keyasint"`
	Unlisted    bool              `cbor:"7,keyasint,omitempty"`
	Password    []byte            `cbor:"8,keyasint,omitempty"` // a keyed digest
	FriendsOnly bool              `cbor:"9,keyasint,omitempty"`
	Allowed     []string          `cbor:"10,keyasint,omitempty"`
	Banned      []string          `cbor:"11,keyasint,omitempty"`
	Locked      bool              `cbor:"12,keyasint,omitempty"`
}

func newCode() string {
	code := make([]byte, codeLength)
	rand.Read(code)
	for i, b := range code {
		code[i] = codeAlphabet[int(b)%len(codeAlphabet)]
	}
	return string(code)
}

var misreadings = strings.NewReplacer("O", "0", "I", "1", "L", "1", "-", "", " ", "")

// normalCode forgives the ways in which people retype a code.
func normalCode(typed string) string { return misreadings.Replace(strings.ToUpper(typed)) }

func (l *lobbyState) room() roster.Room { return roster.Room{Name: l.Code, Lobby: true} }

func (l *lobbyState) invites(player string) bool {
	return !l.FriendsOnly || player == l.Owner || slices.Contains(l.Allowed, player)
}

// welcomes says whether a player's ticket still holds.
func (l *lobbyState) welcomes(player string) error {
	switch {
	case slices.Contains(l.Banned, player):
		return lobby.ErrBanned
	case !l.invites(player):
		return lobby.ErrNotInvited
	}
	return nil
}

// welcomesNew says whether a player may have a ticket, its password aside. A
// guest has a new name each time, so its ban falls on its address.
func (l *lobbyState) welcomesNew(player string) error {
	if address, _, _ := strings.Cut(player, "."); strings.HasPrefix(player, guestPrefix) &&
		slices.ContainsFunc(l.Banned, func(banned string) bool { return strings.HasPrefix(banned, address+".") }) {
		return lobby.ErrBanned
	}
	if err := l.welcomes(player); err != nil {
		return err
	}
	if l.Locked && player != l.Owner {
		return lobby.ErrLocked
	}
	return nil
}

// changed returns the next version.
func (l *lobbyState) changed(change lobby.Change, now time.Time) (*lobbyState, error) {
	next := *l
	next.Version = max(l.Version+1, now.UnixNano())
	if change.Name != nil {
		next.Name = *change.Name
	}
	if change.Locked != nil {
		next.Locked = *change.Locked
	}
	next.Metadata = map[string]string{}
	maps.Copy(next.Metadata, l.Metadata)
	maps.Copy(next.Metadata, change.Metadata)
	maps.DeleteFunc(next.Metadata, func(_, value string) bool { return value == "" })
	next.Allowed = edited(l.Allowed, change.Allow, change.Disallow)
	next.Banned = edited(l.Banned, change.Ban, change.Unban)
	return &next, next.validate()
}

func edited(list, add, remove []string) []string {
	set := map[string]bool{}
	for _, name := range slices.Concat(list, add) {
		set[name] = true
	}
	for _, name := range remove {
		delete(set, name)
	}
	return slices.Sorted(maps.Keys(set))
}

func (l *lobbyState) validate() error {
	size := 0
	for key, value := range l.Metadata {
		size += len(key) + len(value)
	}
	switch {
	case len(l.Name) > maxLobbyName:
		return badRequest("name is %d bytes; the limit is %d", len(l.Name), maxLobbyName)
	case len(l.Metadata) > maxMetadataKeys || size > maxMetadataBytes:
		return badRequest("metadata has %d keys and %d bytes; the limits are %d and %d", len(l.Metadata), size, maxMetadataKeys, maxMetadataBytes)
	case len(l.Allowed) > maxListed || len(l.Banned) > maxListed:
		return badRequest("a lobby holds at most %d friends and %[1]d bans", maxListed)
	case slices.ContainsFunc(slices.Concat(l.Allowed, l.Banned), func(p string) bool { return p == "" || len(p) > maxSubject }):
		return badRequest("a player's name is 1 to %d bytes", maxSubject)
	case len(l.Allowed) > 0 && !l.FriendsOnly:
		return badRequest("allow has no effect unless the lobby is friends_only")
	case slices.Contains(l.Banned, l.Owner):
		return badRequest("the owner cannot be banned")
	}
	return nil
}

func (l *lobbyState) matches(filter lobby.Filter) bool {
	for key, value := range filter.Metadata {
		if l.Metadata[key] != value {
			return false
		}
	}
	return strings.Contains(strings.ToLower(l.Name), strings.ToLower(filter.Name))
}
