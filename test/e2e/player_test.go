package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// line is a reply or an event.
type line struct {
	Event, Error, Message, Kind, Scope string
	Req, ID                            int
	OK                                 bool
	Domain, Host, From, Entity, Epoch  int
	Members, Links                     []int
	Entities                           []entity
	Results                            []line
	Info                               entity
	Components                         map[string]json.RawMessage
	Removed                            []string
	Position                           []float64
	Data                               json.RawMessage
	ClockMS                            float64 `json:"clock_ms"`
	WallMS                             float64 `json:"wall_ms"`
	ServerConnected                    bool    `json:"server_connected"`
}

type entity struct {
	Entity, Epoch int
	Holder        *int
	Policy, Kind  string
	Locked        bool
	Components    map[string]json.RawMessage
	Position      []float64
}

// player is a peer stdio process.
type player struct {
	*process
	t      *testing.T
	in     io.WriteCloser
	domain int

	mu      sync.Mutex
	partial []byte
	events  []line
	replies map[int]chan line
}

// launch starts a player without waiting for it to join.
func launch(t *testing.T, url string, args ...string) *player {
	t.Helper()
	p := &player{t: t, replies: map[int]chan line{}}
	cmd := command(t, "peer", append([]string{"stdio", url, "--loopback"}, args...)...)
	cmd.Stdout = p
	var err error
	if p.in, err = cmd.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	p.process = start(t, cmd)
	return p
}

func join(t *testing.T, url string, args ...string) *player {
	t.Helper()
	return launch(t, url, args...).ready()
}

func (p *player) ready() *player {
	p.t.Helper()
	eventually(p.t, func() error { return need(len(p.heard()) > 0, "no ready event") })
	first := p.heard()[0]
	if first.Event != "ready" {
		p.t.Fatalf("the first line is %+v", first)
	}
	p.domain = first.Domain
	return p
}

// Write takes the process's output.
func (p *player) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.partial = append(p.partial, data...)
	for {
		text, rest, whole := bytes.Cut(p.partial, []byte("\n"))
		if !whole {
			return len(data), nil
		}
		var l line
		if err := json.Unmarshal(text, &l); err != nil {
			p.t.Errorf("%v in %.200s", err, text)
		} else if l.Event != "" {
			p.events = append(p.events, l)
		} else {
			p.replies[l.Req] <- l
		}
		p.partial = rest
	}
}

func (p *player) heard() []line {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clip(p.events)
}

// hears waits for an event of this name about this entity, or about none if it is 0.
func (p *player) hears(event string, entity int) (found line) {
	p.t.Helper()
	eventually(p.t, func() error {
		for _, found = range p.heard() {
			if found.Event == event && found.Entity == entity {
				return nil
			}
		}
		return fmt.Errorf("domain %d heard no %s of %d", p.domain, event, entity)
	})
	return found
}

// post sends a request, and returns a function that waits for its reply.
func (p *player) post(format string, args ...any) func() line {
	reply := make(chan line, 1)
	p.mu.Lock()
	req := len(p.replies) + 1
	p.replies[req] = reply
	p.mu.Unlock()
	fmt.Fprintf(p.in, `{"req":%d,%s`+"\n", req, strings.ReplaceAll(fmt.Sprintf(format, args...)[1:], "\n", ""))
	return func() (l line) {
		p.t.Helper()
		select {
		case l = <-reply:
		case <-time.After(patience):
			p.t.Fatalf("no reply to %.200s", format)
		}
		return l
	}
}

// do sends a request that must succeed.
func (p *player) do(format string, args ...any) line {
	p.t.Helper()
	reply := p.post(format, args...)()
	if !reply.OK {
		p.t.Fatalf("%.200s: %s: %s", format, reply.Error, reply.Message)
	}
	return reply
}

// fails sends a request that must fail with this code.
func (p *player) fails(code, format string, args ...any) line {
	p.t.Helper()
	reply := p.post(format, args...)()
	if reply.OK || reply.Error != code || reply.Message == "" {
		p.t.Fatalf("%.200s: got %q (%s), want %s", format, reply.Error, reply.Message, code)
	}
	return reply
}

func (p *player) world() []entity { return p.do(`{"op":"world"}`).Entities }
func (p *player) state() line     { return p.do(`{"op":"status"}`) }

// leave ends the input, and expects a clean exit.
func (p *player) leave() {
	p.t.Helper()
	_ = p.in.Close()
	if status := p.status(p.t); status != 0 {
		p.t.Fatalf("exit status %d at the end of input", status)
	}
}

// member is a peer whose view can be read: a process or a page.
type member interface {
	world() []entity
	state() line
}

// agree waits until the peers are one room, with one host and one world of this many entities.
func agree[M member](t *testing.T, entities int, peers ...M) (world []entity) {
	t.Helper()
	eventually(t, func() error {
		first := peers[0].state()
		if world = peers[0].world(); len(world) != entities {
			return fmt.Errorf("%d entities, want %d", len(world), entities)
		}
		for _, p := range peers {
			s := p.state()
			if len(s.Members) != len(peers) || s.Host != first.Host || !slices.Equal(s.Members, first.Members) {
				return fmt.Errorf("domain %d sees %v under %d; domain %d sees %v under %d",
					s.Domain, s.Members, s.Host, first.Domain, first.Members, first.Host)
			}
			if diff := cmp.Diff(world, p.world()); diff != "" {
				return fmt.Errorf("domain %d has another world:\n%.3000s", s.Domain, diff)
			}
		}
		for _, e := range world {
			if e.Holder != nil && !slices.Contains(first.Members, *e.Holder) {
				return fmt.Errorf("entity %d is an orphan of %d", e.Entity, *e.Holder)
			}
		}
		return nil
	})
	return world
}

// heldBy waits until m sees e with this holder.
func heldBy(t *testing.T, m member, e, domain int) {
	t.Helper()
	eventually(t, func() error {
		held := func(x entity) bool { return x.Entity == e && x.Holder != nil && *x.Holder == domain }
		return need(slices.ContainsFunc(m.world(), held), "entity %d is not with %d", e, domain)
	})
}
