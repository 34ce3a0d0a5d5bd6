package stdio_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/dunlin/dunlin/internal/front/stdio"
	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/signaling/server"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func offline(tb testing.TB) *peer.Peer {
	p, err := peer.Offline(peer.Config{})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = p.Close() })
	return p
}

// session returns a function that makes one request of an offline peer, and gives its reply.
func session(tb testing.TB) func(request string) string {
	var replies []string
	s := stdio.NewSession(offline(tb), func(line []byte) {
		if !bytes.HasPrefix(line, []byte(`{"event"`)) {
			replies = append(replies, string(line))
		}
	}, stdio.Options{})
	return func(request string) string {
		replies = nil
		s.Handle([]byte(request))
		for !s.Idle() {
			s.Frame()
		}
		return strings.Join(replies, "\n")
	}
}

type reply struct {
	Req            json.RawMessage
	OK             bool
	Error, Message string
	Entity         uint32
	Results        []reply
	Entities       []map[string]json.RawMessage
}

func decode(t *testing.T, line string) (r reply) {
	t.Helper()
	if err := json.Unmarshal([]byte(line), &r); err != nil {
		t.Fatalf("%v in %.200q", err, line)
	}
	return r
}

func TestWritesShowInTheWorldAtOnce(t *testing.T) {
	ask := session(t)
	if got := ask(`{"op":"world","req":{"any":["json"]}}`); got != `{"req":{"any":["json"]},"ok":true,"entities":[]}` {
		t.Errorf("an empty world is %s", got)
	}
	e := decode(t, ask(`{"op":"spawn","policy":"shared","components":{"a":1,"b":2,"position":"mine"}}`)).Entity
	ask(fmt.Sprintf(`{"op":"set","entity":%d,"components":{"a":-9223372036854775808,"c":null},"position":[1,2.5,0]}`, e))
	ask(fmt.Sprintf(`{"op":"remove","entity":%d,"components":["b"]}`, e))
	got := decode(t, ask(`{"op":"world"}`)).Entities[0]
	for field, want := range map[string]string{
		"holder": "null", "policy": `"shared"`, "position": "[1,2.5,0]",
		"components": `{"a":-9223372036854775808,"c":null,"position":"mine"}`,
	} {
		if string(got[field]) != want {
			t.Errorf("%s is %s, want %s", field, got[field], want)
		}
	}
}

func TestABadRequestNamesItsCauseAndChangesNothing(t *testing.T) {
	ask := session(t)
	e := fmt.Sprint(decode(t, ask(`{"op":"spawn","components":{"hp":1},"position":[0,0]}`)).Entity)
	before := ask(`{"op":"world"}`)
	huge := `"` + strings.Repeat("x", 1<<20) + `"`
	for _, c := range []struct{ fields, code, cause string }{
		{`"op":"fly"`, "bad_request", `unknown op "fly"`},
		{`"entity":1`, "bad_request", `needs "op"`},
		{`"op":"world"} {`, "bad_request", "more on the line"},
		{`"op":`, "bad_request", "invalid character"},
		{`"op":"spawn","postion":[1,2]`, "bad_request", `unknown field "postion"`},
		{`"op":"spawn","policy":"mine"`, "bad_request", "want pinned"},
		{`"op":"spawn","position":[1]`, "bad_request", "2 or 3 numbers"},
		{`"op":"spawn","position":[1,null]`, "bad_request", "2 or 3 numbers"},
		{`"op":"spawn","position":[1,1e999]`, "bad_request", `"position"`},
		{`"op":"spawn","components":[1]`, "bad_request", "must be an object"},
		{`"op":"spawn","components":{"":1}`, "bad_request", "name"},
		{`"op":"set","components":{}`, "bad_request", `set needs "entity"`},
		{`"op":"set","entity":-1`, "bad_request", "whole number"},
		{`"op":"set","entity":99`, "no_entity", "99"},
		{`"op":"set","entity":ME,"epoch":99999,"position":[1,1]`, "not_holder", "epoch"},
		{`"op":"set","entity":ME,"components":{"hp":2,"map":` + huge + `}`, "too_large", "map"},
		{`"op":"set","entity":ME,"streamed":{"a":1,"b":` + huge + `}`, "too_large", "b"},
		{`"op":"remove","entity":ME,"components":{"hp":1}`, "bad_request", "list of names"},
		{`"op":"batch"`, "bad_request", `needs "ops"`},
		{`"op":"batch","ops":[{"op":"spawn"},{"op":"world"}]`, "bad_request", "ops[1]"},
		{`"op":"batch","ops":[{"op":"set","entity":ME,"position":[5,5]},{"op":"despawn","entity":ME},{"op":"despawn","entity":ME}]`, "no_entity", "ops[2]"},
		{`"op":"request","entity":99`, "no_entity", ""},
		{`"op":"send","data":1`, "bad_request", "either"},
		{`"op":"send","entity":ME`, "bad_request", `needs "data"`},
		{`"op":"send","peer":2040,"data":1`, "no_entity", ""},
		{`"op":"reply","id":1`, "bad_request", "awaits no answer"},
	} {
		got := decode(t, ask(`{"req":7,`+strings.ReplaceAll(c.fields, "ME", e)+`}`))
		if got.OK || got.Error != c.code || !strings.Contains(got.Message, c.cause) || string(got.Req) != "7" {
			t.Errorf("%.80s: got %s %q for req %s, want %s %q", c.fields, got.Error, got.Message, got.Req, c.code, c.cause)
		}
	}
	if diff := cmp.Diff(before, ask(`{"op":"world"}`)); diff != "" {
		t.Errorf("the world changed:\n%.1000s", diff)
	}
}

