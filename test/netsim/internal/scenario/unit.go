package scenario

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// squeeze drops white space and capitals, so that "20 MS" reads as "20ms".
func squeeze(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), "")) }

// quantity splits text into a number and what follows it. The number is scaled
// by a power of ten while it is still decimal, so 2.2% is exactly 0.022.
func quantity(text string, shift int) (number float64, unit string, ok bool) {
	text = strings.TrimSpace(text)
	digits := strings.TrimRightFunc(text, func(r rune) bool { return !unicode.IsDigit(r) })
	number, err := strconv.ParseFloat(digits, 64)
	if err != nil || math.IsInf(number, 0) {
		return 0, "", false
	}
	number, err = strconv.ParseFloat(strconv.FormatFloat(number, 'f', -1, 64)+"e"+strconv.Itoa(shift), 64)
	return number, squeeze(text[len(digits):]), err == nil
}

func decimal(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

func parseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(squeeze(text))
	if err == nil {
		return d, nil
	}
	if number, unit, ok := quantity(text, 0); ok && unit == "" {
		return 0, fmt.Errorf("%s has no unit; did you mean \"%[2]sms\" or \"%[2]ss\"?", text, decimal(number))
	}
	return 0, fmt.Errorf("%q is not a time; write it like 20ms, 1.5s or 2m", text)
}

// Span is a range of times, as in "10ms..60ms", or one time.
type Span struct{ Min, Max time.Duration }

func (s *Span) parse(text string) (err error) {
	from, to, isRange := strings.Cut(text, "..")
	if !isRange {
		to = from
	}
	if s.Min, err = parseDuration(strings.TrimSpace(from)); err != nil {
		return err
	}
	if s.Max, err = parseDuration(strings.TrimSpace(to)); err != nil {
		return err
	}
	if s.Min > s.Max {
		return fmt.Errorf("%s runs backwards; did you mean %q?", text, Span{s.Max, s.Min})
	}
	return nil
}

func (s Span) String() string {
	if s.Min == s.Max {
		return s.Min.String()
	}
	return s.Min.String() + ".." + s.Max.String()
}

// Share is a part of a whole, as in "2%" or "0.02".
type Share float64

func (s *Share) parse(text string) error {
	number, unit, ok := quantity(text, 0)
	switch {
	case !ok || unit != "" && unit != "%":
		return fmt.Errorf("%q is not a share; write it like 2%% or 0.02", text)
	case unit == "%":
		number, _, _ = quantity(text, -2)
	case number > 1 && number <= 100:
		return fmt.Errorf("%s is more than the whole; did you mean \"%s%%\"?", text, decimal(number))
	}
	if number < 0 || number > 1 {
		return fmt.Errorf("%s is out of range; it must be from 0%% to 100%%", text)
	}
	*s = Share(number)
	return nil
}

func (s Share) String() string {
	percent, _, _ := quantity(decimal(float64(s)), 2)
	return decimal(percent) + "%"
}

// Rate is bytes a second, as in "256kB/s" or "2Mbit/s".
type Rate int

const maxRate = 1e12

var ratePrefixes = map[string]float64{"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30}

// Each suffix's size in bytes. "kb/s" is bytes, as nobody's capitals can be trusted.
var rateSuffixes = map[string]float64{"b/s": 1, "bit/s": 0.125, "bps": 0.125}

func (r *Rate) parse(text string) error {
	number, unit, ok := quantity(text, 0)
	if ok && unit == "" {
		if *r = 0; number != 0 {
			return fmt.Errorf("%s has no unit; did you mean \"%skB/s\"?", text, decimal(number))
		}
		return nil
	}
	for suffix, size := range rateSuffixes {
		prefix, found := strings.CutSuffix(unit, suffix)
		if scale, known := ratePrefixes[prefix]; ok && found && known {
			bytes := math.Ceil(number * scale * size)
			if number < 0 || bytes > maxRate {
				return fmt.Errorf("%s is out of range; it must be from 0 to 1000GB/s", text)
			}
			*r = Rate(bytes)
			return nil
		}
	}
	return fmt.Errorf("%q is not a rate; write it like 256kB/s or 2Mbit/s", text)
}

func (r Rate) String() string {
	if r%1000 == 0 {
		return strconv.Itoa(int(r)/1000) + "kB/s"
	}
	return strconv.Itoa(int(r)) + "B/s"
}

// Drift is parts per million, as in "100ppm".
type Drift float64

func (d *Drift) parse(text string) error {
	number, unit, ok := quantity(text, 0)
	switch {
	case ok && unit == "" && number != 0:
		return fmt.Errorf("%s has no unit; did you mean \"%sppm\"?", text, decimal(number))
	case !ok || unit != "" && unit != "ppm":
		return fmt.Errorf("%q is not a drift; write it like 100ppm", text)
	}
	*d = Drift(number)
	return nil
}

func (d Drift) String() string { return decimal(float64(d)) + "ppm" }
