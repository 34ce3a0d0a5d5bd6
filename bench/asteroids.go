package main

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/dunlin/dunlin/bench/internal/page"
	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim"
)

// The count, the rate and the steps are those of KinematicSoup's transform benchmark.
const (
	asteroidCount = 250
	asteroidRate  = 30
	positionStep  = 0.01
	rotationStep  = 0.001
	// fieldRadius is where an asteroid bounces back.
	fieldRadius = 32
)

var rotation = peer.NewComponent[[4]float32]("rotation", peer.Streamed, peer.Quantized(rotationStep))

// asteroid tumbles about a fixed axis, and bounces off the others as an equal mass would.
type asteroid struct {
	id                   peer.Entity
	at, velocity, axis   vector
	radius, angle, twist float64
}

type vector [3]float64

func (a vector) plus(k float64, b vector) vector {
	return vector{a[0] + k*b[0], a[1] + k*b[1], a[2] + k*b[2]}
}

func (a vector) dot(b vector) float64 { return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] }

func newAsteroid(random *rand.Rand) asteroid {
	towards := func(length float64) vector {
		v := vector{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}
		return vector{}.plus(length/math.Sqrt(v.dot(v)), v)
	}
	return asteroid{
		at: towards(fieldRadius * math.Cbrt(random.Float64())), velocity: towards(1 + 3*random.Float64()), axis: towards(1),
		radius: 0.5 + 1.5*random.Float64(), angle: 2 * math.Pi * random.Float64(), twist: random.Float64(),
	}
}

func moveAsteroids(field []asteroid, seconds float64) {
	for i := range field {
		a := &field[i]
		for j := range field[:i] {
			b := &field[j]
			apart, reach := a.at.plus(-1, b.at), a.radius+b.radius
			if closing := a.velocity.plus(-1, b.velocity).dot(apart); apart.dot(apart) < reach*reach && closing < 0 {
				push := closing / apart.dot(apart)
				a.velocity, b.velocity = a.velocity.plus(-push, apart), b.velocity.plus(push, apart)
			}
		}
		if outward := a.velocity.dot(a.at); a.at.dot(a.at) > fieldRadius*fieldRadius && outward > 0 {
			a.velocity = a.velocity.plus(-2*outward/a.at.dot(a.at), a.at)
		}
		a.at = a.at.plus(seconds, a.velocity)
		a.angle += seconds * a.twist
	}
}

func (a *asteroid) write(p *peer.Peer) error {
	sin, cos := math.Sincos(a.angle / 2)
	turn := [4]float32{float32(sin * a.axis[0]), float32(sin * a.axis[1]), float32(sin * a.axis[2]), float32(cos)}
	return errors.Join(peer.Position.Set(p, a.id, peer.Vec{X: a.at[0], Y: a.at[1], Z: a.at[2]}), rotation.Set(p, a.id, turn))
}

// streamAsteroids returns the holder's upload for each watcher, in kB/s, and the share of updates that they saw.
func streamAsteroids(seed, watchers int, network string) (upload, seen float64, err error) {
	const warmUp, measured = 5 * time.Second, 30 * time.Second
	sim := netsim.New(nil, fmt.Sprintf("seed: %d\nnetwork: %s", seed, network))
	cfg, random := peer.Config{StreamRate: asteroidRate, PositionStep: positionStep}, rand.New(rand.NewPCG(uint64(seed), 0))
	holder, field := sim.Join(cfg, nil), make([]asteroid, asteroidCount)
	for i := range field {
		field[i] = newAsteroid(random)
		field[i].id, err = holder.Peer().Spawn()
		if err != nil {
			return 0, 0, err
		}
	}
	holder.Frame = func(p *peer.Peer, _ []peer.Event) {
		moveAsteroids(field, float64(p.Steps())/float64(p.TickRate()))
		for i := range field {
			err = errors.Join(err, field[i].write(p))
		}
	}
	for range watchers {
		sim.Join(cfg, func(p *peer.Peer, _ []peer.Event) {
			for range peer.Position.Changes(p) {
				seen++
			}
		})
	}
	sim.Run(warmUp)
	before := holder.BytesSent()
	seen = 0
	sim.Run(measured)
	watched := measured.Seconds() * float64(watchers)
	return float64(holder.BytesSent()-before) / 1000 / watched, seen / (asteroidCount * asteroidRate * watched), err
}

// asteroids measures what delta streams cost, with every header, over seeds 1 to 5.
func asteroids(r run) (string, error) {
	var rows [][]string
	for _, c := range []struct {
		watchers int
		network  string
	}{
		{1, "{latency: 30ms}"},
		{4, "{latency: 30ms, loss: 2%}"},
		{1, "{latency: 100ms, loss: 2%}"},
	} {
		var uploads, shares []float64
		for seed := 1; seed <= 5; seed++ {
			upload, seen, err := streamAsteroids(seed, c.watchers, c.network)
			if err := errors.Join(err, r.Err()); err != nil {
				return "", err
			}
			fmt.Fprintf(r.progress, "asteroids, %d watching on %s, seed %d: %.1f kB/s each\n", c.watchers, c.network, seed, upload)
			uploads, shares = append(uploads, upload), append(shares, 100*seen)
		}
		rows = append(rows, []string{
			"`" + c.network + "`", fmt.Sprint(c.watchers),
			fmt.Sprintf("%.1f–%.1f", slices.Min(uploads), slices.Max(uploads)), fmt.Sprintf("%.1f", slices.Min(shares)),
		})
	}
	return page.Table(1, []string{"network", "watchers", "the holder's kB/s for each, seeds 1 to 5", "updates seen, %, at least"}, rows), nil
}
