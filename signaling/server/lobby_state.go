package server

import (
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/dunlin/dunlin/signaling/internal/roster"
	"github.com/dunlin/dunlin/signaling/lobby"
)

const (
	maxLobbyName     = 128
	maxMetadataKeys  = 32
	maxMetadataBytes = 2 << 10
	maxListed        = 128 // of friends, and of bans
	maxInsiders      = 512 // the most members that a game has

	// codeAlphabet is Crockford's base 32, which has no look-alikes.
	codeAlphabet = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
	codeLength   = 8

	// A guest's name is this, a digest of its address, a dot, and a random part.
	guestPrefix = "guest:"
)

// lobbyState is one version of a lobby, and never changes once it is shared.
// Every node has a copy, and the owner's key holds another. Copies
// that differ are merged, so no change is lost.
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
	// Insiders are the seats that were taken when the lobby was locked.
	Insiders []string `cbor:"13,keyasint,omitempty"`
	// FollowsHost lets the players pass the lobby to their game's host.
	FollowsHost bool `cbor:"14,keyasint,omitempty"`
	// Stamps has the version at which each of the latest entries was written, by
	// its stampKey. All the others count as written at Floor, or at Version in a
	// key that has neither.
	Stamps map[uint64]int64 `cbor:"15,keyasint,omitempty"`
	Floor  int64            `cbor:"16,keyasint,omitempty"`
	// Created is in nanoseconds, like Version.
	Created int64 `cbor:"17,keyasint,omitempty"`
}

func newCode() string {
	code := make([]byte, codeLength)
	rand.Read(code)
	for i, b := range code {
		code[i] = codeAlphabet[int(b)%len(codeAlphabet)]
	}
	return string(code)
}

var misreadings = strings.NewReplacer("O", "0", "I", "1", "L", "1")

// normalCode forgives the ways in which people retype or paste a code: in
// either case or at full width, with dashes, line ends or invisible characters.
func normalCode(typed string) string {
	return misreadings.Replace(strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' || r >= 'A' && r <= 'Z' {
			return r
		}
		return -1
	}, strings.ToUpper(norm.NFKC.String(typed))))
}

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

// welcomesSeat is welcomes for a player who is known only by its seat.
func (l *lobbyState) welcomesSeat(seat roster.Seat) bool {
	sits := func(player string) bool { return roster.PlayerSeat(player) == seat }
	return !slices.ContainsFunc(l.Banned, sits) && (!l.FriendsOnly || sits(l.Owner) || slices.ContainsFunc(l.Allowed, sits))
}

// welcomesNew says whether a player may have a ticket, its password aside.
// members are the lobby's sockets.
func (l *lobbyState) welcomesNew(player string, seating roster.Seating, members []roster.Member) error {
	if l.bansAddressOf(player, members) {
		return lobby.ErrBanned
	}
	if err := l.welcomes(player); err != nil {
		return err
	}
	seat := roster.PlayerSeat(player)
	if l.Locked && player != l.Owner && !seating.Has(seat) && !slices.Contains(l.Insiders, string(seat)) {
		return lobby.ErrLocked
	}
	return nil
}

// bansAddressOf reports whether a guest is at a banned guest's address. A guest
// has a new name each time, so that is all that a ban can fall on. An address
// that a welcome guest is also at is a household's or a campus's, and is spared.
func (l *lobbyState) bansAddressOf(player string, members []roster.Member) bool {
	address, _, _ := strings.Cut(player, ".")
	there := func(other string) bool { return strings.HasPrefix(other, address+".") }
	if !strings.HasPrefix(player, guestPrefix) || !slices.ContainsFunc(l.Banned, there) {
		return false
	}
	return !there(l.Owner) && !slices.ContainsFunc(members, func(m roster.Member) bool {
		return there(m.Player) && l.welcomes(m.Player) == nil
	})
}

// changed returns the next version. seating is the lobby's, for a lock.
func (l *lobbyState) changed(change lobby.Change, seating roster.Seating, now time.Time) (*lobbyState, error) {
	next := l.successor(now)
	if change.Name != nil {
		next.Name = *change.Name
		next.stamp(entryName)
	}
	if change.Locked != nil {
		next.Locked, next.Insiders = *change.Locked, nil
		if next.Locked {
			next.Insiders = insiders(l.Insiders, seating)
		}
		next.stamp(entryLock)
	}
	next.Metadata = map[string]string{}
	maps.Copy(next.Metadata, l.Metadata)
	maps.Copy(next.Metadata, change.Metadata)
	maps.DeleteFunc(next.Metadata, func(_, value string) bool { return value == "" })
	for key := range change.Metadata {
		next.stamp(entryMetadata + key)
	}
	next.Allowed = edited(l.Allowed, change.Allow, change.Disallow)
	for _, player := range slices.Concat(change.Allow, change.Disallow) {
		next.stamp(entryAllowed + player)
	}
	next.Banned = edited(l.Banned, change.Ban, change.Unban)
	for _, player := range slices.Concat(change.Ban, change.Unban) {
		next.stamp(entryBanned + player)
	}
	next.trimStamps()
	return next, next.validate(l)
}

// insiders adds the seats that are taken now to those of an earlier lock.
func insiders(earlier []string, seating roster.Seating) []string {
	var seats []string
	for _, seat := range slices.Concat(seating.Present, seating.Away, seating.Arriving) {
		seats = append(seats, string(seat))
	}
	seats = edited(earlier, seats, nil)
	return seats[:min(len(seats), maxInsiders)]
}

// ownedBy returns the next version, which follows the host and has this owner.
func (l *lobbyState) ownedBy(owner string, now time.Time) *lobbyState {
	next := l.successor(now)
	next.Owner, next.FollowsHost = owner, true
	next.stamp(entryOwner)
	if l.FriendsOnly && owner != l.Owner {
		// Owning the lobby was all that let the last owner in.
		next.Allowed = edited(l.Allowed, []string{l.Owner}, nil)
		next.stamp(entryAllowed + l.Owner)
	}
	next.trimStamps()
	return next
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

func metadataBytes(metadata map[string]string) int {
	size := 0
	for key, value := range metadata {
		size += len(key) + len(value)
	}
	return size
}

// validate checks a change from before. A merge can leave a lobby over a limit,
// and that must not stop its owner from changing something else.
func (l *lobbyState) validate(before *lobbyState) error {
	size := metadataBytes(l.Metadata)
	switch {
	case len(l.Name) > maxLobbyName:
		return badRequest("name is %d bytes; the limit is %d", len(l.Name), maxLobbyName)
	case len(l.Metadata) > max(maxMetadataKeys, len(before.Metadata)) || size > max(maxMetadataBytes, metadataBytes(before.Metadata)):
		return badRequest("metadata has %d keys and %d bytes; the limits are %d and %d", len(l.Metadata), size, maxMetadataKeys, maxMetadataBytes)
	case len(l.Allowed) > max(maxListed, len(before.Allowed)) || len(l.Banned) > max(maxListed, len(before.Banned)):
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
