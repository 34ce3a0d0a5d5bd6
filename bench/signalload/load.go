package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	minSize, maxSize = 64, 16 << 10
	// A signal ends with the time of its sending, in hex, and then this.
	signalEnd = `"}}}`
	stampSize = 16
	// patience is how long the last signals have to arrive.
	patience = 10 * time.Second
)

// load is a way of sending signals between the two sockets of each room. With a
// window, each sends that many once it has had as many from the other, as peers
// do with candidates. With a rate, they are sent by the clock, whatever comes back.
type load struct {
	name         string
	window, rate int
	// batched puts a window in one write. The generator then costs little, and
	// the server is what limits the rate.
	batched bool
}

type outcome struct {
	perSecond     float64
	p50, p99, cpu time.Duration // cpu is for each signal
}

// talker is one end of a pair.
type talker struct {
	*socket
	epoch     time.Time
	signal    []byte // a frame, addressed to the other end
	expected  []byte // what the other end's signals arrive as, up to the time
	out       []byte
	latencies []time.Duration
}

func pairUp(ctx context.Context, addr, room string, size int) (a, b *talker, err error) {
	var ends [2]*socket
	for i := range ends {
		if ends[i], err = dial(ctx, addr, room, 2*maxSize); err != nil {
			return nil, nil, err
		}
		conn := ends[i].conn
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		// The stock server greets a socket before it puts it in the room.
		time.Sleep(time.Millisecond)
	}
	_ = ends[0].conn.SetReadDeadline(time.Now().Add(patience))
	if _, err := ends[0].read(); err != nil {
		return nil, nil, fmt.Errorf("wait for NewPeer: %w", err)
	}
	const line = `a=candidate:1 1 udp 2130706431 192.0.2.1 50000 typ host\r\n`
	filler := size - len(`{"Offer":""}`) - stampSize
	data := `{"Offer":"` + strings.Repeat(line, filler/len(line)) + strings.Repeat("x", filler%len(line))
	epoch := time.Now()
	talk := func(self, other *socket) *talker {
		return &talker{
			socket:   self,
			epoch:    epoch,
			signal:   frame(opText, []byte(`{"Signal":{"receiver":"`+other.id+`","data":`+data+strings.Repeat("0", stampSize)+signalEnd)),
			expected: []byte(`{"Signal":{"sender":"` + other.id + `","data":` + data),
		}
	}
	return talk(ends[0], ends[1]), talk(ends[1], ends[0]), nil
}

// send makes one write of count signals.
func (t *talker) send(count int) error {
	t.out = t.out[:0]
	for range count {
		var now [8]byte
		binary.BigEndian.PutUint64(now[:], uint64(time.Since(t.epoch)))
		hex.Encode(t.signal[len(t.signal)-len(signalEnd)-stampSize:], now[:])
		t.out = append(t.out, t.signal...)
	}
	_, err := t.conn.Write(t.out)
	return err
}

// receive checks every byte, so that a server cannot win by being wrong.
func (t *talker) receive(count int) error {
	for range count {
		got, err := t.read()
		if err != nil {
			return fmt.Errorf("a signal never came: %w", err)
		}
		rest, starts := bytes.CutPrefix(got, t.expected)
		stamp, ends := bytes.CutSuffix(rest, []byte(signalEnd))
		if !starts || !ends || len(stamp) != stampSize {
			return fmt.Errorf("a signal came altered: %.200s", got)
		}
		var sent [8]byte
		if _, err := hex.Decode(sent[:], stamp); err != nil {
			return err
		}
		t.latencies = append(t.latencies, time.Since(t.epoch)-time.Duration(binary.BigEndian.Uint64(sent[:])))
	}
	return nil
}

func (l load) run(ctx context.Context, p *process, pairs, size int, duration time.Duration) (outcome, error) {
	ctx, cancel := context.WithCancel(ctx) // which closes the sockets
	defer cancel()
	var talkers []*talker
	for i := range pairs {
		a, b, err := pairUp(ctx, p.addr, fmt.Sprint("load", i), size)
		if err != nil {
			return outcome{}, err
		}
		talkers = append(talkers, a, b)
	}

	before, errBefore := p.cpu()
	began := time.Now()
	for _, t := range talkers {
		_ = t.conn.SetDeadline(began.Add(duration + patience))
	}
	var err error
	if l.rate > 0 {
		err = steady(talkers, l.rate, duration)
	} else {
		err = l.rally(talkers, began.Add(duration))
	}
	took := time.Since(began)
	after, errAfter := p.cpu()
	if err := errors.Join(err, errBefore, errAfter); err != nil {
		return outcome{}, err
	}

	var all []time.Duration
	for _, t := range talkers {
		all = append(all, t.latencies...)
	}
	slices.Sort(all)
	return outcome{
		perSecond: float64(len(all)) / took.Seconds(),
		p50:       all[len(all)/2],
		p99:       all[len(all)*99/100],
		cpu:       (after - before) / time.Duration(len(all)),
	}, nil
}

// together runs count tasks at once, and returns the first error.
func together(count int, task func(i int) error) error {
	errs := make([]error, count)
	var tasks sync.WaitGroup
	for i := range count {
		tasks.Go(func() { errs[i] = task(i) })
	}
	tasks.Wait()
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

func (l load) rally(talkers []*talker, until time.Time) error {
	perWrite := 1
	if l.batched {
		perWrite = l.window
	}
	return together(len(talkers)/2, func(i int) error {
		for from, to := talkers[2*i], talkers[2*i+1]; ; from, to = to, from {
			for range l.window / perWrite {
				if err := from.send(perWrite); err != nil {
					return err
				}
			}
			if err := to.receive(l.window); err != nil || time.Now().After(until) {
				return err
			}
		}
	})
}

func steady(talkers []*talker, rate int, duration time.Duration) error {
	each := max(1, int(float64(rate)*duration.Seconds())/len(talkers))
	return together(len(talkers)+1, func(i int) error {
		if i < len(talkers) {
			return talkers[i].receive(each)
		}
		began := time.Now()
		for n := range each * len(talkers) {
			time.Sleep(time.Until(began.Add(time.Duration(n) * time.Second / time.Duration(rate))))
			if err := talkers[n%len(talkers)].send(1); err != nil {
				return err
			}
		}
		return nil
	})
}
