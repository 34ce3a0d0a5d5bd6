package stdio

import (
	"encoding/json"
	"errors"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/signaling"
)

type reply struct {
	Req     json.RawMessage `json:"req,omitempty"`
	OK      bool            `json:"ok"`
	Error   string          `json:"error,omitempty"`
	Message string          `json:"message,omitempty"`
	fields
}

// fields is what a successful reply may carry.
type fields struct {
	Entity   peer.Entity     `json:"entity,omitzero"`
	Epoch    *peer.Epoch     `json:"epoch,omitzero"`
	Tick     *peer.Tick      `json:"tick,omitzero"`
	Steps    *int            `json:"steps,omitzero"`
	Results  []reply         `json:"results,omitzero"`
	Entities []entity        `json:"entities,omitzero"`
	Found    []peer.Entity   `json:"found,omitzero"`
	Entries  []entry         `json:"entries,omitzero"`
	Info     *entity         `json:"info,omitzero"`
	Players  []member        `json:"players,omitzero"`
	Away     []member        `json:"away,omitzero"`
	Banned   []member        `json:"banned,omitzero"`
	Data     json.RawMessage `json:"data,omitzero"`
	*status
}

// codedError is an error that names its own code.
type codedError struct {
	code string
	error
}

// codes names the peer's errors. The first that matches counts.
var codes = []struct {
	err  error
	code string
}{
	{peer.ErrRoomFull, "room_full"},
	{peer.ErrRoomClosed, "room_closed"},
	{peer.ErrRefused, "not_admitted"},
	{peer.ErrVersion, "wrong_version"},
	{peer.ErrTickRate, "wrong_tick_rate"},
	{peer.ErrBuild, "wrong_build"},
	{peer.ErrNoAuthority, "no_authority"},
	{peer.ErrJoinTimeout, "join_timeout"},
	{peer.ErrKicked, "kicked"},
	{peer.ErrReplaced, "replaced"},
	{peer.ErrBadSave, "bad_save"},
	{peer.ErrUndelivered, "undelivered"},

	{peer.ErrConflict, "conflict"},
	{peer.ErrNoQuorum, "no_quorum"},
	{peer.ErrNotConfirmed, "not_confirmed"},
	{peer.ErrRolledBack, "rolled_back"},
	{peer.ErrUnknownOutcome, "timeout"},
	{peer.ErrNoEntity, "no_entity"},
	{peer.ErrNoMember, "no_entity"},
	{peer.ErrNotHolder, "not_holder"},
	{peer.ErrDenied, "denied"},
	{peer.ErrTooLarge, "too_large"},
	{peer.ErrBusy, "busy"},
	{peer.ErrNotReady, "busy"},
	{peer.ErrClosed, "busy"},
}

// Code returns the protocol's name for an error. One that it does not know is the request's fault.
func Code(err error) string {
	if coded, ok := errors.AsType[codedError](err); ok {
		return coded.code
	}
	for _, c := range codes {
		if errors.Is(err, c.err) {
			return c.code
		}
	}
	const unauthorized = 401
	refused, isRefusal := errors.AsType[*signaling.RefusedError](err)
	switch {
	case isRefusal && refused.Status == unauthorized:
		return "unauthorized"
	case isRefusal:
		return "refused"
	case errors.Is(err, peer.ErrServerUnreachable):
		return "server_unreachable"
	}
	return "bad_request"
}
