package stdio

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/dunlin/dunlin/peer"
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
	Results  []reply         `json:"results,omitzero"`
	Entities []entity        `json:"entities,omitzero"`
	Info     *entity         `json:"info,omitzero"`
	Players  []player        `json:"players,omitzero"`
	Data     json.RawMessage `json:"data,omitzero"`
	*status
}

var (
	errTooManyWaiting = fmt.Errorf("%w: %d requests already wait on other peers", peer.ErrBusy, maxWaiting)
	errLeft           = fmt.Errorf("%w: this peer left before the answer came", peer.ErrUnknownOutcome)
)

// codes names the peer's errors. Any other is the request's fault.
var codes = []struct {
	err  error
	code string
}{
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

func code(err error) string {
	for _, c := range codes {
		if errors.Is(err, c.err) {
			return c.code
		}
	}
	return "bad_request"
}
