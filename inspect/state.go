package inspect

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dunlin/dunlin/internal/front/cborjson"
	"github.com/dunlin/dunlin/peer"
)

// maxShown is how many bytes of a component's JSON the page gets.
const maxShown = 4096

// state is all that the page draws, but for one entity's components. Its shape
// is between this package and its page, and is no promise.
type state struct {
	Domain    peer.Domain `json:"domain"`
	Host      peer.Domain `json:"host"`
	Tick      peer.Tick   `json:"tick"`
	Server    bool        `json:"server"`
	Malformed uint64      `json:"malformed"`
	// Confirming counts pending confirmations, and HeldBack is the share of recent streamed updates that had to wait.
	Confirming int           `json:"confirming"`
	HeldBack   float64       `json:"heldBack"`
	Members    []member      `json:"members,omitempty"`
	Edges      []edge        `json:"edges,omitempty"`
	Links      []link        `json:"links,omitempty"`
	Entities   []entity      `json:"entities,omitempty"`
	History    []moment      `json:"history,omitempty"`
	Handoffs   []handoff     `json:"handoffs,omitempty"`
	Ticks      []tickTraffic `json:"ticks,omitempty"`
}

type member struct {
	Domain peer.Domain `json:"domain"`
	Name   string      `json:"name"`
}

type edge struct {
	A         peer.Domain `json:"a"`
	B         peer.Domain `json:"b"`
	RoundTrip float64     `json:"rtt"`
}

type link struct {
	Domain    peer.Domain `json:"domain"`
	Backbone  bool        `json:"backbone"`
	RoundTrip float64     `json:"rtt"`
	Loss      float64     `json:"loss"`
	Offset    float64     `json:"offset"`
}

type entity struct {
	ID     peer.Entity `json:"id"`
	Holder peer.Domain `json:"holder"`
	Kind   string      `json:"kind,omitempty"`
	Focus  bool        `json:"focus,omitempty"`
	At     []float32   `json:"at,omitempty"`
}

func stateOf(r record, ticks []tickTraffic) state {
	s := state{
		Domain: r.world.Domain, Host: r.world.Host, Tick: r.world.Tick,
		Server: r.stats.ServerConnected, Malformed: r.stats.Malformed, Confirming: r.stats.Confirming, HeldBack: r.heldBack,
		History: r.history, Handoffs: r.handoffs, Ticks: ticks,
	}
	for _, m := range r.world.Members {
		s.Members = append(s.Members, member{m.Domain, m.Name})
	}
	for _, e := range r.world.Edges {
		s.Edges = append(s.Edges, edge{e.A, e.B, milliseconds(e.RoundTrip)})
	}
	for _, l := range r.stats.Links {
		s.Links = append(s.Links, link{l.Domain, l.Backbone, milliseconds(l.RoundTrip), l.Loss, milliseconds(l.ClockOffset)})
	}
	for _, e := range r.world.Entities {
		s.Entities = append(s.Entities, entityOf(e))
	}
	return s
}

func entityOf(e peer.EntityState) entity {
	out := entity{ID: e.Entity, Holder: e.Info.Holder, Kind: e.Info.Kind, Focus: e.Info.Focus}
	// A holder can claim any position, and JSON has no NaN or infinity.
	if at := e.Position; at != nil && math.Abs(at.X)+math.Abs(at.Y)+math.Abs(at.Z) < math.MaxFloat32 {
		out.At = []float32{float32(at.X), float32(at.Y)}
		if at.Z != 0 {
			out.At = append(out.At, float32(at.Z))
		}
	}
	return out
}

type entityDetail struct {
	entity
	Policy     string      `json:"policy"`
	Scope      string      `json:"scope"`
	Spawner    peer.Domain `json:"spawner"`
	Epoch      peer.Epoch  `json:"epoch"`
	Changed    peer.Tick   `json:"changed"`
	Locked     bool        `json:"locked"`
	Asleep     bool        `json:"asleep"`
	Components []component `json:"components,omitempty"`
	Handoffs   []handoff   `json:"handoffs,omitempty"`
}

type component struct {
	Name  string `json:"name"`
	Bytes int    `json:"bytes"`
	// Value is JSON held in a string, so that the page cannot round its integers.
	Value string `json:"value"`
}

func detailOf(r record, id peer.Entity) (entityDetail, bool) {
	at := slices.IndexFunc(r.world.Entities, func(e peer.EntityState) bool { return e.Entity == id })
	if at < 0 {
		return entityDetail{}, false
	}
	e := r.world.Entities[at]
	d := entityDetail{
		entity: entityOf(e), Policy: e.Info.Policy.String(), Scope: e.Info.Scope, Spawner: e.Info.Spawner,
		Epoch: e.Info.Epoch, Changed: e.Info.Changed, Locked: e.Info.Locked, Asleep: e.Info.Asleep, Handoffs: r.own[id],
	}
	for _, name := range slices.Sorted(maps.Keys(e.Components)) {
		value := string(cborjson.ToJSON(e.Components[name]))
		if len(value) > maxShown {
			value = strings.ToValidUTF8(value[:maxShown], "") + "…"
		}
		d.Components = append(d.Components, component{name, len(e.Components[name]), value})
	}
	return d, true
}