func FuzzEveryLineGetsOneReply(f *testing.F) {
	for _, seed := range []string{
		"", "null", "[]", "\xff", `{"op":"status"}`, `{"op":"enter","scope":"a/b"}`, `{"op":"broadcast","data":1,"tick":5}`,
		`{"op":"batch","ops":[{"op":"spawn","components":{"a":{"$entity":1}},"position":[1e308,0]}]}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if strings.Contains(line, "save") || strings.Contains(line, `\u`) {
			t.Skip("it could write a file")
		}
		if got := decode(t, session(t)(line)); got.OK == (got.Error != "") {
			t.Fatalf("%+v", got)
		}
	})
}

func TestServeCarriesOnPastBadLinesAndAnswersTheLast(t *testing.T) {
	in := "nonsense\r\n" + `{"req":1,"pad":"` + strings.Repeat("x", stdio.MaxLine) + "\"}\n\n" + `{"op":"spawn","req":2}`
	var out bytes.Buffer
	if err := stdio.Serve(t.Context(), offline(t), strings.NewReader(in), &out, stdio.Options{}); err != nil {
		t.Fatal(err)
	}
	var got []string
	for line := range strings.Lines(out.String()) {
		if r := decode(t, line); !strings.HasPrefix(line, `{"event"`) {
			got = append(got, string(r.Req)+" "+r.Error)
		}
	}
	if diff := cmp.Diff([]string{" bad_request", "1 too_large", " bad_request", "2 "}, got); diff != "" || !strings.HasPrefix(out.String(), `{"event":"ready","domain":`) {
		t.Errorf("%s\n%s", diff, &out)
	}
}

func TestAProgramMayWriteEverythingBeforeItReads(t *testing.T) {
	const count = 2000
	in, requests := io.Pipe()
	replies, out := io.Pipe()
	p := offline(t)
	go func() { out.CloseWithError(stdio.Serve(t.Context(), p, in, out, stdio.Options{})) }()
	_, _ = io.WriteString(requests, strings.Repeat(`{"op":"status"}`+"\n", count))
	_ = requests.Close()
	if all, err := io.ReadAll(replies); err != nil || bytes.Count(all, []byte(`"ok":true`)) != count {
		t.Fatalf("%d bytes, %v", len(all), err)
	}
}

func TestAFastWriterIsSlowedAndNeverRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const count = 6000 // each is its own transaction, and a peer may commit 5,000 at once
		var out bytes.Buffer
		in := strings.NewReader(strings.Repeat(`{"op":"spawn"}`+"\n"+`{"op":"players"}`+"\n", count))
		start := time.Now()
		if err := stdio.Serve(t.Context(), offline(t), in, &out, stdio.Options{}); err != nil {
			t.Fatal(err)
		}
		if ok := bytes.Count(out.Bytes(), []byte(`"ok":true`)); ok != 2*count || time.Since(start) < time.Second {
			t.Fatalf("%d of %d succeeded, in %v", ok, 2*count, time.Since(start))
		}
	})
}

func TestServeEndsWhenItsReaderHasGone(t *testing.T) {
	in, requests := io.Pipe()
	defer requests.Close()
	replies, out := io.Pipe()
	_ = replies.Close()
	if err := stdio.Serve(t.Context(), offline(t), in, out, stdio.Options{}); !errors.Is(err, io.ErrClosedPipe) {
		t.Fatal(err)
	}
}

func TestClosingPeersInARealRoomLeavesNoGoroutine(t *testing.T) {
	signals := server.New(server.Config{})
	defer signals.Close()
	site := httptest.NewServer(signals)
	defer site.Close()
	before := goleak.IgnoreCurrent()

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	in, requests := io.Pipe()
	served := make(chan error)
	const count = 3
	for range count {
		p, err := peer.Join(ctx, "ws"+strings.TrimPrefix(site.URL, "http")+"/room", peer.Config{Loopback: true})
		if err != nil {
			t.Fatal(err)
		}
		go func() { served <- stdio.Serve(ctx, p, in, io.Discard, stdio.Options{}) }()
	}
	interrupt()
	for range count {
		if err := <-served; err != nil {
			t.Error(err)
		}
	}
	_ = requests.Close()
	goleak.VerifyNone(t, before)
}
