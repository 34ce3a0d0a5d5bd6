package main

import (
	"fmt"
	"io"

	"github.com/dunlin/dunlin/test/netsim"
)

// coverage is how often a swarm has entered each rare path.
type coverage map[string]struct{ seeds, times int }

func (c coverage) add(report *netsim.Report) {
	for _, path := range netsim.RarePaths() {
		count, times := c[path], report.Entered(path)
		count.seeds += min(times, 1)
		count.times += times
		c[path] = count
	}
}

// write prints the table, and returns an error if a path was never entered.
func (c coverage) write(w io.Writer) error {
	var never []string
	fmt.Fprintf(w, "\n%-26s%8s%10s\n", "rare path", "seeds", "times")
	for _, path := range netsim.RarePaths() {
		fmt.Fprintf(w, "%-26s%8d%10d\n", path, c[path].seeds, c[path].times)
		if c[path].seeds == 0 {
			never = append(never, path)
		}
	}
	if never != nil {
		return fmt.Errorf("no seed entered %q", never)
	}
	return nil
}
