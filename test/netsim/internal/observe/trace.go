package observe

import (
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim/internal/report"
)

// A line of a trace is about an entity, by its name, or has one of these topics.
const (
	Always = "!" // faults and failures, which no filter hides
	Room   = ""
	Detail = "+"
)

// Trace writes what happens, a line each. Its methods do nothing on nil.
type Trace struct {
	Out io.Writer
	// Peers and Entities keep only lines about those. An entity is an id, or a name such as "npc7".
	Peers    []int
	Entities []string
	// From and To bound the time. A zero To is the end.
	From, To time.Duration
	// Detail adds every packet and transaction, and the peers' own debug logs.
	Detail bool

	mu    sync.Mutex
	names map[peer.Entity]string
}

// Printf writes a line about a topic, if the filters let it through.
func (t *Trace) Printf(at time.Duration, number int, topic, format string, args ...any) {
	if !t.wants(at, number, topic) {
		return
	}
	who := "-"
	if number != report.NoPeer {
		who = "peer " + strconv.Itoa(number)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	_, _ = fmt.Fprintf(t.Out, "%10.4f  %-8s  %s\n", at.Seconds(), who, fmt.Sprintf(format, args...)) // the caller's writer keeps its error
}

func (t *Trace) wants(at time.Duration, number int, topic string) bool {
	switch {
	case t == nil || at < t.From || t.To > 0 && at > t.To:
		return false
	case topic == Always:
		return true
	case len(t.Peers) > 0 && !slices.Contains(t.Peers, number):
		return false
	case topic == Detail:
		return t.Detail
	}
	return len(t.Entities) == 0 || slices.Contains(t.Entities, topic)
}

// Names tells the trace which body an entity is.
func (s *Subject) Names(e peer.Entity, tag Tag) {
	if t := s.o.Trace; t != nil {
		if t.names == nil {
			t.names = map[peer.Entity]string{}
		}
		t.names[e] = s.o.Name(tag)
		if slices.Contains(t.Entities, strconv.FormatUint(uint64(e), 10)) && !slices.Contains(t.Entities, t.names[e]) {
			t.Entities = append(t.Entities, t.names[e])
		}
	}
}

func (s *Subject) tracef(format string, args ...any) {
	s.o.Trace.Printf(s.o.Now(), s.number, Room, format, args...)
}

// Logger returns a logger that writes into a detailed trace, or nil.
func (s *Subject) Logger() *slog.Logger {
	if t := s.o.Trace; t == nil || !t.Detail {
		return nil
	}
	return slog.New(slog.NewTextHandler(logWriter{s}, &slog.HandlerOptions{
		Level: slog.LevelDebug,
		ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
			if a.Key == slog.TimeKey {
				return slog.Attr{}
			}
			return a
		},
	}))
}

type logWriter struct{ s *Subject }

func (w logWriter) Write(line []byte) (int, error) {
	w.s.o.Trace.Printf(w.s.o.Now(), w.s.number, Detail, "log: %s", strings.TrimSpace(string(line)))
	return len(line), nil
}

// Narrate writes a frame's events into the trace.
func (s *Subject) Narrate(events []peer.Event) {
	t := s.o.Trace
	if t == nil {
		return
	}
	for _, e := range events {
		topic, entity := Room, ""
		if e.Entity != 0 {
			topic = strconv.FormatUint(uint64(e.Entity), 10)
			entity = "entity " + topic
			if name, ok := t.names[e.Entity]; ok {
				topic, entity = name, name+" ("+topic+")"
			}
		}
		// Changes are most of what happens, so they are shown only when asked for.
		if e.Kind == peer.Changed && !slices.Contains(t.Entities, topic) || !t.wants(s.framedAt, s.number, topic) {
			continue
		}
		t.Printf(s.framedAt, s.number, topic, "tick %d: %s", s.clock.tick, s.describe(e, entity))
	}
}

func (s *Subject) describe(e peer.Event, entity string) string {
	switch e.Kind {
	case peer.Joined, peer.Left, peer.HostChanged, peer.DomainChanged:
		return fmt.Sprintf("%v, domain %d%s", e.Kind, e.Domain, s.o.whose(e.Domain))
	case peer.StateChanged:
		return fmt.Sprintf("is %v", s.peer.State())
	case peer.Acquired:
		return fmt.Sprintf("acquired %s from domain %d%s, epoch %d, as of tick %d", entity, e.Domain, s.o.whose(e.Domain), e.Epoch, e.Tick)
	case peer.Lost:
		return fmt.Sprintf("lost %s to domain %d%s, epoch %d", entity, e.Domain, s.o.whose(e.Domain), e.Epoch)
	case peer.Rebound:
		return fmt.Sprintf("rebound %s, which was %d", entity, e.Was)
	case peer.Spawned, peer.Changed, peer.Voided:
		position, _ := peer.Position.Get(s.peer, e.Entity)
		return fmt.Sprintf("%v %s %v, at (%g, %g)", e.Kind, entity, e.Components, position.X, position.Y)
	default:
		return strings.Join(strings.Fields(fmt.Sprintf("%v %s %s %s", e.Kind, entity, e.Scope, e.Reason)), " ")
	}
}

func (o *Observer) whose(d peer.Domain) string {
	for _, s := range o.members {
		if s.peer.Domain() == d {
			return fmt.Sprintf(" (peer %d)", s.number)
		}
	}
	return ""
}

func (o *Observer) traceNote(n *note) {
	s, t := n.subject, o.Trace
	other := "a peer"
	if e := s.ends[n.link]; e != nil && e.other != nil {
		other = "peer " + strconv.Itoa(e.other.subject.number)
	}
	switch n.kind {
	case linkOpened:
		if e := o.links.halfOpen[n.binding]; e != nil {
			t.Printf(n.at, s.number, Room, "link %d with peer %d opened", n.link, e.subject.number)
			t.Printf(n.at, e.subject.number, Room, "link with peer %d opened", s.number)
		}
	case linkClosed:
		if s.ends[n.link] != nil {
			t.Printf(n.at, s.number, Room, "link %d with %s closed", n.link, other)
		}
	case partSent, partReceived:
		if t.Detail {
			s.parts = append(s.parts, o.describePart(n.part))
		}
	case packetSent:
		t.Printf(n.at, s.number, Detail, "sent %d bytes to %s: %s", n.part.Size, other, strings.Join(s.parts, ", "))
		s.parts = s.parts[:0]
	case packetReceived:
		t.Printf(n.at, s.number, Detail, "got %d bytes from %s: %s", n.part.Size, other, strings.Join(s.parts, ", "))
		s.parts = s.parts[:0]
	case committed:
		t.Printf(n.at, s.number, Detail, "committed %d#%d", s.number, n.part.Seq)
	case applied:
		t.Printf(n.at, s.number, Detail, "applied %s", o.transaction(n.part))
	case granted: // The games' events tell of it.
	}
}

func (o *Observer) describePart(part node.Part) string {
	if part.Seq == 0 {
		return part.Kind
	}
	return part.Kind + " " + o.transaction(part)
}

// transaction names one by its author's number and its own.
func (o *Observer) transaction(part node.Part) string {
	if author := o.authors[part.Author]; author != nil {
		return fmt.Sprintf("%d#%d", author.number, part.Seq)
	}
	return fmt.Sprintf("?#%d", part.Seq)
}
