package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"runtime/pprof"
	"sync"
	"time"

	"github.com/dunlin/dunlin/bench/internal/machine"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim"
)

const (
	samples = 60
	// spender is the veteran who, in a virtual run, uses up a domain's ids and goes on into the next.
	spender  = 1
	idsSpent = lww.MaxCounter * 5 / 4
)

// soak is one run of a plan.
type soak struct {
	plan
	progress io.Writer
	profile  string

	// domains has each player's latest, and users counts those who have had each.
	domains map[int]peer.Domain
	users   map[peer.Domain]int
	// spent counts the spender's ids, and moves its changes of domain.
	spent, moves int

	nextSample time.Duration
	sampling   sync.WaitGroup
	samples    []sample
	err        error

	report *netsim.Report
	cost   machine.Cost
}

func (s *soak) run(ctx context.Context) error {
	scenario, err := netsim.Parse("soak", s.scenario())
	if err != nil {
		return err
	}
	s.domains, s.users, s.nextSample = map[int]peer.Domain{}, map[peer.Domain]int{}, s.duration/samples
	// No peer has this number, so the trace is left with faults and failures.
	alarms := &netsim.Trace{Out: failuresOnly{s.progress}, Peers: []int{math.MaxInt}}
	elapsed := machine.Stopwatch()
	s.report, err = scenario.Run(ctx, netsim.Options{Live: s.live, Trace: alarms, Progress: func(now time.Duration, peers []netsim.PeerStatus) {
		s.watch(now, peers)
		if now >= s.nextSample && s.nextSample <= s.duration {
			s.nextSample += s.duration / samples
			s.sampling.Wait()
			s.sampling.Go(func() { s.sample(now, len(peers), elapsed()) })
			if !s.live { // Real peers must not miss their frames for it.
				s.sampling.Wait()
			}
		}
	}})
	s.sampling.Wait()
	s.cost = elapsed()
	return errors.Join(err, s.err)
}

// failuresOnly passes on a trace's failures, so that nobody waits hours to hear of one.
type failuresOnly struct{ out io.Writer }

func (f failuresOnly) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte("FAILED")) {
		return f.out.Write(line)
	}
	return len(line), nil
}

func (s *soak) watch(now time.Duration, peers []netsim.PeerStatus) {
	for _, p := range peers {
		if was, known := s.domains[p.Number]; !known || was != p.Domain {
			s.domains[p.Number] = p.Domain
			s.users[p.Domain]++
			if known && p.Number == spender {
				s.moves++
			}
		}
		if p.Number == spender && !s.live {
			s.spend(p.Peer, int(idsSpent*min(now.Seconds()/s.duration.Seconds(), 1)))
		}
	}
}

// spend spawns entities that die in the same frame. Each uses an id, and none is sent.
func (s *soak) spend(p *peer.Peer, until int) {
	for ; s.spent < until; s.spent++ {
		e, err := p.Spawn()
		if err != nil || p.Despawn(e) != nil {
			return // The verdict shows it if this lasts.
		}
	}
}

func (s *soak) sample(now time.Duration, peers int, cost machine.Cost) {
	taken, err := takeSample(now)
	s.samples, s.err = append(s.samples, taken), errors.Join(s.err, err, s.writeProfile())
	fmt.Fprintf(s.progress, "%9v: %d peers, heap %.1f MB, simulator %.1f MB, %.0f goroutines, %.0f descriptors, after %v\n",
		now.Round(time.Second), peers, taken.heapMB, taken.simulatorMB, taken.goroutines, taken.descriptors, cost)
}

func (s *soak) writeProfile() error {
	if s.profile == "" {
		return nil
	}
	file, err := os.Create(s.profile)
	if err != nil {
		return err
	}
	return errors.Join(pprof.WriteHeapProfile(file), file.Close())
}
