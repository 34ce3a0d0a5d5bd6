package main

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/dunlin/dunlin/internal/front/cli"
)

func TestThreePlayersResumeUnderEachOfThemAsHost(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var out strings.Builder
	err := (&campaign{}).Run(ctx, cli.Streams{Out: &out})
	const want = `day 1, hosted by ada: ada has 1, bo has 1, cy has 1
day 2, hosted by bo: ada has 2, bo has 2, cy has 1 (away, with 1 to fell)
day 3, hosted by cy: ada has 3, bo has 3, cy has 3
`
	if err != nil || out.String() != want {
		t.Errorf("got %v and\n%s\nwant\n%s", err, &out, want)
	}
}
