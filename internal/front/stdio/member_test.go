package stdio_test

import (
	"strings"
	"testing"
	"time"
)

func TestMembersAreKnownByPlayerRenamedAndBanned(t *testing.T) {
	r, host, b, c := trio(t)
	player := c.machine.Peer().Player().String()
	if list := b.do(`"op":"players"`).get("players"); !strings.Contains(list, `"player":"`+player+`"`) {
		t.Errorf("%s is not among %s", player, list)
	}
	c.do(`"op":"describe","name":"Ada","meta":{"team":"red"}`)
	b.await(`{"event":"member","player":%q,"name":"Ada","meta":{"team":"red"}}`, player)
	c.do(`"op":"describe","name":"Ada L"`)
	b.await(`{"event":"member","name":"Ada L","meta":{"team":"red"}}`)
	bag := c.spawn(`"destroy_on_leave":false`)
	r.want(b.do(`"op":"query","player":%q`, player), `{"found":[%s]}`, bag)

	r.want(b.start(`"op":"ban","player":%q`, player)(), `{"error":"denied"}`)
	host.do(`"op":"ban","player":%q`, player)
	b.await(`{"event":"left","domain":%d,"player":%q,"reason":"kicked"}`, c.domain, player)
	r.want(b.do(`"op":"players"`), `{"banned":[{"player":%q}]}`, player)
}

func TestTheHostKeepsTheRoomsStateAndClosesItsDoor(t *testing.T) {
	r, host, b, _ := trio(t)
	r.want(b.start(`"op":"room"`)(), `{"error":"no_entity"}`)
	state := host.do(`"op":"room"`).get("entity")
	host.do(`"op":"set","entity":%s,"components":{"phase":"playing"}`, state)
	host.do(`"op":"close_room"`)
	r.run(time.Second)
	r.want(b.do(`"op":"room"`), `{"entity":%s}`, state)
	r.want(b.do(`"op":"status"`), `{"room_closed":true}`)
}
