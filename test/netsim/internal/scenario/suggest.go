package scenario

import (
	"fmt"
	"strings"
)

// listedChoices is the most choices that a message spells out.
const listedChoices = 24

// Suggest ends a message with the choice nearest to a wrong word, or with all
// of them if none is near.
func Suggest(word string, choices []string) string {
	word = strings.ToLower(word[:min(len(word), 64)])
	best, least := "", len(word)+1000
	for _, choice := range choices {
		d := distance(word, choice)
		if len(word) > 2 && strings.Contains(choice, word) {
			d = min(d, 2)
		}
		if d < least {
			best, least = choice, d
		}
	}
	if least <= max(2, len(word)/3) || len(choices) > listedChoices {
		return fmt.Sprintf("; did you mean %q?", best)
	}
	return "; use one of " + strings.Join(choices, ", ")
}

// distance is the fewest insertions, deletions and changes from a to b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
