package server

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"
	"strings"
	"time"
)

// What can change in a lobby is a map of entries, and for each entry the last
// writer wins. So two nodes that take different changes at once lose neither,
// and nor does an owner who edits with an old key after a restart.
//
// These are the entries' names. The last three are followed by a key or a player.
const (
	entryName     = "name"
	entryLock     = "lock"
	entryOwner    = "owner"
	entryMetadata = "metadata/"
	entryAllowed  = "allowed/"
	entryBanned   = "banned/"
)

// maxStamps bounds the history that a lobby keeps. Two copies merge exactly
// unless one has had more entries written than this since they parted.
const maxStamps = 256

// stampKey keeps long players' names from being in an owner's key twice.
func stampKey(entry string) uint64 {
	sum := sha256.Sum256([]byte(entry))
	return binary.BigEndian.Uint64(sum[:])
}

func (l *lobbyState) floor() int64 {
	if l.Floor == 0 && len(l.Stamps) == 0 {
		return l.Version
	}
	return l.Floor
}

func (l *lobbyState) writtenAt(key uint64) int64 { return cmp.Or(l.Stamps[key], l.floor()) }

// successor returns a copy to change. Each entry that is written must be stamped.
func (l *lobbyState) successor(now time.Time) *lobbyState {
	next := *l
	next.Version = max(l.Version+1, now.UnixNano())
	next.Floor, next.Stamps = l.floor(), map[uint64]int64{}
	maps.Copy(next.Stamps, l.Stamps)
	return &next
}

func (l *lobbyState) stamp(entry string) { l.Stamps[stampKey(entry)] = l.Version }

// trimStamps raises the floor over the oldest stamps.
func (l *lobbyState) trimStamps() {
	if excess := len(l.Stamps) - maxStamps; excess > 0 {
		l.Floor = max(l.Floor, slices.Sorted(maps.Values(l.Stamps))[excess-1])
	}
	maps.DeleteFunc(l.Stamps, func(_ uint64, at int64) bool { return at <= l.Floor })
}

// entries leaves out those that are unset.
func (l *lobbyState) entries() map[string]string {
	entries := map[string]string{entryName: l.Name, entryOwner: "fixed " + l.Owner}
	if l.FollowsHost {
		entries[entryOwner] = "host " + l.Owner
	}
	if l.Locked {
		entries[entryLock] = "locked " + strings.Join(l.Insiders, " ")
	}
	for key, value := range l.Metadata {
		entries[entryMetadata+key] = value
	}
	for _, player := range l.Allowed {
		entries[entryAllowed+player] = "yes"
	}
	for _, player := range l.Banned {
		entries[entryBanned+player] = "yes"
	}
	return entries
}

// take copies one entry from another copy of the lobby, in which it is set.
func (l *lobbyState) take(entry string, from *lobbyState) {
	switch kind, key, _ := strings.Cut(entry, "/"); kind + "/" {
	case entryName + "/":
		l.Name = from.Name
	case entryLock + "/":
		l.Locked, l.Insiders = true, from.Insiders
	case entryOwner + "/":
		l.Owner, l.FollowsHost = from.Owner, from.FollowsHost
	case entryMetadata:
		l.Metadata[key] = from.Metadata[key]
	case entryAllowed:
		l.Allowed = append(l.Allowed, key)
	case entryBanned:
		l.Banned = append(l.Banned, key)
	}
}

// merged returns the lobby with the later of each entry, whichever copy has it.
// If other has no news, that is l itself.
func (l *lobbyState) merged(other *lobbyState) *lobbyState {
	m := &lobbyState{
		Code:        l.Code,
		Version:     max(l.Version, other.Version),
		Created:     max(l.Created, other.Created),
		Metadata:    map[string]string{},
		MaxPlayers:  l.MaxPlayers,
		Unlisted:    l.Unlisted,
		Password:    l.Password,
		FriendsOnly: l.FriendsOnly,
		Stamps:      map[uint64]int64{},
		Floor:       max(l.floor(), other.floor()),
	}
	for _, stamps := range []map[uint64]int64{l.Stamps, other.Stamps} {
		for key := range stamps {
			m.Stamps[key] = max(l.writtenAt(key), other.writtenAt(key))
		}
	}
	m.trimStamps()

	ours, theirs := l.entries(), other.entries()
	either := maps.Clone(ours)
	maps.Copy(either, theirs)
	for _, entry := range slices.Sorted(maps.Keys(either)) {
		key := stampKey(entry)
		winner, entries := l, ours
		// The values break a tie, so that every node picks alike.
		if cmp.Or(cmp.Compare(l.writtenAt(key), other.writtenAt(key)), cmp.Compare(ours[entry], theirs[entry])) < 0 {
			winner, entries = other, theirs
		}
		if _, set := entries[entry]; set {
			m.take(entry, winner)
		}
	}
	if m.Version == l.Version && m.floor() == l.floor() && maps.Equal(m.Stamps, l.Stamps) && maps.Equal(m.entries(), ours) {
		return l
	}
	return m
}
