package doctor

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Verdict is how a check came out.
type Verdict string

const (
	// OK needs nothing done.
	OK Verdict = "ok"
	// Warning leaves the player a way to play, though perhaps not with everyone.
	Warning Verdict = "warn"
	// Failed means that the signal server, or all of STUN or TURN, cannot be used.
	Failed Verdict = "FAIL"
)

// Finding is the result of one check.
type Finding struct {
	Verdict Verdict
	Subject string // server, STUN, TURN or NAT
	Found   string
	Try     string // empty if there is nothing to do
}

// Report is findings in the order that a join meets them.
type Report []Finding

// Failures returns the subjects of the checks that failed.
func (r Report) Failures() []string {
	var subjects []string
	for _, f := range r {
		if f.Verdict == Failed {
			subjects = append(subjects, f.Subject)
		}
	}
	return slices.Compact(subjects)
}

// String gives a line to each finding, and one to each piece of advice that is new.
func (r Report) String() string {
	var text strings.Builder
	advised := map[string]bool{"": true}
	for _, f := range r {
		fmt.Fprintf(&text, "%-4s  %-6s  %s\n", f.Verdict, f.Subject, strings.Map(printable, f.Found))
		if !advised[f.Try] {
			advised[f.Try] = true
			fmt.Fprintf(&text, "%14s%s\n", "try: ", f.Try)
		}
	}
	return text.String()
}

// printable keeps a server's own words from steering the terminal.
func printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return ' '
}
