package peer

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/internal/core/value"
	"github.com/dunlin/dunlin/lww"
)

// maxCounterName leaves room in a cell's name for the id of a run, in base 36.
const maxCounterName = 48

// Counter is a number on a shared entity that any member may add to. No addition is lost, even
// across a split, and none needs a quorum. So nothing can keep a total above zero: gold is for [Confirmed].
//
// The total shows as a component of the counter's name. Each run of a player writes its own
// share of it, and that share is the value which Config.Validate sees.
type Counter struct{ name string }

// NewCounter declares a counter. Its name is 1 to 48 bytes, with no control characters.
func NewCounter(name string) Counter { return Counter{name} }

// Name returns the counter's name, as events list it.
func (c Counter) Name() string { return c.name }

func (c Counter) prefix() string { return node.CounterShare + c.name + "\x00" }

// Get returns the total, which starts at 0.
func (c Counter) Get(p *Peer, id Entity) int64 {
	if total := p.world.byID[id].cell(c.name); total != nil && total.source == fromShares {
		return amountIn(total.value)
	}
	return 0
}

// Add adds an amount, which may be negative. Like any write, it shows at once on this peer.
func (c Counter) Add(p *Peer, id Entity, amount int64) error {
	if err := c.add(p, id, amount); err != nil {
		return fmt.Errorf("counter %.80q: %w", c.name, err)
	}
	return nil
}

func (c Counter) add(p *Peer, id Entity, amount int64) error {
	e, err := p.mergeable(id, c.name, maxCounterName)
	if err != nil {
		return err
	}
	if total := e.cell(c.name); total != nil && total.source != fromShares {
		return fmt.Errorf("%w: the entity has a component of that name", ErrInvalid)
	}
	name := c.prefix() + strconv.FormatUint(uint64(p.self), 36)
	share, total := int64(0), c.Get(p, id)
	if own := e.cell(name); own != nil {
		share = amountIn(own.value)
	}
	if overflows(share, amount) || overflows(total, amount) {
		return fmt.Errorf("%w: it would pass the range of an int64", ErrTooLarge)
	}
	if err := p.write(e, spec{name: name}, p.encodeAmount(share+amount)); err != nil {
		return err
	}
	e.derive(c.name, fromShares, p.encodeAmount(total+amount), p.Tick())
	return nil
}

func overflows(a, b int64) bool { return (a+b < a) != (b < 0) }

// encodeAmount returns bytes that are valid until the next value is encoded.
func (p *Peer) encodeAmount(n int64) []byte {
	encoded, _ := encode(p, n, false, nil) // Every int64 has an encoding.
	return encoded
}

// amountIn takes what is no integer for 0.
func amountIn(encoded []byte) int64 {
	n, _ := value.For[int64]().Decode(encoded)
	return n
}

// mergeable returns an entity that can have a counter or a map of some name.
func (p *Peer) mergeable(id Entity, name string, limit int) (*entity, error) {
	if err := checkMergedName(name, limit); err != nil {
		return nil, err
	}
	if e := p.world.byID[id]; e != nil && (e.policy != lww.Shared || e.local) {
		return nil, fmt.Errorf("entity %v: %w: only a shared entity has counters and maps", id, ErrDenied)
	}
	return p.writable(id)
}

func checkMergedName(name string, limit int) error {
	if checkName(name) != nil || len(name) > limit {
		return fmt.Errorf("%w: want a name of 1 to %d bytes with no control characters", ErrInvalid, limit)
	}
	return nil
}

// withPrefix returns the part of a sorted list whose names start with a prefix.
func withPrefix[T any](sorted []T, name func(*T) string, prefix string) []T {
	search := func(bound string) int {
		i, _ := slices.BinarySearchFunc(sorted, bound, func(v T, bound string) int { return strings.Compare(name(&v), bound) })
		return i
	}
	return sorted[search(prefix):search(prefix+"\xff")] // No name has that byte, since names are UTF-8.
}

func componentName(c *lww.Component) string { return c.Name }

// mirrorCounters adds up the shares in an entity's state.
func (p *Peer) mirrorCounters(e *entity, state []lww.Component, removed []string) []string {
	var counters []string
	for shares := withPrefix(state, componentName, node.CounterShare); len(shares) > 0; {
		name, total := node.GameName(shares[0].Name), int64(0)
		for ; len(shares) > 0 && node.GameName(shares[0].Name) == name; shares = shares[1:] {
			total += amountIn(shares[0].Value)
		}
		if c := e.cell(name); checkName(name) != nil || c != nil && c.source == fromLedger {
			continue
		}
		counters = append(counters, name)
		if e.derive(name, fromShares, p.encodeAmount(total), p.Tick()) {
			p.names = append(p.names, name)
		}
	}
	return e.dropDerived(fromShares, func(name string) bool { return slices.Contains(counters, name) }, removed)
}
