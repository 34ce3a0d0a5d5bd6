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
)

const keyHelp = "w a s d: walk   x: stop   space: fire   e: car   q: quit"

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
	return func(*game, peer.Entity) input {
		in.Fire, in.Use = false, false
		select {
		case key := <-keys:
			if way, ok := ways[key]; ok {
				in = way
			}
			in.Fire, in.Use = key == ' ', key == 'e'
		default:
		}
		return in
	}
}

// picture returns the room as this player sees it, as lines of text.
func (g *game) picture() []string {
	w := g.loop.World()
	rows := make([][]byte, height/2)
	for y := range rows {
		rows[y] = bytes.Repeat([]byte{' '}, width)
	}
	put := func(at peer.Vec, glyph byte) {
		at = confine(at)
		rows[int(math.Round(at.Y))/2][int(math.Round(at.X))] = glyph
	}
	put(stairs, '%')
	for e, at := range g.places.All() {
		if _, isCar := cars.Get(w, e); isCar {
			facing, _ := g.headings.Get(e)
			put(beside(at, facing, peer.Vec{X: 2}), ">v<^"[int(math.Round(facing/(math.Pi/2)))&3])
			put(beside(at, facing, peer.Vec{X: 1}), '#')
			put(beside(at, facing, peer.Vec{X: -1}), '#')
			put(at, '#')
		} else if _, isTracer := tracers.Get(w, e); isTracer {
			put(at, '*')
		}
	}
	hits := "hits taken:"
	for e, f := range fighters.All(w) {
		if at, drawn := g.places.Get(e); drawn {
			put(at, g.glyph(e))
			hits += fmt.Sprintf("  %c %d", g.glyph(e), f.Hits)
		}
	}
	if _, drawn := g.places.Get(g.news.Entity); drawn {
		hits += fmt.Sprintf("   (%c %v)", g.glyph(g.news.Entity), g.news.Kind)
	}

	lines := []string{"+- " + g.room + " " + strings.Repeat("-", width-len(g.room)-3) + "+"}
	for _, row := range rows {
		lines = append(lines, "|"+string(row)+"|")
	}
	s := g.loop.Stats()
	return append(lines, "+"+strings.Repeat("-", width)+"+", hits, fmt.Sprintf("lead %v   rollbacks %d (deepest %d)   ghosts %d",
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
