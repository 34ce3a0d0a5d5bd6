package predict

import (
	"iter"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/dunlin/dunlin/peer"
)

const (
	// For lossMemory after a client's packet has gone missing, it is asked for
	// lossTicks more lead, which covers three lost in a row.
	lossTicks  = 2
	lossMemory = 30 * time.Second
	// A client that is cut off or stalled for dropout has dropped out. What it
	// meant to do meanwhile is old input, and does not run.
	dropout = 250 * time.Millisecond
	// maxEarly is how many parts of split batches may wait, for each client.
	maxEarly = 32
)

// An inbox takes in other peers' commands, and tells each of those clients how
// long its commands take to come.
type inbox[C any] struct {
	peer     *peer.Peer
	batches  peer.Channel[batch[C]]
	clients  map[peer.Domain]*client[C]
	reported time.Duration
}

type client[C any] struct {
	serial            uint8
	heard, lossyUntil time.Duration
	slowest           time.Duration // transit since the last report
	// Commands meant for ticks up to returned are from before its last dropout ended.
	returned peer.Tick

	// taken has the recent batches that have been handed over, by serial, and early the parts that wait for another.
	taken [math.MaxUint8 + 1]bool
	early []batch[C]
}

func newInbox[C any](p *peer.Peer) inbox[C] {
	return inbox[C]{peer: p, batches: batchesOf[C](), clients: map[peer.Domain]*client[C]{}}
}

// receive hands over the commands that have come, and times their batches. A
// command's author is the sender that the peer has proved, never a name in the batch.
func (in *inbox[C]) receive(now time.Duration, final peer.Tick, admit func(c Command[C], opening bool)) {
	for from, b := range in.batches.Receive(in.peer) {
		cl := in.clients[from]
		if cl == nil || b.Opening && now-cl.heard > dropout {
			cl = &client[C]{serial: b.Serial - 1, heard: now, returned: never}
			in.clients[from] = cl
		}
		cl.hear(now, final, b.Serial)
		cl.slowest = max(cl.slowest, now-time.Duration(b.Sent)*time.Millisecond)
		for b := range cl.inOrder(b) {
			for _, cmd := range b.Commands {
				cause := Cause{Tick: b.Tick - peer.Tick(cmd.Age), Author: from, Entity: cmd.Entity}
				// A provisional id means another entity on each peer, or is a second name for one.
				if cause.Tick > cl.returned && cmd.Entity.Domain() != peer.PredictedDomain {
					admit(Command[C]{cause, cmd.Value}, b.Opening)
				}
			}
		}
	}
	if (now - in.reported).Abs() >= reportInterval {
		in.report(now)
	}
}

// hear notes a batch that came when the ticks up to final were over.
func (cl *client[C]) hear(now time.Duration, final peer.Tick, serial uint8) {
	missing, silence := serial-cl.serial-1, now-cl.heard
	if missing > 0 {
		cl.lossyUntil = now + lossMemory
	}
	// An idle client's slow frame is a silence too, but one with no packets missing.
	if silence > dropout && missing >= redundancy || silence > 2*dropout+reportInterval {
		cl.returned = final
	}
	cl.returned = min(cl.returned, final)
	cl.serial, cl.heard = serial, now
}

// inOrder yields b, and the parts that were waiting for it. A later part of a
// split batch waits for the one before, or its commands would overtake older ones.
func (cl *client[C]) inOrder(b batch[C]) iter.Seq[batch[C]] {
	return func(yield func(batch[C]) bool) {
		if b.Follows && !cl.taken[b.Serial-1] {
			cl.early = append(cl.early[max(len(cl.early)+1-maxEarly, 0):], b)
			return
		}
		for yield(b) {
			cl.taken[b.Serial] = true
			for ahead := range uint8(maxEarly) {
				cl.taken[b.Serial+2*maxEarly+ahead] = false
			}
			i := slices.IndexFunc(cl.early, func(part batch[C]) bool { return part.Serial == b.Serial+1 })
			if i < 0 {
				return
			}
			b = cl.early[i]
			cl.early = slices.Delete(cl.early, i, i+1)
		}
	}
}

// report tells each client that has been heard from how long to allow for a command.
func (in *inbox[C]) report(now time.Duration) {
	for _, d := range slices.Sorted(maps.Keys(in.clients)) {
		switch cl := in.clients[d]; {
		case (now - cl.heard).Abs() > lossMemory:
			delete(in.clients, d)
		case cl.heard > in.reported:
			if now < cl.lossyUntil {
				cl.slowest += peer.Tick(lossTicks).Start(in.peer.TickRate())
			}
			transits.Send(in.peer, d, cl.slowest.Milliseconds())
			cl.slowest = 0
		}
	}
	in.reported = now
}
