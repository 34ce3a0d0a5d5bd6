package gossip

import "github.com/dunlin/dunlin/internal/core/stream"

// These are package stream's.
type (
	Streams      = stream.Streams
	StreamConfig = stream.Config
	Audience     = stream.Audience
)

// MaxStreamed is stream.MaxValue.
const MaxStreamed = stream.MaxValue

// NewStreams is stream.New.
var NewStreams = stream.New

// MaxSnapshot is the old limit on a saved world.
const MaxSnapshot = 64 << 20
