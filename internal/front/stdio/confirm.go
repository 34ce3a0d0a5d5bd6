package stdio

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/dunlin/dunlin/internal/front/cborjson"
	"github.com/dunlin/dunlin/peer"
)

// cborNull in an expectation also stands for a value that is absent.
const cborNull = "\xf6"

// expectation is what a confirm needs to be true of one entity.
type expectation struct {
	Entity    *peer.Entity    `json:"entity"`
	Confirmed json.RawMessage `json:"confirmed"`
}

func confirm(p *peer.Peer, r request) (wait, error) {
	for i := range r.Ops {
		r.Ops[i].confirming = true
	}
	var result fields
	transaction := func() (err error) {
		for i, x := range r.Expect {
			if err := x.check(p); err != nil {
				return fmt.Errorf("expect[%d]: %w", i, err)
			}
		}
		result, err = batch(p, r)
		return err
	}
	if r.Call == "" {
		return waitForOutcome(p.Confirm(transaction), result), nil
	}
	return waitForOutcome(p.ConfirmAs(r.Call, transaction), result), nil
}

// check reads inside the transaction, so what it has read must still hold when that is decided.
func (x expectation) check(p *peer.Peer) error {
	if x.Entity == nil {
		return errors.New(`it needs "entity"`)
	}
	values, err := encode("confirmed", x.Confirmed, peer.Confirmed)
	if err != nil {
		return err
	}
	if _, exists := p.Info(*x.Entity); !exists {
		return fmt.Errorf("%w: entity %d is gone", peer.ErrConflict, *x.Entity)
	}
	for _, want := range values {
		got, ok := want.component.Get(p, *x.Entity)
		if !ok {
			got = peer.Raw(cborNull)
		}
		if !cborjson.Equal(got, want.raw) {
			return fmt.Errorf("%w: entity %d has another %q", peer.ErrConflict, *x.Entity, want.component.Name())
		}
	}
	return nil
}

func lookUpOutcome(p *peer.Peer, r request) (wait, error) {
	if r.Call == "" {
		return wait{}, r.missing("call")
	}
	return waitForOutcome(p.Outcome(r.Call), fields{}), nil
}

// waitForOutcome never answers timeout. Only the end of the peer can leave an outcome unknown.
func waitForOutcome(call *peer.Call, result fields) wait {
	return wait{poll: func() *outcome {
		switch {
		case !call.Done():
			return nil
		case errors.Is(call.Err(), peer.ErrUnknownOutcome):
			return &outcome{err: codedError{"closed", call.Err()}}
		}
		return &outcome{result, call.Err()}
	}}
}

func keyed(p *peer.Peer, r request) (fields, error) {
	if r.Key == nil {
		return fields{}, r.missing("key")
	}
	e, ok := p.Keyed(*r.Key)
	if !ok {
		return fields{}, fmt.Errorf("key %.80q has not been spawned: %w", *r.Key, peer.ErrNoEntity)
	}
	return fields{Entity: e}, nil
}
