package confirm

import (
	"github.com/fxamacker/cbor/v2"

	"github.com/dunlin/dunlin/internal/core/confirm/ledger"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/mesh"
)

// bulletin tells the room how far the log has got. The leader's bring the entries too.
type bulletin struct {
	_    struct{} `cbor:",toarray"`
	Head hash
	// Index is the last entry that the sender has applied.
	Index uint64
	// Term is set if the sender leads, and has lately heard from a majority.
	Term    uint64
	Entries []entry
}

// status is what a member tells the host or the leader when something is amiss.
type status struct {
	_    struct{} `cbor:",toarray"`
	Head hash
	// Index is the last entry that it has applied, and Reach the end of its log, committed or not.
	Index uint64
	Reach position
	// Waiting means that it has a call to make. Insists means that it would have the side go on alone.
	Waiting, Insists bool
	// Leaving asks to be taken off the committee.
	Leaving bool
	// Challenged asks the committee to prove its quorum, because another side has gone on without it.
	Challenged bool
}

// fetch asks for the entries after Index. The answer is a chain if they cannot be given, or are not wanted.
type fetch struct {
	_         struct{} `cbor:",toarray"`
	Head      hash
	Index     uint64
	ChainOnly bool
}

// offer is a peer's chain, and how far its log goes.
type offer struct {
	_     struct{} `cbor:",toarray"`
	Chain chain
	Index uint64
}

// submission is a call, on its way to the leader.
type submission struct {
	_ struct{} `cbor:",toarray"`
	// Tx stays encoded, because the consents sign these very bytes.
	Tx       []byte
	Consents []consent
	// After is the author's last call that is still pending, if any. The leader keeps them in order.
	After uint64
}

// endorsing brings a member's signature of the next committee to the others.
type endorsing struct {
	_         struct{} `cbor:",toarray"`
	Next      hash
	Signature []byte
}

// body is anything that travels as a type byte and CBOR.
type body interface {
	bulletin | status | fetch | offer | submission | endorsing | hash | reply | partRequest | part |
		committee | batch | image | terms | ledger.Tx | ledger.Order
}

var decoding, _ = cbor.DecOptions{MaxArrayElements: 1 << 20, IndefLength: cbor.IndefLengthForbidden}.DecMode()

func marshal[T body](v T) []byte {
	b, err := cbor.Marshal(v)
	if err != nil {
		panic(err) // These types hold only numbers, strings and slices.
	}
	return b
}

func encode[T body](t wire.Type, v T) []byte { return wire.Start(t).Raw(marshal(v)) }

func decode[T body](b []byte) (v T, err error) {
	if decoding.Unmarshal(b, &v) != nil {
		return v, wire.ErrMalformed
	}
	return v, nil
}

// decodeTx reads a transaction that another peer has made.
func decodeTx(b []byte) (ledger.Tx, error) {
	if len(b) > ledger.MaxTx {
		return ledger.Tx{}, wire.ErrMalformed
	}
	tx, err := decode[ledger.Tx](b)
	if err != nil || tx.Check() != nil {
		return tx, wire.ErrMalformed
	}
	return tx, nil
}

// letter is a message and the peer that it is from or for.
type letter struct {
	peer mesh.ID
	msg  []byte
}
