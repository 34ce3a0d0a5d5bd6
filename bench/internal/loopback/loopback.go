// Package loopback runs real peers of Dunlin or of GossipSub in one process, has
// them all publish the same updates, and counts what leaves their sockets.
package loopback

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/dunlin/dunlin/bench/internal/machine"
)

const (
	// UpdateSize is the bytes in one update.
	UpdateSize = 24
	// udpOverhead is an IPv4 and a UDP header.
	udpOverhead = 28
	// drain is how long the last updates have to arrive.
	drain = time.Second
	// frame is rounded up, so that every third frame begins a round at 20 Hz.
	frame = time.Second/60 + 1
)

// Workload has every peer publish Rate updates a second to all the others.
type Workload struct {
	Peers, Rate      int
	Warmup, Duration time.Duration
}

// Result is what the mean peer did after the warm-up.
type Result struct {
	BytesPerS, PacketsPerS float64
	// Delivered is the share of the updates due that arrived. One that an overloaded machine never published is due too.
	Delivered float64
	Cost      machine.Cost
}

// System is a way to get updates to a room. It reports to a [Meter].
type System interface {
	Start(ctx context.Context, w Workload, m *Meter) error
	// Frame is called 60 times a second. Unless next is nil every peer publishes
	// an update, all at the same moment, which lets relays batch.
	Frame(ctx context.Context, next func() Update) error
	io.Closer
}

// Update starts with the number of its round. The rest is random, so nothing compresses it.
type Update [UpdateSize]byte

// Meter counts for all of a system's peers. Any goroutine may use it.
type Meter struct {
	bytes, packets, delivered atomic.Int64
	// The rounds from first until end are the ones measured.
	first, end uint32
}

func (m *Meter) sent(datagram []byte) {
	m.bytes.Add(int64(len(datagram) + udpOverhead))
	m.packets.Add(1)
}

func (m *Meter) received(u Update) {
	if round := binary.BigEndian.Uint32(u[:]); m.first <= round && round < m.end {
		m.delivered.Add(1)
	}
}

// Measure runs a workload on a system.
func Measure(ctx context.Context, system System, w Workload) (r Result, err error) {
	period := time.Second / time.Duration(w.Rate)
	m := &Meter{first: uint32(w.Warmup / period), end: uint32((w.Warmup + w.Duration) / period)}
	defer func() { err = errors.Join(err, system.Close()) }()
	if err := system.Start(ctx, w, m); err != nil {
		return r, fmt.Errorf("start %d peers: %w", w.Peers, err)
	}
	start, random := time.Now(), rand.NewChaCha8([32]byte{})
	// until plays the rounds before end, and skips those whose time has passed.
	var round uint32
	next := func() (u Update) {
		_, _ = random.Read(u[:]) // It cannot fail.
		binary.BigEndian.PutUint32(u[:], round)
		return u
	}
	until := func(end uint32) (err error) {
		for err == nil && round+1 < end {
			time.Sleep(frame - time.Since(start)%frame)
			if now := uint32(time.Since(start) / period); now > round {
				round = now
				err = system.Frame(ctx, next)
			} else {
				err = system.Frame(ctx, nil)
			}
			err = errors.Join(err, ctx.Err())
		}
		return err
	}

	if err := until(m.first); err != nil {
		return r, err
	}
	bytes, packets, elapsed := m.bytes.Load(), m.packets.Load(), machine.Stopwatch()
	if err := until(m.end); err != nil {
		return r, err
	}
	r.Cost = elapsed()
	peerSeconds := float64(w.Peers) * r.Cost.Wall.Seconds()
	r.BytesPerS, r.PacketsPerS = float64(m.bytes.Load()-bytes)/peerSeconds, float64(m.packets.Load()-packets)/peerSeconds
	err = until(m.end + uint32(drain/period))
	r.Delivered = float64(m.delivered.Load()) / float64(int(m.end-m.first)*w.Peers*(w.Peers-1))
	return r, err
}
