package planted

var charterCases = []plantedCase{
	{
		Bug{"a grant carries the stored state, not the streamed one", "ownership", "Leases.passedState", `return storedState(r.Live())`},
		"ownership.lost_steps", "{peers: 3, duration: 10s, world: {size: 100, npcs: 5}}",
	},
	{
		Bug{"the smaller side wins", "internal/core/charter", "contender.outweighs", `
			if x, y := len(a.members), len(b.members); x != y { return x < y }`},
		"ownership.majority_overwritten", "{peers: 4, duration: 22s, world: {npcs: 5}, events: [{at: 6s, partition: [3, rest]}, {at: 12s, heal: true}]}",
	},
}

var charterDefences = []defence{
	{Bug{"any later term is obeyed", "internal/core/charter", "Machine.obeys", `
		if m.charter != nil && c.Term().Number > m.charter.Term().Number { return true }`}, "steal", "cheats.succeeded"},
}
