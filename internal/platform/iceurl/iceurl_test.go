package iceurl

import (
	"strings"
	"testing"

	"github.com/pion/stun/v4"
)

var good = map[string]URL{
	"stun:game.example":                  {Host: "game.example"},
	"stuns:127.0.0.1:5349":               {Host: "127.0.0.1"},
	"turn:[::1]":                         {TURN: true, Host: "::1"},
	"turns:[::1]:443?transport=tcp":      {TURN: true, Host: "::1"},
	"turn:game.example:80?transport=udp": {TURN: true, Host: "game.example"},
}

func TestAURLIsReadOrItsFaultNamed(t *testing.T) {
	for text, want := range good {
		if got, err := Parse(text); err != nil || got != want {
			t.Errorf("%s gave %+v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"game.example:3478":               "scheme",
		"stun://game.example":             "host",
		"stun:":                           "host",
		"stun:[::1]x":                     "host",
		"stun:::1":                        "host",
		"turn:ada@game.example":           "host",
		"stun:game.example:65536":         "port",
		"stun:game.example?transport=udp": "query",
		"turn:game.example?transport=fax": "query",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want a word on its %s", text, err, want)
		}
	}
}

func FuzzPionTakesWhatParseTakes(f *testing.F) {
	for text := range good {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Parse(text); err != nil {
			return
		}
		if _, err := stun.ParseURI(text); err != nil {
			t.Errorf("%q: %v", text, err)
		}
	})
}
