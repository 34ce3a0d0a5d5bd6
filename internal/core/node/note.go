package node

import (
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/delivery"
	"github.com/dunlin/dunlin/internal/core/wire"
)

// These go once their callers use package delivery.

type Note = delivery.Note

const MaxLooseNote = delivery.MaxNote

func (n *Node) EncodeNote(w wire.Writer, note Note) wire.Writer { return n.Notes.Append(w, note) }

func (n *Node) TakeNotes(now time.Duration, tick clock.Tick, deliver func(*Note) bool) {
	for _, note := range n.Notes.Take(now, tick) {
		deliver(&note)
	}
}
