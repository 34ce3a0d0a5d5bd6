package planted

var meshCases = []plantedCase{
	{
		Bug{"a newcomer starts on its own clock", "clock", "Sync.enter", `correction = 0`},
		"clock.backward_ticks", "{peers: 5, duration: 6s, clocks: {offset: 10s}, world: {npcs: 0}}",
	},
}

var meshDefences = []defence{
	{Bug{"clocks are averaged with no vote", "clock", "Sync.average", `
		votes, _ := s.gather()
		sum := s.goal
		for _, v := range votes { sum += v }
		s.aim(sum / time.Duration(len(votes)+1))
		return`}, "clock", "clock.spread_ms.p99"},
	{Bug{"signatures are not checked", "mesh", "keyring.verify", `return true`}, "forge", "cheats.succeeded"},
	{Bug{"routes keep a neighbour that does not relay", "mesh", "Mesh.Shun", `return`}, "drop", "streams.near_age_ms.p99"},
	{Bug{"lengths are believed", "internal/core/wire", "Reader.Take", `_ = r.rest[:n]`}, "garbage", "panic"},
}
