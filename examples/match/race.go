package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/dunlin/dunlin/peer"
)

// stage is how far a round has got.
type stage uint8

const (
	gathering stage = iota // the room is open, until it is full and all are ready
	racing                 // the room is closed, and the runners start at a tick
	finished               // the result shows, until a tick
)

// round is the room's own state. Only the host writes it, and it passes to the
// next host, so a match outlives its founder.
type round struct {
	Number int
	Stage  stage
	At     peer.Tick
	Winner string
}

const (
	track  = "track" // the scope that holds a round's runners
	finish = 100.0
)

var (
	rounds   = peer.NewComponent[round]("round")
	distance = peer.NewComponent[float64]("distance", peer.Streamed)
)

// race is one player's side of the game.
type race struct {
	peer *peer.Peer
	size int // the players in a match
	legs *rand.Rand
	say  func(text string)

	clearing *peer.Call // the host's latest order to clear the track

	seen    round // as of the last frame
	ready   int   // the last round that this player was ready for
	started int   // the last round that it started in
	results int   // how many rounds it has seen the end of
}

// frame follows each Update.
func (r *race) frame() error {
	room, ok := r.peer.Room()
	if !ok {
		return nil
	}
	now, _ := rounds.Get(r.peer, room)
	if r.peer.Holds(room) {
		next, err := r.referee(now)
		if err == nil && next != now {
			err = rounds.Set(r.peer, room, next)
		}
		if err != nil {
			return err
		}
		now = next
	}
	if now != r.seen {
		r.seen = now
		r.announce(now)
		if now.Stage == finished {
			r.results++
		}
	}
	return r.play(now)
}

// referee is the host's part. It returns the round as it should now be.
func (r *race) referee(now round) (round, error) {
	p := r.peer
	inASecond := p.Tick() + peer.Tick(p.TickRate())
	switch {
	case now.Number == 0:
		return round{Number: 1}, nil
	case now.Stage == gathering && r.allReady(now.Number):
		// Every player reads the same clock, so all start together, however late
		// this write reaches them.
		return round{Number: now.Number, Stage: racing, At: inASecond}, p.SetClosed(true)
	case now.Stage == racing:
		if winner, ok := r.winner(); ok {
			return round{Number: now.Number, Stage: finished, At: inASecond, Winner: winner}, nil
		}
	case now.Stage == finished && p.Tick() >= now.At && r.runners() > 0:
		// The round ends only once the track is empty, so if this host is lost now,
		// the next one clears it.
		if r.clearing == nil || r.clearing.Done() {
			r.clearing = p.Clear(track)
		}
	case now.Stage == finished && p.Tick() >= now.At:
		// Opening the room lets quick match replace anyone who has left.
		return round{Number: now.Number + 1}, p.SetClosed(false)
	}
	return now, nil
}

func (r *race) allReady(number int) bool {
	members := r.peer.Members()
	return len(members) == r.size && !slices.ContainsFunc(members, func(m peer.Member) bool {
		return m.Meta["ready"] != strconv.Itoa(number)
	})
}

func (r *race) winner() (name string, ok bool) {
	for runner, run := range distance.All(r.peer) {
		info, _ := r.peer.Info(runner)
		if m, here := r.peer.Member(info.Holder); here && run >= finish {
			return m.Name, true
		}
	}
	return "", false
}

// play is every player's part.
func (r *race) play(now round) error {
	p := r.peer
	switch {
	case now.Stage == gathering && r.ready < now.Number:
		// A person would press a key here.
		r.ready = now.Number
		me, _ := p.Member(p.Domain())
		return errors.Join(p.Enter(track), p.Describe(me.Name, map[string]string{"ready": strconv.Itoa(now.Number)}))
	case now.Stage != racing || p.Tick() < now.At:
		return nil
	case r.started < now.Number:
		r.started = now.Number
		r.say(fmt.Sprintf("round %d: go!", now.Number))
		_, err := p.Spawn(peer.Kind("runner"), peer.In(track), distance.With(0))
		return err
	}
	for runner, run := range distance.Held(p) {
		if err := distance.Set(p, runner, run+3*r.legs.Float64()*float64(p.Steps())); err != nil {
			return err
		}
	}
	return nil
}

func (r *race) runners() int {
	count := 0
	for range distance.All(r.peer) {
		count++
	}
	return count
}

func (r *race) announce(now round) {
	switch now.Stage {
	case gathering:
		r.say(fmt.Sprintf("round %d: waiting for %d players to be ready", now.Number, r.size))
	case racing:
		r.say(fmt.Sprintf("round %d: all are ready; the room is closed, and the race starts at tick %d", now.Number, now.At))
	case finished:
		r.say(fmt.Sprintf("round %d: %q wins", now.Number, now.Winner))
	}
}
