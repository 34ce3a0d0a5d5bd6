package peer

import (
	"fmt"
	"iter"
	"strconv"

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
