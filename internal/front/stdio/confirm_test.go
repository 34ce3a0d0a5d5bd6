package stdio_test

import (
	"encoding/json"
	"testing"
	"time"
)

// mint confirms one spawn, and returns the entity once the others have had time to hear of it.
func (p *program) mint(fields string) string {
	p.room.t.Helper()
	defer p.room.run(500 * time.Millisecond)
	var results []line
	if err := json.Unmarshal(p.do(`"op":"confirm","ops":[{"op":"spawn",%s}]`, fields)["results"], &results); err != nil {
		p.room.t.Fatal(err)
	}
	return results[0].get("entity")
}

func TestOfTwoWhoConfirmOneTakingOneIsToldWhyNot(t *testing.T) {
	r, a, b, c := trio(t)
	chest := a.mint(`"policy":"shared","key":"chest","confirmed":{"gold":5.0}`)
	b.await(`{"event":"spawned","entity":%s,"components":{"gold":5.0}}`, chest)
	r.want(b.do(`"op":"keyed","key":"chest"`), `{"entity":%s}`, chest)
	for fields, code := range map[string]string{
		`"op":"confirm","ops":[{"op":"spawn","key":"chest"}]`: "conflict",
		`"op":"confirm","expect":[{"entity":99}],"ops":[]`:    "conflict",
		`"op":"confirm"`:            "bad_request",
		`"op":"spawn","key":"boss"`: "bad_request",
		`"op":"set","confirmed":{"gold":9},"entity":` + chest: "bad_request",
		`"op":"despawn","entity":` + chest:                    "denied",
	} {
		r.want(b.start("%s", fields)(), `{"error":%q}`, code)
	}

	const take = `"op":"confirm","call":"take","expect":[{"entity":%s,"confirmed":{"gold":5,"curse":null}}],"ops":[{"op":"set","entity":%[1]s,"confirmed":{"gold":0}}]`
	fromB, fromC := b.start(take, chest), c.start(take, chest)
	b.do(`"op":"status"`)
	if errs := fromB().get("error") + fromC().get("error"); errs != `"conflict"` {
		t.Errorf("two takings gave the errors %s, want one conflict", errs)
	}
	a.await(`{"event":"changed","entity":%s,"components":{"gold":0}}`, chest)
	r.want(a.start(`"op":"outcome","call":"take"`)(), `{"error":"not_confirmed"}`)
}

func TestAConfirmWritesAnothersEntityOnlyWithConsent(t *testing.T) {
	r, owner, buyer, _ := trio(t)
	bag := owner.mint(`"confirmed":{"swords":1}`)
	buy := func() func() line {
		return buyer.start(`"op":"confirm","ops":[{"op":"set","entity":%s,"confirmed":{"swords":0}}]`, bag)
	}
	asked := func() string {
		return owner.await(`{"event":"proposal","from":%d,"changes":[{"entity":%s,"component":"swords","value":0}]}`, buyer.domain, bag).get("id")
	}
	r.want(buy()(), `{"error":"denied"}`)
	owner.do(`"op":"consider"`)
	reply := buy()
	owner.do(`"op":"decline","id":%s,"reason":"not for sale"`, asked())
	r.want(reply(), `{"error":"denied"}`)
	reply, id := buy(), asked()
	r.run(2 * time.Second)
	owner.do(`"op":"accept","id":%s`, id)
	r.want(reply(), `{"ok":true}`)
	r.want(owner.start(`"op":"accept","id":%s`, id)(), `{"error":"bad_request"}`)
}

func TestCountersAndMapsMerge(t *testing.T) {
	r, a, b, c := trio(t)
	level := a.spawn(`"policy":"shared"`)
	a.do(`"op":"add","entity":%s,"counters":{"kills":2}`, level)
	b.do(`"op":"batch","ops":[{"op":"add","entity":%s,"counters":{"kills":3}}]`, level)
	c.await(`{"event":"changed","components":{"kills":5}}`)
	r.want(a.start(`"op":"add","entity":%s,"counters":{"kills":0.5}`, level)(), `{"error":"bad_request"}`)

	a.do(`"op":"put","entity":%s,"map":"tiles","entries":[{"key":7,"value":"rock"},{"key":"door","value":null}]`, level)
	c.await(`{"event":"changed","maps":{"tiles":[{"key":7,"value":"rock"},{"key":"door","value":null}]}}`)
	r.run(time.Second)
	b.do(`"op":"put","entity":%s,"map":"tiles","entries":[{"key":7}]`, level)
	c.await(`{"event":"changed","maps":{"tiles":[{"key":7}]}}`)
	r.want(c.do(`"op":"entries","entity":%s,"map":"tiles"`, level), `{"entries":[{"key":"door","value":null}]}`)
}
