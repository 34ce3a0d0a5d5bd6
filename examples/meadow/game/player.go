package game

import (
	"strings"
	"unicode"

	"github.com/dunlin/dunlin/peer"
)

// maxName is in characters. At four bytes each, they fit a member's name.
const maxName = 32

// MendName returns what a player typed as a name that can be shown, or "" if nothing of it would show.
func MendName(typed string) string {
	gap := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	name := []rune(strings.Join(strings.FieldsFunc(typed, gap), " "))
	if len(name) > maxName {
		name = append(name[:maxName-1], '…')
	}
	shows := func(r rune) bool {
		return unicode.In(r, unicode.L, unicode.N, unicode.P, unicode.S) && !unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r)
	}
	if !strings.ContainsFunc(string(name), shows) {
		return ""
	}
	return string(name)
}

// freeColour returns the first colour that no player has.
func freeColour(p *peer.Peer) (free int) {
	taken := map[int]bool{}
	for _, c := range colour.All(p) {
		taken[c] = true
	}
	for taken[free] {
		free++
	}
	return free
}

// keepColourApart gives way if another player has my colour, as when two join at once or two rooms
// merge. Both see the clash, and both agree that the avatar with the lower id keeps the colour.
func (g *Game) keepColourApart() {
	mine, _ := colour.Get(g.p, g.me)
	for e, theirs := range colour.All(g.p) {
		if e < g.me && theirs == mine {
			_ = colour.Set(g.p, g.me, freeColour(g.p))
			return
		}
	}
}
