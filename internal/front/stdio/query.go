package stdio

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/front/cborjson"
	"github.com/dunlin/dunlin/peer"
)

// reads are the ops that only look.
var reads = map[string]func(*peer.Peer, request) (fields, error){
	"world": world, "info": info, "query": query, "scope": scopeEntity, "players": players, "status": readStatus,
	"keyed": keyed, "entries": readEntries,
}

// entity is an entity as world shows it: only what every peer agrees on.
type entity struct {
	Entity     peer.Entity                `json:"entity"`
	Holder     *peer.Domain               `json:"holder"`
	Epoch      peer.Epoch                 `json:"epoch"`
	Policy     string                     `json:"policy"`
	Components map[string]json.RawMessage `json:"components"`
	Position   []float64                  `json:"position,omitzero"`
	Kind       string                     `json:"kind,omitzero"`
	Scope      string                     `json:"scope,omitzero"`
	Parent     peer.Entity                `json:"parent,omitzero"`
	*detail
}

// detail is what info adds.
type detail struct {
	Spawner        peer.Domain   `json:"spawner"`
	Player         peer.PlayerID `json:"player"`
	Held           bool          `json:"held"`
	Changed        peer.Tick     `json:"changed"`
	Locked         bool          `json:"locked"`
	Asleep         bool          `json:"asleep"`
	Focus          bool          `json:"focus"`
	Priority       int           `json:"priority,omitzero"`
	WorldPosition  []float64     `json:"world_position,omitzero"`
	DestroyOnLeave bool          `json:"destroy_on_leave"`
}

func describe(p *peer.Peer, e peer.Entity, info peer.Info) entity {
	d := entity{
		Entity: e, Epoch: info.Epoch, Policy: info.Policy.String(), Kind: info.Kind, Scope: info.Scope, Parent: info.Parent,
		Components: map[string]json.RawMessage{},
	}
	if info.Policy != peer.Shared {
		d.Holder = &info.Holder
	}
	for name, raw := range p.Components(e) {
		d.Components[name] = cborjson.ToJSON(raw)
	}
	d.Position = position(p, e)
	return d
}

// position is nil if e has none, or one that JSON cannot hold.
func position(p *peer.Peer, e peer.Entity) []float64 {
	coordinates, _ := peer.Coordinates.Get(p, e)
	return finite(coordinates)
}

func finite(coordinates []float64) []float64 {
	if slices.ContainsFunc(coordinates, func(f float64) bool { return math.IsNaN(f) || math.IsInf(f, 0) }) {
		return nil
	}
	return coordinates
}

func world(p *peer.Peer, _ request) (fields, error) {
	entities := []entity{}
	for e := range p.Entities() {
		info, _ := p.Info(e)
		entities = append(entities, describe(p, e, info))
	}
	return fields{Entities: entities}, nil
}

// existing describes the entity that r names.
func existing(p *peer.Peer, r request) (peer.Info, error) {
	if r.Entity == nil {
		return peer.Info{}, r.missing("entity")
	}
	i, ok := p.Info(*r.Entity)
	if !ok {
		return i, fmt.Errorf("entity %d: %w", *r.Entity, peer.ErrNoEntity)
	}
	return i, nil
}

func info(p *peer.Peer, r request) (fields, error) {
	i, err := existing(p, r)
	if err != nil {
		return fields{}, err
	}
	d := describe(p, *r.Entity, i)
	d.detail = &detail{
		Spawner: i.Spawner, Player: i.Player, Held: i.Held, Changed: i.Changed, Priority: i.Urgency,
		Locked: i.Locked, Asleep: i.Asleep, Focus: i.Focus, DestroyOnLeave: i.DestroyOnLeave,
	}
	if at, ok := p.WorldPosition(*r.Entity); ok {
		d.WorldPosition = finite([]float64{at.X, at.Y, at.Z})
	}
	return fields{Info: &d}, nil
}

func scopeEntity(p *peer.Peer, r request) (fields, error) {
	if r.Scope == nil {
		return fields{}, r.missing("scope")
	}
	e, ok := p.Scope(*r.Scope)
	if !ok {
		return fields{}, fmt.Errorf("scope %.80q: %w", *r.Scope, peer.ErrNoEntity)
	}
	return fields{Entity: e}, nil
}

type status struct {
	Domain          peer.Domain   `json:"domain"`
	Host            peer.Domain   `json:"host"`
	Members         []peer.Domain `json:"members"`
	Links           []peer.Domain `json:"links"`
	ClockMS         float64       `json:"clock_ms"`
	WallMS          float64       `json:"wall_ms"`
	TickRate        int           `json:"tick_rate"`
	Quorum          bool          `json:"quorum"`
	RoomClosed      bool          `json:"room_closed"`
	State           string        `json:"state"`
	ServerConnected bool          `json:"server_connected"`
	BytesSent       uint64        `json:"bytes_sent"`
	BytesReceived   uint64        `json:"bytes_received"`
	Malformed       uint64        `json:"malformed"`
}

func readStatus(p *peer.Peer, _ request) (fields, error) {
	stats := p.Stats()
	s := &status{
		Domain: p.Domain(), Host: p.Host(), Members: []peer.Domain{}, Links: []peer.Domain{},
		TickRate: p.TickRate(), State: p.State().String(), ServerConnected: stats.ServerConnected,
		Quorum: p.HasQuorum(), RoomClosed: p.RoomClosed(), BytesSent: stats.BytesSent, BytesReceived: stats.BytesReceived, Malformed: stats.Malformed,
	}
	for _, m := range p.Members() {
		s.Members = append(s.Members, m.Domain)
	}
	for _, l := range stats.Links {
		if l.Domain != peer.Nobody {
			s.Links = append(s.Links, l.Domain)
		}
	}
	room, wall := readClocks(p)
	s.ClockMS, s.WallMS = float64(room.Microseconds())/1000, float64(wall.UnixMicro())/1000
	return fields{Tick: new(p.Tick()), status: s}, nil
}

// readClocks reads room time and wall time at one instant. It tries again if
// the scheduler came between the two.
func readClocks(p *peer.Peer) (room time.Duration, wall time.Time) {
	const tries, instant = 8, 100 * time.Microsecond
	for range tries {
		before := time.Now()
		room, wall = p.Time(), time.Now()
		if wall.Sub(before) <= instant {
			break
		}
	}
	return room, wall
}
