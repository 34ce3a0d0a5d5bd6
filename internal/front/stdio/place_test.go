package stdio_test

import (
	"strings"
	"testing"
	"time"
)

func TestAFamilyIsAttachedFoundAndTakenThroughADoor(t *testing.T) {
	r, a, b, _ := trio(t)
	cart := a.spawn(`"policy":"request","position":[10,0]`)
	crate := a.spawn(`"kind":"crate","position":[1,0],"parent":` + cart)
	b.await(`{"event":"spawned","entity":%s,"parent":%s,"position":[1,0]}`, crate, cart)
	if world := b.do(`"op":"world"`).get("entities"); !strings.Contains(world, `"parent":`+cart) || strings.Contains(world, "pinned") {
		t.Errorf("the world is %s", world)
	}
	r.want(b.do(`"op":"query","kind":"crate","near":[12,0],"radius":1`), `{"found":[%s]}`, crate)
	r.want(b.do(`"op":"query","kind":"crate","held":true`), `{"found":[]}`)
	r.want(b.start(`"op":"query","near":[12,0]`)(), `{"error":"bad_request"}`)
	r.want(a.start(`"op":"attach","entity":%s,"parent":%s`, cart, crate)(), `{"error":"bad_request"}`)

	rider := b.spawn(`"position":[0,0]`)
	b.do(`"op":"attach","entity":%s,"parent":%s,"position":[0,1]`, rider, cart)
	a.await(`{"event":"reparented","entity":%s,"parent":%s}`, rider, cart)
	b.do(`"op":"detach","entity":%s`, rider)
	a.await(`{"event":"reparented","entity":%s,"was":%s}`, rider, cart)

	a.do(`"op":"travel","entity":%s,"scope":"cave","position":[5,5]`, cart)
	b.await(`{"event":"vanished","entity":%s}`, crate)
	a.await(`{"event":"entered","scope":"cave"}`)
	a.do(`"op":"clear","scope":"cave"`)
	a.await(`{"event":"cleared","scope":"cave"}`)
	r.run(time.Second)
	r.want(b.start(`"op":"info","entity":%s`, crate)(), `{"error":"no_entity"}`)
}
