package scenario

import (
	"reflect"
	"slices"
	"time"
)

// Event is one thing that happens. Exactly one field tagged action is set. That
// tag names the other keys that the action needs, or with a question mark may have.
type Event struct {
	At time.Duration `key:"at" range:"0s..24h" doc:"When it happens."`

	Partition []Selection `key:"partition" action:"" doc:"Cuts the links between these sides, but not signaling. Unlisted and new peers are on the largest side."`
	Cut       Selection   `key:"cut" action:"to" doc:"Drops what these peers send to those named by \"to\". The way back still works."`
	Heal      bool        `key:"heal" action:"" doc:"Ends the partition and every cut."`
	Crash     Selection   `key:"crash" action:"" doc:"These processes die."`
	Restart   Selection   `key:"restart" action:"for? from_save?" doc:"These processes die, if they have not yet, and start again with the same key after \"for\"."`
	Join      int         `key:"join" action:"" range:"1..512" doc:"So many new peers start, with the next numbers."`
	Leave     Selection   `key:"leave" action:"" doc:"These peers leave politely."`
	PassHost  Selection   `key:"pass_host" action:"" doc:"The host names this peer as the next."`
	Ban       Selection   `key:"ban" action:"" doc:"The host throws these peers out, and bans them."`
	Stall     Selection   `key:"stall" action:"for mid_frame?" doc:"The game loop stops; the network goes on."`
	Suspend   Selection   `key:"suspend" action:"for freeze?" doc:"The whole process stops."`
	ClockJump Selection   `key:"clock_jump" action:"by" doc:"The wall clock is set. The monotonic clock is not."`
	Roam      Selection   `key:"roam" action:"" doc:"These peers get a new address, as a phone does on leaving Wi-Fi."`
	Signal    Signal      `key:"signal" action:"" doc:"The signal server stops or starts."`
	Network   *Network    `key:"network" action:"" doc:"The network changes: to a profile, or in the settings named."`
	Access    *Access     `key:"access" action:"" doc:"Some peers' own connections change."`
	Cheat     Selection   `key:"cheat" action:"how" doc:"These peers stop playing and misbehave, until the end or until they are thrown out."`

	To       Selection     `key:"to" doc:"The receivers of a cut."`
	For      time.Duration `key:"for" range:"0s..24h" doc:"How long it lasts."`
	MidFrame bool          `key:"mid_frame" doc:"The stall falls between Update and the frame's writes."`
	Freeze   bool          `key:"freeze" doc:"The monotonic clock stops too, as in a sleeping laptop."`
	FromSave bool          `key:"from_save" doc:"They save the world as they die, and start by loading it and opening it on the room."`
	By       time.Duration `key:"by" range:"-1000000h..1000000h" doc:"How far the wall clock jumps."`
	How      Cheat         `key:"how" doc:"The kind of cheat."`

	Origin
}

// Signal is a state of the signal server.
type Signal string

// The states of the signal server.
const (
	Up   Signal = "up"
	Down Signal = "down"
)

func (Signal) choices() []string { return []string{string(Up), string(Down)} }

// Cheat is a way to misbehave.
type Cheat string

// Cheats lists the ways.
func Cheats() []Cheat {
	return []Cheat{"clock", "forge", "steal", "flood", "drop", "garbage", "snapshot", "repair", "sybil", "impersonate"}
}

func (Cheat) choices() (names []string) {
	for _, c := range Cheats() {
		names = append(names, string(c))
	}
	return names
}

// Action is the key of what the event does, such as "crash".
func (e *Event) Action() string {
	if set := e.actions(); len(set) > 0 {
		return set[0].key
	}
	return ""
}

func (e *Event) actions() []field {
	var set []field
	for _, f := range fieldsOf(reflect.TypeFor[Event]()) {
		if f.isAction && !reflect.ValueOf(e).Elem().Field(f.index).IsZero() {
			set = append(set, f)
		}
	}
	return set
}

// Selections returns every list of peers in the event.
func (e *Event) Selections() []*Selection {
	all := []*Selection{&e.Cut, &e.Crash, &e.Restart, &e.Leave, &e.PassHost, &e.Ban, &e.Stall, &e.Suspend, &e.ClockJump, &e.Roam, &e.Cheat, &e.To}
	for i := range e.Partition {
		all = append(all, &e.Partition[i])
	}
	if e.Access != nil {
		all = append(all, &e.Access.Peers)
	}
	return all
}

// Clone returns a copy whose selections can be replaced.
func (e *Event) Clone() *Event {
	clone := *e
	clone.Partition = slices.Clone(e.Partition)
	if e.Access != nil {
		clone.Access = new(*e.Access)
	}
	return &clone
}
