package server

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"github.com/google/uuid"
)

var (
	keepAlive = []byte(`"KeepAlive"`)

	// What only a session sends.
	leave        = []byte(`"Leave"`)
	beforeRecord = []byte(`{"Record":`)

	// A signal as every known client writes it: these three round an id and data.
	beforeReceiver = []byte(`{"Signal":{"receiver":"`)
	beforeData     = []byte(`","data":`)
	signalSuffix   = []byte(`}}`)
)

// signalPrefix is how a signal begins, as its receiver gets it. A stock client
// is given no subject.
func signalPrefix(sender uuid.UUID, subject string) []byte {
	prefix := []byte(`{"Signal":{"sender":"` + sender.String() + `",`)
	if subject != "" {
		quoted, _ := json.Marshal(subject) // a string always encodes
		prefix = fmt.Appendf(prefix, `"subject":%s,`, quoted)
	}
	return append(prefix, `"data":`...)
}

// parseSignal returns a signal's receiver and its data, which is one JSON
// value in UTF-8. Anything less could forge a field of the frame that carries
// it, or make the receiver's browser drop the connection.
func parseSignal(frame []byte) (to uuid.UUID, data []byte, ok bool) {
	to, data, ok = parseUsualSignal(frame)
	if ok {
		return to, data, true
	}
	return parseAnySignal(frame)
}

// parseUsualSignal is the fast path, and does not allocate.
func parseUsualSignal(frame []byte) (to uuid.UUID, data []byte, ok bool) {
	const idLength = 36
	rest, ok := bytes.CutPrefix(frame, beforeReceiver)
	if !ok || len(rest) < idLength {
		return to, nil, false
	}
	to, err := uuid.ParseBytes(rest[:idLength])
	data, hasData := bytes.CutPrefix(rest[idLength:], beforeData)
	data, hasSuffix := bytes.CutSuffix(data, signalSuffix)
	return to, data, err == nil && hasData && hasSuffix && json.Valid(data) && utf8.Valid(data)
}

func parseAnySignal(frame []byte) (to uuid.UUID, data []byte, ok bool) {
	var request struct {
		Signal struct {
			Receiver uuid.UUID
			Data     json.RawMessage
		}
	}
	ok = utf8.Valid(frame) && json.Unmarshal(frame, &request) == nil && request.Signal.Data != nil
	return request.Signal.Receiver, request.Signal.Data, ok
}
