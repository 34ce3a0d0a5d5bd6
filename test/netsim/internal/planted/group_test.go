package planted

var groupCases = []plantedCase{
	{
		Bug{"a split voids half of a group", "peer", "Peer.attempt", `return p.frame.try(&p.world, run)`},
		"values", "{seed: 14, peers: 2, duration: 15s, world: {npcs: 0, chests: 1, transactions: 1}, events: [{at: 8.331s, partition: [0, 1]}]}",
	},
	{
		Bug{"a group that fails leaves its writes", "peer", "Peer.attempt", `return run()`},
		"values", "{peers: 3, duration: 8s, world: {npcs: 0, chests: 3, transactions: 4}}",
	},
}
