package peer

import (
	"fmt"
	"slices"
	"strconv"
)

// EventKind says what an [Event] reports, and so which of its fields are set.
type EventKind uint8

// Events report what others did. A peer gets none for its own writes.
const (
	// Joined: Member, known by Domain, is here, for the first time or after it had Left.
	Joined EventKind = iota + 1
	// Left: Member, known by Domain, has gone, as Departure says.
	Left
	// HostChanged: Domain is the host now.
	HostChanged
	// DomainChanged: this peer's own domain is now Domain.
	DomainChanged
	// StateChanged: [Peer.State] is different, or is Rejoined once more because this room has merged into another.
	StateChanged

	// Spawned: Entity exists, with Components.
	Spawned
	// Changed: Entity has new values for Components, and has lost Removed.
	Changed
	// Despawned: Entity is gone. [Component.Last] and [Peer.LastInfo] have what it was.
	Despawned
	// Appeared: Entity, with Components, is now in a scope that this peer sees.
	Appeared
	// Vanished: Entity is no longer in one. It still exists.
	Vanished

	// Acquired: this peer holds Entity under Epoch. Its state is the one that Domain had at Tick.
	Acquired
	// Lost: Domain holds Entity now, under Epoch.
	Lost
	// Rebound: the entity that was called Was is now called Entity. References in components have followed.
	Rebound
	// Voided: this peer's writes to Components of Entity, its removal of Removed,
	// and its Despawn if set, did not stand. The lease had gone to another.
	// It names no write of a group that was Undone.
	Voided

	// Received: Message has come.
	Received
	// Entered: this peer is now in Scope, whose own entity is Entity.
	Entered
	// Opened: this peer is the first ever in Scope, and should spawn its contents in this frame.
	Opened
	// Misbehaved: the member Domain broke the rules, as Reason says.
	Misbehaved
	// Missed: reliable messages from the member Domain will never come, as Reason says.
	// Domain is this peer's own if a failed commit withdrew its broadcasts.
	Missed
	// Skipped: [Component.Changes] may lack some writes, and has the latest values. This peer
	// was away for long enough to need a snapshot, or too many writes came between two Updates.
	Skipped
	// MemberChanged: Member, known by Domain, has another name or other metadata.
	MemberChanged
	// RolledBack: this side had gone on confirming without a quorum, and has met one that outweighs it.
	// All that it confirmed since is undone. The events that follow say what has changed back.
	RolledBack

	// Cleared: the host has despawned all that was in Scope, and in the scopes inside it.
	Cleared
	// Reparented: Entity has been attached or detached. Was is its old parent, or zero.
	Reparented
	// Approached: Entity has come within Config.InterestRadius of this peer's Focus, or is kept near. It needs Config.RangeEvents.
	Approached
	// Receded: Entity is no longer in range. It still exists.
	Receded
	// Undone: a split voided a part of one of this peer's groups, so Dunlin has taken back the rest: its
	// writes to Components of Entity, its Spawn and its Despawn. The game has nothing to put right.
	Undone
	// CallVoided: a split has voided what the handler of Call did to Entity, after that call had succeeded.
	// Reason is the method's name.
	CallVoided
)

var eventNames = [...]string{
	Joined:        "joined",
	Left:          "left",
	HostChanged:   "host",
	DomainChanged: "domain",
	StateChanged:  "state",
	Spawned:       "spawned",
	Changed:       "changed",
	Despawned:     "despawned",
	Appeared:      "appeared",
	Vanished:      "vanished",
	Acquired:      "acquired",
	Lost:          "lost",
	Rebound:       "rebound",
	Voided:        "voided",
	Received:      "message",
	Entered:       "entered",
	Opened:        "opened",
	Misbehaved:    "misbehaved",
	Missed:        "missed",
	Skipped:       "skipped",
	MemberChanged: "member",
	RolledBack:    "rolled_back",
	Undone:        "undone",
	CallVoided:    "call_voided",
	Cleared:       "cleared",
	Reparented:    "reparented",
	Approached:    "approached",
	Receded:       "receded",
}

