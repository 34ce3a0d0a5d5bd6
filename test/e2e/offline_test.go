package e2e

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
)

// ticket is what the lobby ops answer with.
type ticket struct {
	Room struct {
		Code   string
		Locked bool
	}
	URL      string
	OwnerKey string `json:"owner_key"`
	Rooms    []struct{ Name string }
}

func (p *player) lobby(format string, args ...any) (answer ticket) {
	p.t.Helper()
	if err := json.Unmarshal(p.do(format, args...).Data, &answer); err != nil {
		p.t.Fatal(err)
	}
	return answer
}

func TestAnOfflineWorldIsSavedLoadedAndOpened(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "world")
	first := join(t, "--offline")
	first.do(`{"op":"spawn","policy":"shared","components":{"tiles":{"$bytes":"AQID"}}}`)
	first.do(`{"op":"save","path":%q}`, file)
	first.leave()

	url, again := newRoom(t), join(t, "--offline", "--load", file)
	again.fails("bad_request", `{"op":"open","url":"http://127.0.0.1/room"}`)
	again.do(`{"op":"open","url":%q}`, url)
	if got := string(agree(t, 1, again, join(t, url))[0].Components["tiles"]); got != `{"$bytes":"AQID"}` {
		t.Errorf("the tiles are %s", got)
	}
}

func TestPlayersMeetInALobbyThatOutlivesItsServer(t *testing.T) {
	t.Parallel()
	secret := []string{"--secret", strings.Repeat("s", 32)}
	server, addr := signalServer(t, "127.0.0.1:0", secret...)
	at := `"server":"http://` + addr + `"`
	owner, guest := join(t, "--offline"), join(t, "--offline")
	owner.fails("bad_request", `{"op":"lobby_create",%s,"settings":{"pasword":"sesame"}}`, at)
	made := owner.lobby(`{"op":"lobby_create",%s,"settings":{"name":"Dunes","password":"sesame"}}`, at)
	owner.do(`{"op":"spawn"}`)
	owner.do(`{"op":"open","url":%q}`, made.URL)

	if found := guest.lobby(`{"op":"lobby_list",%s,"filter":{"name":"dun"}}`, at).Rooms; len(found) != 1 || found[0].Name != "Dunes" {
		t.Fatalf("the list has %v", found)
	}
	guest.fails("wrong_password", `{"op":"lobby_join",%s,"code":%q}`, at, made.Room.Code)
	guest.do(`{"op":"spawn"}`) // The menu's world is not brought along.
	guest.fails("server_unreachable", `{"op":"join","url":"ws://%s/room"}`, freeAddress(t))
	guest.do(`{"op":"join","url":%q}`, guest.lobby(`{"op":"lobby_join",%s,"code":%q,"password":"sesame"}`, at, made.Room.Code).URL)
	agree(t, 1, owner, guest)

	const match = `{"op":"lobby_match",%s,"settings":{"metadata":{"mode":"race"},"max_players":2}}`
	if first, second := owner.lobby(match, at), guest.lobby(match, at); first.Room.Code != second.Room.Code {
		t.Errorf("two who want one match got %v and %v", first.Room, second.Room)
	}

	owner.do(`{"op":"lobby_update",%s,"code":%q,"change":{"locked":true}}`, at, made.Room.Code)
	server.kill()
	signalServer(t, addr, secret...)
	eventually(t, func() error {
		return need(guest.post(`{"op":"lobby_get",%s,"code":%q}`, at, made.Room.Code)().OK, "the lobby is not back")
	})
	guest.fails("locked", `{"op":"lobby_join",%s,"code":%q,"password":"sesame"}`, at, made.Room.Code)
}

func TestAnEngineDrivesTheFrames(t *testing.T) {
	t.Parallel()
	url := newRoom(t)
	other, engine := join(t, url), join(t, url, "--game-frames")
	engine.do(`{"op":"frame"}`)
	other.hears("spawned", engine.do(`{"op":"spawn"}`).Entity)
	e := other.do(`{"op":"spawn"}`).Entity
	other.do(`{"op":"status"}`)
	engine.fails("no_entity", `{"op":"info","entity":%d}`, e)
	eventually(t, func() error {
		engine.do(`{"op":"frame"}`)
		return need(len(engine.world()) == 2, "no frame has brought the entity")
	})
	farewell := engine.post(`{"op":"send","peer":%d,"data":"bye"}`, other.domain)
	engine.leave() // With no more frames to come, the peer runs its own to see the reply out.
	if got := farewell(); !got.OK {
		t.Errorf("%+v", got)
	}
}
