package planted

var confirmCases = []plantedCase{
	{
		Bug{"a transaction's reads are not checked", "internal/core/confirm/ledger", "View.unchanged", `return true`},
		"economy.linearizable", "{peers: 5, duration: 8s, world: {npcs: 0, economy: 2, transactions: 5}}",
	},
	{
		Bug{"callers are not told of a rollback", "internal/core/confirm", "calls.revise", `return`},
		"economy.lost", "{seed: 3, peers: 3, duration: 18s, world: {npcs: 0, economy: 9, transactions: 3}, events: [{at: 5s, partition: [2, rest]}, {at: 14s, heal: true}]}",
	},
}
