package signaling

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// RefusedError is a server's answer that dialling again will not change, such
// as a full room or a bad token.
type RefusedError struct {
	// Status is the HTTP status of the refusal, or zero if it came from no server.
	Status int
	// Reason is the server's own explanation.
	Reason string

	// mayPass says that a player who has been in the room should try again.
	mayPass bool
	// foreign says that the answer has none of Dunlin's error codes.
	foreign bool
}

func (e *RefusedError) Error() string {
	if e.Status == 0 {
		return "refused: " + e.Reason
	}
	return fmt.Sprintf("refused by the signal server: %s (HTTP %d)", e.Reason, e.Status)
}

// UnavailableError is an answer that means "later", such as 503 from a server
// that is draining, 429 from one that is busy, or 502 from its proxy.
type UnavailableError struct {
	// Status is the HTTP status of the answer.
	Status int
	// Reason is the server's own explanation.
	Reason string
}

func (e *UnavailableError) Error() string {
	return fmt.Sprintf("the signal server is unavailable: %s (HTTP %d)", e.Reason, e.Status)
}

// maxReason bounds the bytes of a refusal that are read.
const maxReason = 1024

// verdicts are the codes with which Dunlin's server turns away the player
// itself. A proxy's answer may have any status, but has none of these.
var verdicts = []string{
	"token_required", "token_expired", "bad_token", "bad_ticket",
	"origin_not_allowed", "wrong_room", "not_invited", "banned",
}

// refusal turns the HTTP answer to an upgrade into an error.
func refusal(status int, body []byte) error {
	var answer struct{ Error, Message string }
	reason := "no reason given"
	if json.Unmarshal(body, &answer) == nil && answer.Message != "" {
		reason = answer.Message
	} else if line, _, _ := strings.Cut(strings.TrimSpace(string(body)), "\n"); line != "" && line[0] != '<' {
		reason = line
	}
	reason = printable(reason)

	const requestTimeout, tooEarly, tooManyRequests = 408, 425, 429
	switch {
	case status/100 == 5 || status == requestTimeout || status == tooEarly || status == tooManyRequests:
		return &UnavailableError{Status: status, Reason: reason}
	case status/100 == 4:
		return &RefusedError{Status: status, Reason: reason, mayPass: !slices.Contains(verdicts, answer.Error), foreign: answer.Error == ""}
	case status/100 == 3:
		return fmt.Errorf("the URL redirects (HTTP %d), which a WebSocket cannot follow; does it need wss://?", status)
	}
	return fmt.Errorf("the answer is not a signal server's: %s (HTTP %d)", reason, status)
}

// closure turns a close frame into an error. A code of 4000 plus an HTTP client
// error is a refusal that came after the upgrade, such as a ban.
func closure(code int, reason string) error {
	if status := code - 4000; status/100 == 4 {
		return refusal(status, []byte(reason))
	}
	return fmt.Errorf("closed with code %d: %s", code, cmp.Or(printable(reason), "no reason given"))
}

// printable keeps a server's words from driving the terminal that shows them.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return -1
		}
		return r
	}, s)
}
