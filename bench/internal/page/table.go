package page

import (
	"fmt"
	"math"
	"strings"
)

// Table returns a Markdown table. The first so many columns are text, and the rest numbers.
func Table(text int, heading []string, rows [][]string) string {
	var out strings.Builder
	out.WriteString(Row(heading...))
	out.WriteString("|" + strings.Repeat(" --- |", text) + strings.Repeat(" ---: |", len(heading)-text) + "\n")
	for _, row := range rows {
		out.WriteString(Row(row...))
	}
	return out.String()
}

// Row returns one line of a table.
func Row(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

// Number writes a figure to three significant digits, or whole with its thousands marked.
func Number(v float64) string {
	if math.IsNaN(v) {
		return "–"
	}
	if math.Abs(v) < 999.5 || math.IsInf(v, 0) {
		return fmt.Sprintf("%.3g", v)
	}
	digits := fmt.Sprintf("%.0f", v)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Verdict says whether a target was met.
func Verdict(met bool) string {
	if met {
		return "met"
	}
	return "**missed**"
}
