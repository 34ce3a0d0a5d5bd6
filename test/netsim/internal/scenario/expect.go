package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/dunlin/dunlin/test/netsim/internal/report"
)

// Expectation bounds one field of the report.
type Expectation struct {
	Field    string
	operator string
	bound    report.Value
}

// Expectations are in the file's order.
type Expectations []Expectation

// None expects a count in the report to be 0.
func None(field string) Expectation {
	return Expectation{Field: field, operator: "==", bound: report.Value{Sampled: true}}
}

// Longer operators come first, so that "<=" is not read as "<".
var operators = []string{"<=", ">=", "==", "!=", "<", ">", "="}

func (r *reader) expectations(n *yaml.Node, into *Expectations) error {
	if n.Kind != yaml.MappingNode {
		return r.fail(n, "expect", errors.New(`needs fields and bounds, such as clock.spread_ms.p99: "<= 8"`))
	}
	blank := new(report.Report).Values()
	for pair := range slices.Chunk(n.Content, 2) {
		e := Expectation{Field: squeeze(pair[0].Value)}
		kind, known := blank[e.Field]
		if _, hasParts := blank[e.Field+".p99"]; hasParts {
			return r.fail(pair[0], "", fmt.Errorf("report field %q has parts; did you mean %q?", pair[0].Value, e.Field+".p99"))
		}
		if !known {
			return r.fail(pair[0], "", fmt.Errorf("unknown report field %q%s", pair[0].Value, Suggest(e.Field, report.Fields())))
		}
		if err := e.parse(pair[1].Value, kind.IsText); err != nil {
			return r.fail(pair[0], e.Field, err)
		}
		*into = append(*into, e)
	}
	return nil
}

func (e *Expectation) parse(text string, isText bool) error {
	bound := strings.NewReplacer("≤", "<=", "≥", ">=").Replace(strings.TrimSpace(text))
	e.operator = "=="
	for _, operator := range operators {
		if rest, ok := strings.CutPrefix(bound, operator); ok {
			if bound = strings.TrimSpace(rest); operator != "=" {
				e.operator = operator
			}
			break
		}
	}
	e.bound = report.Value{IsText: isText, Sampled: true}
	if isText {
		if e.bound.Text = bound; bound == "" || e.operator != "==" && e.operator != "!=" {
			return fmt.Errorf("%q is not a bound on text; write it like \"== true\"", text)
		}
		return nil
	}
	var ok bool
	if e.bound.Number, ok = e.number(bound); !ok {
		return fmt.Errorf("%q is not a bound; write it like \"<= 8\"", text)
	}
	return nil
}

// number reads a bound, which may have a unit that suits the field.
func (e *Expectation) number(text string) (float64, bool) {
	number, unit, ok := quantity(text, 0)
	switch {
	case unit == "", unit == "ppm" && strings.HasSuffix(e.Field, "_ppm"):
		return number, ok
	case strings.Contains(e.Field, "_ms"):
		d, err := parseDuration(text)
		return float64(d) / float64(time.Millisecond), err == nil
	case strings.Contains(e.Field, "_bytes_"):
		var rate Rate
		err := rate.parse(text)
		return float64(rate), err == nil
	}
	number, _, ok = quantity(text, -2)
	return number, ok && unit == "%"
}

// Bound is the expectation as a file would give it.
func (e Expectation) Bound() string { return e.operator + " " + e.bound.String() }

func (e Expectation) holds(v report.Value) bool {
	order := cmp.Or(cmp.Compare(v.Number, e.bound.Number), cmp.Compare(strings.ToLower(v.Text), strings.ToLower(e.bound.Text)))
	switch {
	case e.operator == "!=":
		return order != 0
	case order < 0:
		return e.operator[0] == '<'
	case order > 0:
		return e.operator[0] == '>'
	}
	return strings.HasSuffix(e.operator, "=")
}

// Judge adds a failure to the report for each expectation that it does not meet.
func (all Expectations) Judge(r *report.Report, at time.Duration) {
	values := r.Values()
	for _, e := range all {
		if v := values[e.Field]; !v.Sampled {
			r.Fail(e.Field, at, report.NoPeer, fmt.Sprintf("expected %s, but there were no samples", e.Bound()))
		} else if !e.holds(v) {
			r.Fail(e.Field, at, report.NoPeer, fmt.Sprintf("expected %s, got %s", e.Bound(), v))
		}
	}
}
