package mesh

import (
	"errors"
	"fmt"
	"time"
)

// Why a peer could not join.
var (
	ErrServerUnreachable = errors.New("server unreachable")
	// ErrServerBusy marks an answer to a dial that means "later". A join goes on dialling.
	ErrServerBusy  = errors.New("server busy")
	ErrVersion     = errors.New("protocol versions differ")
	ErrTickRate    = errors.New("tick rates differ")
	ErrBuild       = errors.New("game builds differ")
	ErrJoinTimeout = errors.New("timed out joining")
)

// A newcomer that has met only peers that it cannot play with gives up after this long.
const mismatchAfter = 700 * time.Millisecond

// joinStage is the step of a join that is under way.
type joinStage uint8

const (
	dialling joinStage = iota
	linking
	seekingHost
	downloading
	awaitingSeat
)

// joinView is what a newcomer can see.
type joinView struct {
	stage joinStage
	// online means that this peer has a socket.
	online bool
	// occupied means that another peer has a room or will found one, and largestRoom is the most peers that one has.
	occupied    bool
	largestRoom int
	// first means that, of the peers that this one reaches, it has the lowest id.
	first bool
	// dialFailure is why the last dial failed, if one has.
	dialFailure error
}

// joining decides when a newcomer founds a room, and when it gives up.
type joining struct {
	timeout time.Duration
	// furthest is the last stage reached. The timeout counts from movedAt, when the join last made progress.
	furthest joinStage
	movedAt  time.Duration
	// foundAt is when to found a room, if nobody has spoken.
	foundAt time.Duration

	mismatch   error
	mismatchAt time.Duration
	// failed is the last handshake that failed with a peer that keeps this one from founding a room, or nil.
	failed *handshake
}

func (j *joining) progressed(at time.Duration) { j.movedAt = max(j.movedAt, at) }

// waitUntil puts off founding a room.
func (j *joining) waitUntil(at time.Duration) {
	j.foundAt = max(j.foundAt, at)
}

func (j *joining) discount(asleep time.Duration) {
	j.movedAt += asleep
	j.foundAt += asleep
}

func (j *joining) mismatched(now time.Duration, why error) {
	if j.mismatch == nil {
		j.mismatch, j.mismatchAt = why, now
	}
}

// stranded reports whether the room is one peer, with which this one has failed to link.
func (j *joining) stranded(v joinView) bool {
	return j.failed != nil && j.mismatch == nil && v.stage <= seekingHost && v.largestRoom <= 1
}

// decide reports whether to found a room now, or why to give up.
func (j *joining) decide(now time.Duration, v joinView) (found bool, err error) {
	if v.stage > j.furthest {
		j.furthest, j.movedAt = v.stage, now
	}
	switch {
	case j.mismatch != nil && v.stage <= seekingHost && now-j.mismatchAt >= mismatchAfter:
		return false, j.mismatch
	case v.stage <= seekingHost && v.online && !v.occupied && j.mismatch == nil && now >= j.foundAt:
		return true, nil
	case j.stranded(v) && v.first && (v.stage == seekingHost || j.failed.ours.outside() && !j.failed.theirs.outside()):
		// This peer can link with another newcomer, or can be reached where the founder cannot.
		// So the fault is the founder's, and it must not keep everyone else out.
		return true, nil
	case now-j.movedAt >= j.timeout:
		return false, j.explain(v)
	}
	return false, nil
}

// explain says which step of the join timed out, and what to try.
func (j *joining) explain(v joinView) error {
	switch {
	case v.stage == dialling && v.dialFailure != nil:
		return fmt.Errorf("%w: tried for %v: %w", ErrServerUnreachable, j.timeout, v.dialFailure)
	case v.stage == dialling:
		return fmt.Errorf("%w: no answer in %v; check the URL, and that a firewall lets WebSockets through", ErrServerUnreachable, j.timeout)
	case v.stage == linking, v.stage == seekingHost && j.failed != nil:
		return fmt.Errorf("%w: the room has peers, but no link to them opened in %v: %s", ErrJoinTimeout, j.timeout, j.advice())
	case v.stage == seekingHost:
		return fmt.Errorf("%w: a link opened, but in %v it led to no host; the room may be changing hosts, so try again", ErrJoinTimeout, j.timeout)
	case v.stage == downloading:
		return fmt.Errorf("%w: the download of the world made no progress for %v; check this connection, and try again", ErrJoinTimeout, j.timeout)
	default:
		return fmt.Errorf("%w: this peer has the world, but the host did not admit it in %v; a host that screens newcomers must answer each", ErrJoinTimeout, j.timeout)
	}
}

func (j *joining) advice() string {
	switch h := j.failed; {
	case h == nil:
		return "no handshake finished; a NAT may need a STUN or TURN server"
	case !h.ours.outside():
		return "this peer found no public address; it needs a STUN or TURN server, over TCP if this network blocks UDP"
	case !h.theirs.outside():
		return "the other peer found no public address; it needs a STUN or TURN server, over TCP if its network blocks UDP"
	case !h.ours.relay && !h.theirs.relay:
		return "the two NATs let no packets through; they need a TURN server"
	default:
		return "no packets passed, even through TURN; check that the relay's ports are open"
	}
}
