package peer

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"strconv"
	"unicode/utf8"

	"github.com/fxamacker/cbor/v2"
)

// PlayerID names a player. It comes from [Config.Key], so it is the same in every room and
// every save, and no member can claim another's. The zero PlayerID is nobody. In
// components, messages and JSON it is a string.
type PlayerID uint64

const playerIDDigits = 16

// String returns 16 hexadecimal digits.
func (id PlayerID) String() string { return fmt.Sprintf("%0*x", playerIDDigits, uint64(id)) }

// MarshalText returns what String does.
func (id PlayerID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText reads what String returned.
func (id *PlayerID) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 16, 64)
	if err != nil || len(text) != playerIDDigits {
		return fmt.Errorf("player id %.40q: %w: want %d hexadecimal digits", text, ErrInvalid, playerIDDigits)
	}
	*id = PlayerID(n)
	return nil
}

// MarshalCBOR encodes id as text, since JavaScript's numbers are too short for it.
func (id PlayerID) MarshalCBOR() ([]byte, error) { return cbor.Marshal(id.String()) }

// UnmarshalCBOR decodes what MarshalCBOR made.
func (id *PlayerID) UnmarshalCBOR(b []byte) error {
	var text string
	if err := cbor.Unmarshal(b, &text); err != nil {
		return fmt.Errorf("player id: %w", err)
	}
	return id.UnmarshalText([]byte(text))
}

// Player returns this peer's player id.
func (p *Peer) Player() PlayerID { return p.player }

// description is what a member says of itself.
type description struct {
	_    struct{} `cbor:",toarray"`
	Name string
	Meta map[string]string
}

// check returns what is wrong with it, or nil.
func (d description) check() error {
	const maxName, maxMeta = 128, 4 << 10
	text := utf8.ValidString(d.Name)
	for key, value := range d.Meta {
		text = text && utf8.ValidString(key) && utf8.ValidString(value)
	}
	switch {
	case len(d.Name) > maxName:
		return fmt.Errorf("%w: Name must be at most 128 bytes", ErrInvalid)
	case d.metaSize() > maxMeta:
		return fmt.Errorf("%w: Meta must be at most 4 KiB", ErrInvalid)
	case !text:
		return fmt.Errorf("%w: Name and Meta must be UTF-8", ErrInvalid)
	}
	return nil
}

func (d description) metaSize() (size int) {
	const headers = 6
	for key, value := range d.Meta {
		size += len(key) + len(value) + headers
	}
	return size
}

// Describe replaces this member's name and metadata when the frame commits. The limits
// are those of Config.Name and Config.Meta. Others get a MemberChanged event.
func (p *Peer) Describe(name string, meta map[string]string) error {
	d := description{Name: name, Meta: maps.Clone(meta)}
	if err := cmp.Or(p.usable(), d.check()); err != nil {
		return fmt.Errorf("describe: %w", err)
	}
	if name == p.cfg.Name && maps.Equal(meta, p.cfg.Meta) {
		p.frame.described = nil
		return nil
	}
	if err := p.spend(nil, opSize+len(name)+d.metaSize()); err != nil {
		return fmt.Errorf("describe: %w", err)
	}
	p.frame.described = &d
	return nil
}

// resume puts a player who has restarted back in the scopes that it was in and watched.
func (p *Peer) resume() {
	before, _ := p.node.Before()
	// Each fails only for what another run of this key should never have announced.
	if before.Scope != "" {
		_ = p.Enter(before.Scope)
	}
	for _, scope := range before.Subscribed {
		_ = p.Subscribe(scope, true)
	}
}

// focusInTrust is the Focus mark of an entity that is held for an absent player: CBOR's false.
// It does not count as where its holder is.
var focusInTrust = []byte{0xf4}

// Belongings yields the pinned entities that a player has spawned, in id order. Those spawned
// with DestroyOnLeave(false) outlive its leaving and go into saves. Another holds them
// while the player is away, and they come to it, with Acquired, a moment after it is back.
func (p *Peer) Belongings(player PlayerID) iter.Seq[Entity] {
	return p.ids(func(yield func(*entity) bool) {
		for e := range p.world.all {
			if e.belongsTo(player) && !yield(e) {
				return
			}
		}
	})
}
