package ownership

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/lww"
)

// MaxPresence bounds an encoded [Presence].
const MaxPresence = 32 << 10

// MaxKeptNear bounds [Presence.Near].
const MaxKeptNear = 64

// Presence is what a member tells the room about itself. It lives in a pinned
// entity that games never see, so it needs no protocol of its own.
type Presence struct {
	_    struct{} `cbor:",toarray"`
	Name string
	Meta map[string]string
	// Scope is where the member is, and Subscribed what else it watches.
	Scope      string
	Subscribed []string
	// Radius is its interest radius, and Capacity the most leases that it takes. Zero means no limit.
	Radius   float64
	Capacity int
	// Stalled means that its game is not running, so it should be given nothing.
	Stalled bool
	// Near has the entities that it wants at the full rate, however far away they are.
	Near []lww.ID
}

// Me returns what this peer announces. It must not be changed.
func (l *Leases) Me() *Presence { return &l.me }

// Describe changes this peer's name and metadata.
func (l *Leases) Describe(now time.Duration, name string, meta map[string]string) {
	l.me.Name, l.me.Meta = name, meta
	l.announce(now)
}

// SetScopes changes where this peer is and what it watches.
func (l *Leases) SetScopes(now time.Duration, scope string, subscribed []string) {
	l.me.Scope, l.me.Subscribed, l.reviewAt = scope, slices.Clone(subscribed), now
	l.announce(now)
}

// Steer takes the scope, the subscriptions, the radius and the near entities of a presence as this peer's.
func (l *Leases) Steer(now time.Duration, to *Presence) {
	l.me.Radius, l.me.Near = to.Radius, slices.Clone(to.Near)
	l.SetScopes(now, to.Scope, to.Subscribed)
}

func (l *Leases) setStalled(now time.Duration, stalled bool) {
	if l.me.Stalled != stalled {
		l.me.Stalled = stalled
		l.announce(now)
	}
}

func (l *Leases) announce(now time.Duration) {
	if !l.ready {
		return
	}
	tick := l.mesh.Tick(now)
	op := lww.Op{Kind: lww.Set, ID: lww.ID{Maker: l.player, Entity: presenceEntity(l.self)}, Components: []lww.Component{encode(presenceName, l.me, tick)}}
	if r := l.store.Record(op.ID); r != nil && r.Live() != nil {
		op.Epoch = r.Live().Epoch
	} else {
		op.Kind, op.Traits = lww.Spawn, &lww.Traits{Policy: lww.Pinned, DestroyOnLeave: true}
	}
	l.Commit(now, tick, []lww.Op{op})
}
