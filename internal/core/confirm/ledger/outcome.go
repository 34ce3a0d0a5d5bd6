package ledger

import "strconv"

// Outcome is what became of a call. After any but Confirmed, nothing was done.
type Outcome uint8

// The outcomes.
const (
	Undecided Outcome = iota
	Confirmed
	// Changed means that a value which the transaction read is different now.
	Changed
	// Gone means that an entity which it read or wrote does not exist.
	Gone
	// KeyTaken means that its keyed spawn has happened before.
	KeyTaken
	// LabelTaken means that a call with its label was confirmed before, or was looked up and found not to be.
	LabelTaken
	// Denied means that it wrote another member's entity without consent, or spawned where it may not.
	Denied
	// Invalid means that the game's rules reject one of its values.
	Invalid
	// TooLarge means that an entity would have grown past its limits.
	TooLarge
	// Full means that its author's share of the ledger, or the whole, is used up.
	Full
	// NotFound answers a lookup: no call with that label was confirmed.
	NotFound

	// The rest are reached by the caller, and never by the ledger.

	// NoQuorum means that it was never sent.
	NoQuorum
	// RolledBack means that it was confirmed by a side that had gone on alone, and that side has lost.
	RolledBack
)

var outcomeNames = [...]string{
	"undecided", "confirmed", "changed", "gone", "key taken", "label taken", "denied",
	"invalid", "too large", "full", "not found", "no quorum", "rolled back",
}

func (o Outcome) String() string {
	if int(o) < len(outcomeNames) {
		return outcomeNames[o]
	}
	return strconv.Itoa(int(o))
}
