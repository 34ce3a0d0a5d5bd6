package peer

import (
	"errors"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/mesh"
)

// Why a write, a request or a message fails. Match them with [errors.Is].
var (
	ErrNoEntity = errors.New("no such entity")
	ErrNoMember = charter.ErrNoMember
	// ErrAbsent means that an entity lacks a component, and ErrWrongType that it has a value of another type under that name.
	ErrAbsent    = errors.New("no such component")
	ErrWrongType = errors.New("the value does not fit the type")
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
	ErrRoomFull          = charter.ErrRoomFull
	ErrRoomClosed        = charter.ErrRoomClosed
	// ErrRefused means that the host's Config.Admit said no. The error's text ends in its reason.
	ErrRefused     = charter.ErrRefused
	ErrVersion     = mesh.ErrVersion
	ErrTickRate    = mesh.ErrTickRate
	ErrBuild       = mesh.ErrBuild
	ErrNoAuthority = charter.ErrNoAuthority
	ErrJoinTimeout = mesh.ErrJoinTimeout
	ErrKicked      = charter.ErrKicked
	ErrReplaced    = charter.ErrReplaced
)
