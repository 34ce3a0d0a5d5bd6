package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

const (
	barWidth = 30
	// A terminal's bar is redrawn in place. Anything else gets a line now and then.
	redrawEvery = 100 * time.Millisecond
	lineEvery   = 10 * time.Second
)

// bar shows how far a long job has got.
type bar struct {
	out      io.Writer
	terminal bool
	shownAt  time.Time
	visible  bool
}

func newBar(out io.Writer) *bar {
	file, ok := out.(*os.File)
	return &bar{out: out, terminal: ok && term.IsTerminal(int(file.Fd())), shownAt: time.Now()}
}

func (b *bar) show(share float64, text string) {
	since := time.Since(b.shownAt)
	switch {
	case b.terminal && since >= redrawEvery:
		done := int(min(share, 1) * barWidth)
		fmt.Fprintf(b.out, "\r[%s%s] %s\x1b[K", strings.Repeat("#", done), strings.Repeat(".", barWidth-done), text)
		b.shownAt, b.visible = time.Now(), true
	case !b.terminal && since >= lineEvery:
		fmt.Fprintln(b.out, text)
		b.shownAt = time.Now()
	}
}

func (b *bar) clear() {
	if b.visible {
		fmt.Fprint(b.out, "\r\x1b[K")
		b.visible = false
	}
}
