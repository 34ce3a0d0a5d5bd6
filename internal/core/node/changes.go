package node

import "github.com/dunlin/dunlin/lww"

// maxChanges bounds the list that builds up while a game is stalled. Past it,
// the game is simply told to look at everything.
const maxChanges = 1 << 18

// changes has the records that the game has not looked at since they changed.
type changes struct {
	list, spare []*lww.Record
	listed      map[*lww.Record]struct{}
	overflowed  bool
}

// Touch notes that the game should look at a record again.
func (n *Node) Touch(r *lww.Record) {
	c := &n.changes
	if c.listed == nil {
		c.listed = map[*lww.Record]struct{}{}
	}
	if len(c.list) >= maxChanges {
		c.overflowed = true
		return
	}
	before := len(c.listed)
	if c.listed[r] = struct{}{}; len(c.listed) > before {
		c.list = append(c.list, r)
	}
}

// TakeChanges returns the records that have changed, valid until the next call.
// If all is set, others may have too.
func (n *Node) TakeChanges() (records []*lww.Record, all bool) {
	c := &n.changes
	clear(c.spare)
	records, all = c.list, c.overflowed
	c.list, c.spare, c.overflowed = c.spare[:0], c.list, false
	// Clearing a map costs its capacity, which a snapshot can have made large.
	if len(records) > 4096 {
		c.listed = nil
	} else if len(records) > 0 {
		clear(c.listed)
	}
	return records, all
}
