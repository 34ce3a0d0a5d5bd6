package game

import (
	"context"
	"math/rand/v2"
	"time"
)

// Wander plays as a bot until ctx ends. It only makes up input, as a player would.
func (g *Game) Wander(ctx context.Context) error {
	frames := time.NewTicker(time.Second / 60)
	defer frames.Stop()
	to, rest := anywhere(), 0
	for ctx.Err() == nil && g.p.Err() == nil {
		var in Input
		at := g.at(g.me)
		if rest > 0 {
			rest--
		} else if d := distance(at, to); d > 5 {
			const stroll = 0.45
			in.X, in.Y = stroll*(to.X-at.X)/d, stroll*(to.Y-at.Y)/d
		} else {
			// It has arrived. Now and then, the next errand is to fetch a lantern.
			in.Use, to, rest = true, anywhere(), 30+rand.IntN(120)
			if e, away := g.nearestLantern(); e != 0 && away > reach && rand.IntN(3) == 0 {
				to = g.at(e)
			}
		}
		g.Frame(in)
		<-frames.C
	}
	return g.p.Err()
}