func (k EventKind) String() string { return nameOf(eventNames[:], int(k)) }

func nameOf(names []string, i int) string {
	if i < len(names) && names[i] != "" {
		return names[i]
	}
	return strconv.Itoa(i)
}

// Event is something that happened in the room. It and its slices are valid until the next Update.
type Event struct {
	Kind           EventKind
	Spawn, Despawn bool
	Departure      Departure
	Domain         Domain
	Entity, Was    Entity
	Epoch          Epoch
	Tick           Tick
	// Components and Removed are names.
	Components, Removed []string
	Scope, Reason       string
	Message             *Message
	Call                *Call
	Member              *Member
}

func (e *Event) bringsValues() bool {
	return e.Kind == Spawned || e.Kind == Changed || e.Kind == Appeared
}

// String describes the event for a log. Whatever another member chose is quoted.
func (e Event) String() string {
	switch e.Kind {
	case Left:
		return fmt.Sprintf("%v %d: %v", e.Kind, e.Domain, e.Departure)
	case Joined, MemberChanged, HostChanged, DomainChanged:
		return fmt.Sprintf("%v %d", e.Kind, e.Domain)
	case Spawned, Appeared:
		return fmt.Sprintf("%v %v with %s", e.Kind, e.Entity, labels(e.Components))
	case Changed:
		return fmt.Sprintf("%v %v: set %s, removed %s", e.Kind, e.Entity, labels(e.Components), labels(e.Removed))
	case CallVoided:
		return fmt.Sprintf("%v %q on %v", e.Kind, e.Reason, e.Entity)
	case Undone:
		return fmt.Sprintf("%v %v: set %s, spawn %t, despawn %t", e.Kind, e.Entity, labels(e.Components), e.Spawn, e.Despawn)
	case Voided:
		return fmt.Sprintf("%v %v: set %s, removed %s, despawn %t", e.Kind, e.Entity, labels(e.Components), labels(e.Removed), e.Despawn)
	case Despawned, Vanished, Reparented, Approached, Receded:
		return fmt.Sprintf("%v %v", e.Kind, e.Entity)
	case Acquired:
		return fmt.Sprintf("%v %v from %d, as of tick %d", e.Kind, e.Entity, e.Domain, e.Tick)
	case Lost:
		return fmt.Sprintf("%v %v to %d", e.Kind, e.Entity, e.Domain)
	case Rebound:
		return fmt.Sprintf("%v %v to %v", e.Kind, e.Was, e.Entity)
	case Received:
		return fmt.Sprintf("%v on %q from %d", e.Kind, e.Message.Channel, e.Message.From)
	case Entered, Opened, Cleared:
		return fmt.Sprintf("%v %q", e.Kind, e.Scope)
	case Misbehaved, Missed:
		return fmt.Sprintf("%v %d: %s", e.Kind, e.Domain, e.Reason)
	default:
		return e.Kind.String()
	}
}

func labels(names []string) (labelled []string) {
	for _, name := range names {
		labelled = append(labelled, label(name))
	}
	return labelled
}

// eventLog has the events of one Update.
type eventLog struct {
	events []Event
	// early counts the events at the start that the game has not been given yet, as after Join.
	early int
	// later has the events from commits, which the game gets in its next Update.
	later []Event
	// names backs the lists of component names in events.
	names []string
}

func (l *eventLog) emit(e Event) { l.events = append(l.events, e) }

func (l *eventLog) emitLater(events ...Event) { l.later = append(l.later, events...) }

// namesSince returns the names that have been added since there were n.
func (l *eventLog) namesSince(n int) []string { return slices.Clip(l.names[n:]) }

func (l *eventLog) forgetEvents() {
	clear(l.events)
	l.events, l.names = l.events[:0], l.names[:0]
}

func (l *eventLog) emitPostponed() { l.events, l.later = append(l.events, l.later...), nil }

func (l *eventLog) takeEvents() []Event {
	l.emitPostponed()
	l.early = 0
	return l.events
}
