package planted

const impersonation = `{peers: 8, duration: 10s, warmup: 5s, mesh: {degree: 3}, world: {npcs: 0},
  events: [{at: 4s, cheat: [6], how: impersonate}], expect: {streams.near_age_ms.p99: "<= 300", cheats.succeeded: "== 0"}}`

var meshCases = []plantedCase{
	{Bug{"a routed message's sender is believed", "mesh", "courier.wrote", `return true`}, "cheats.succeeded", impersonation},
	{Bug{"a stream's writer is believed from any neighbour", "mesh", "router.brings", `return true`}, "cheats.succeeded", impersonation},
	{
		Bug{"a newcomer starts on its own clock", "clock", "Sync.enter", `correction = 0`},
		"clock.backward_ticks", "{peers: 12, duration: 10s, clocks: {offset: 10s}, world: {npcs: 0}}",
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
	{Bug{"every advertised peer counts", "mesh", "governor.observe", `p.proof.proved = true`}, "sybil", "cheats.succeeded"},
	{Bug{"one socket proves any number of runs", "mesh", "prover.free", `return true`}, "sybil", "cheats.succeeded"},
	{Bug{"lengths are believed", "internal/core/wire", "Reader.Take", `_ = r.rest[:n]`}, "garbage", "panic"},
}
