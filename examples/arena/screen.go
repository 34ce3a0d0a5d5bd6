package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/predict"
)

const keyHelp = "w a s d: walk   x: stop   space: fire   q: quit"

// newKeyboard returns a player who types on a raw terminal. A terminal does not
// report a key's release, so the avatar walks until it is told to stop.
func newKeyboard(terminal io.Reader, quit func()) controller {
	keys := make(chan byte, 16)
	go func() {
		defer quit()
		for r := bufio.NewReader(terminal); ; {
			key, err := r.ReadByte()
			if err != nil || key == 'q' || key == 'C'-'@' {
				return
			}
			select {
			case keys <- key:
			default:
			}
		}
	}()
	ways := map[byte]input{'w': {DY: -1}, 'a': {DX: -1}, 's': {DY: 1}, 'd': {DX: 1}, 'x': {}}
	var in input
	return func(*predict.World, peer.Entity) input {
		in.Fire = false
		select {
		case key := <-keys:
			if way, ok := ways[key]; ok {
				in = way
			}
			in.Fire = key == ' '
		default:
		}
		return in
	}
}

// picture returns the arena as this player sees it, as lines of text.
func (g *game) picture() []string {
	w := g.loop.World()
	rows := make([][]byte, height)
	for y := range rows {
		rows[y] = bytes.Repeat([]byte{' '}, width)
	}
	for e, at := range g.view.All() {
		glyph := byte('*')
		if _, ok := owner.Get(w, e); ok {
			glyph = g.glyph(e)
		}
		at = confine(at)
		rows[int(math.Round(at.Y))][int(math.Round(at.X))] = glyph
	}
	wall := "+" + strings.Repeat("-", width) + "+"
	lines := []string{wall}
	for _, row := range rows {
		lines = append(lines, "|"+string(row)+"|")
	}

	hits := "hits taken:"
	for e, f := range fighters.All(w) {
		hits += fmt.Sprintf("  %c %d", g.glyph(e), f.Hits)
	}
	s := g.loop.Stats()
	return append(lines, wall, hits, fmt.Sprintf("lead %v   rollbacks %d (deepest %d)   ghosts %d",
		s.Lead.Round(time.Millisecond), s.Rollbacks, s.Deepest, s.Ghosts))
}

// glyph is @ for this player's avatar, and a letter for another's.
func (g *game) glyph(avatar peer.Entity) byte {
	player, _ := owner.Get(g.loop.World(), avatar)
	if player == g.peer.Domain() {
		return '@'
	}
	for i, m := range g.peer.Members() {
		if m.Domain == player {
			return 'A' + byte(i%26)
		}
	}
	return '?'
}
