package confirm

import "slices"

// maxChain bounds a chain. Two logs that parted longer ago than this look unrelated.
const maxChain = 256

// chain is the committees that have kept a log, oldest first. A peer with no log has an empty one.
type chain []*committee

func (c chain) head() *committee { return c[len(c)-1] }

// find returns the place of a committee, or -1.
func (c chain) find(h hash) int {
	for i, link := range slices.Backward(c) {
		if link.hash == h {
			return i
		}
	}
	return -1
}

func (c chain) extend(next *committee) chain {
	return append(slices.Clone(c[max(0, len(c)+1-maxChain):]), next)
}

// seal prepares a chain that has been decoded, and reports whether it is well formed.
func (c chain) seal() bool {
	if len(c) == 0 || len(c) > maxChain {
		return false
	}
	for i, link := range c {
		if !link.seal() || i > 0 && (link.Previous != c[i-1].hash || link.Index <= c[i-1].Index) {
			return false
		}
	}
	return true
}

// part returns the last committee that two chains share, or nil, and what each has after it.
func (c chain) part(other chain) (shared *committee, mine, theirs chain) {
	for j, link := range slices.Backward(other) {
		if i := c.find(link.hash); i >= 0 {
			return c[i], c[i+1:], other[j+1:]
		}
	}
	return nil, c, other
}

// forked reports whether any of the committees took the log without leave.
func (c chain) forked() bool {
	return slices.ContainsFunc(c, func(link *committee) bool { return link.Fork != nil })
}

// verdict says how another peer's log stands to this peer's.
type verdict uint8

const (
	// loses: it is behind, or beaten, or its proofs are false.
	loses verdict = iota
	// level: the same committee keeps both.
	level
	// continues: this peer's committee has handed the log on to it, or this peer has none.
	continues
	// forks: it went on alone from this peer's committee, which may still have its quorum.
	forks
	// beats: the two have parted, and it has the better proof.
	beats
	// ties: they have parted or were founded apart, and nothing proves either. The host's stands.
	ties
)

// judge compares another peer's chain with this one, at the place where they part.
func (c chain) judge(other chain, room uint64, keys Keys) verdict {
	shared, mine, theirs := c.part(other)
	switch {
	case len(c) == 0:
		return continues
	case shared == nil:
		return judgeUnrelated(c[0], other[0], room)
	case len(theirs) == 0 && len(mine) == 0:
		return level
	case len(theirs) == 0 || !theirs.proved(shared, keys):
		return loses
	case len(mine) == 0 && theirs[0].Fork == nil:
		return continues
	case len(mine) == 0:
		return forks
	}
	return judgeParted(shared, mine[0].Fork, theirs[0].Fork)
}

// judgeParted compares two successors of one committee. A nil fork is a successor that had its leave.
func judgeParted(shared *committee, mine, theirs *fork) verdict {
	switch {
	case mine == nil:
		return loses
	case theirs == nil:
		return beats
	}
	mineLacks := shared.missed(mine, theirs.Founder, theirs.Sure)
	theirsLacks := shared.missed(theirs, mine.Founder, mine.Sure)
	switch {
	case mineLacks == theirsLacks:
		return ties
	case mineLacks:
		return beats
	}
	return loses
}

// judgeUnrelated compares the first committees of two logs. If a room splits before it has a
// log, each side may begin one. That which had most of the members stands. It also stands over
// one from a room or a save that has merged into this room, even if that one's keeper is now the host.
func judgeUnrelated(mine, theirs *committee, room uint64) verdict {
	first := mine.Previous == hash{} && theirs.Previous == hash{}
	switch {
	case mine.Room == room && theirs.Room != room && (mine.Fork == nil || mine.Previous != hash{}):
		return loses
	case theirs.Room == room && mine.Room != room && (theirs.Fork == nil || theirs.Previous != hash{}):
		return beats
	case !first || mine.Room != theirs.Room || (mine.Fork == nil) == (theirs.Fork == nil):
		return ties
	case mine.Fork == nil:
		return loses
	}
	return beats
}

// proved reports whether each committee that is no fork has the leave of the one before.
func (c chain) proved(before *committee, keys Keys) bool {
	for _, link := range c {
		if link.Fork == nil && !before.handedTo(link, keys) {
			return false
		}
		before = link
	}
	return true
}
