package peer

import (
	"errors"
	"fmt"

	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/signaling"
)

// Why a write, a request or a message fails. Match them with [errors.Is].
var (
	ErrNoEntity  = errors.New("no such entity")
	ErrNoMember  = mesh.ErrNoMember
	ErrNotHolder = errors.New("this peer does not hold the lease")
	// ErrDenied means that a policy, the holder, the host or Config.Validate said no.
	ErrDenied   = errors.New("denied")
	ErrTooLarge = errors.New("too large")
	// ErrBusy means that a queue or a quota is full. Nothing happened, and trying later may work.
	ErrBusy    = errors.New("busy")
	ErrInvalid = errors.New("invalid argument")
	// ErrUnknownOutcome means that no answer came. The other side may or may not have acted.
	ErrUnknownOutcome = errors.New("outcome unknown")
	ErrNotReady       = errors.New("peer has not joined yet")
	ErrClosed         = errors.New("peer has left the room")
)

// Why a peer cannot join, or has been closed. A server's refusal is also a [*signaling.RefusedError].
var (
	ErrServerUnreachable = mesh.ErrServerUnreachable
	ErrRoomFull          = mesh.ErrRoomFull
	ErrVersion           = mesh.ErrVersion
	ErrTickRate          = mesh.ErrTickRate
	ErrBuild             = mesh.ErrBuild
	ErrNoAuthority       = mesh.ErrNoAuthority
	ErrJoinTimeout       = mesh.ErrJoinTimeout
	ErrKicked            = mesh.ErrKicked
	ErrReplaced          = mesh.ErrReplaced
)

// joinError makes a room that the server finds full match one that its host does.
func joinError(err error) error {
	const statusConflict = 409
	if refused, ok := errors.AsType[*signaling.RefusedError](err); ok && refused.Status == statusConflict {
		return fmt.Errorf("%w: %w", ErrRoomFull, err)
	}
	return err
}

// usable returns why the peer cannot act now, or nil.
func (p *Peer) usable() error {
	switch {
	case p.state == Connecting:
		return ErrNotReady
	case p.state == Closed || p.leaving:
		return ErrClosed
	}
	return nil
}
