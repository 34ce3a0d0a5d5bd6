package delivery_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/delivery"
	"github.com/dunlin/dunlin/mesh"
)

// TestTranscripts runs testdata, each file in a room of three. Rewrite them with -rewrite.
// Nothing moves by itself. Each line of a "run" block is one of these:
//
//	P write                     P commits a transaction
//	P send Q CHANNEL TEXT [N]   one frame each; N holds the message until tick N
//	P broadcast CHANNEL TEXT [N]
//	P call TEXT | P request     on the chest, which 1 holds at first
//	P give Q                    P hands the chest on
//	P applies Q | P skips Q     P gets the rest of Q's log, as transactions or by a snapshot
//	P reads Q | P loses Q       the mail from Q arrives, or is given up
//	P sees Q WHEREABOUTS
//	P update                    P's game takes what is ready, and grants the requests
//	P answer                    it acknowledges the calls that it has taken
//	P leave | join | elapse DURATION
func TestTranscripts(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		w := newWorld(3)
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			w.out.Reset()
			for line := range strings.Lines(d.Input) {
				w.do(t, strings.Fields(line))
			}
			return w.out.String()
		})
	})
}

var (
	whereabouts = []string{"stranger", "here", "arriving", "silent", "away"}
	outcomes    = []string{"handled", "refused", "no entity", "no member", "busy", "unknown", "undelivered"}
)

func (w *world) do(t *testing.T, words []string) {
	number := func(i int) mesh.ID {
		if i >= len(words) {
			return 0
		}
		n, err := strconv.Atoi(words[i])
		if err != nil {
			t.Fatal(err)
		}
		return mesh.ID(n)
	}
	onChannel := func(kind delivery.Kind, to mesh.ID, i int) *delivery.Message {
		tick := clock.Tick(number(i + 2))
		return &delivery.Message{Kind: kind, Peer: to, Name: words[i], Data: []byte(words[i+1]), Tick: tick, Timed: tick > 0}
	}
	switch words[0] {
	case "join":
		w.join()
		return
	case "elapse":
		d, err := time.ParseDuration(words[1])
		if err != nil {
			t.Fatal(err)
		}
		w.elapse(d)
		return
	}
	switch p := w.peers[number(0)]; words[1] {
	case "write":
		p.commit(transaction{})
	case "send":
		p.frame(onChannel(delivery.ToPeer, number(2), 3))
	case "broadcast":
		p.frame(onChannel(delivery.ToAll, 0, 2))
	case "call":
		p.frame(&delivery.Message{Kind: delivery.ToHolder, Entity: chest, Name: "open", Data: []byte(words[2])})
	case "request":
		p.frame(&delivery.Message{Kind: delivery.ForLease, Entity: chest, Data: []byte("request")})
	case "give":
		p.give(number(2))
	case "applies", "skips":
		p.catchUp(number(2), words[1] == "skips")
	case "reads":
		w.deliver(number(2), p.id)
	case "loses":
		delete(w.mail, [2]mesh.ID{number(2), p.id})
	case "sees":
		p.sees[number(2)] = delivery.Whereabouts(slices.Index(whereabouts, words[3]))
	case "update":
		p.update()
	case "answer":
		for _, m := range p.taken {
			p.Answer(w.now, m, delivery.Reply{})
		}
		p.taken = nil
	case "leave":
		w.printf("%d has sent all: %t", p.id, p.Leave(w.now))
	default:
		t.Fatalf("unknown command %q", words)
	}
}

func (p *peer) update() {
	w, tick, before := p.w, p.Tick(p.w.now), p.w.out.Len()
	p.Flush(w.now)
	for _, request := range p.TakeRequests(w.now, tick) {
		p.Decide(w.now, tick, request, true)
	}
	messages, gaps := p.Take(w.now, tick)
	for _, g := range gaps {
		w.printf("%d has missed %d from %d: %s", p.id, g.Count, g.From, g.Cause)
	}
	for _, m := range messages {
		w.printf("%d is given %q from %d", p.id, m.Data, m.Peer)
		if m.Kind != delivery.ToAll {
			p.taken = append(p.taken, m)
		}
	}
	for _, r := range p.TakeResults(w.now, tick) {
		w.printf("%d's %q ends: %s", p.id, r.Call.Data, strings.TrimSpace(outcomes[r.Outcome]+" "+string(r.Data)))
	}
	if w.out.Len() == before {
		w.printf("%d is given nothing", p.id)
	}
}
