package planted

var gossipCases = []plantedCase{
	{
		Bug{"the last write to arrive wins", "lww", "Lease.compareVersions", `return 1`},
		"converged", "{peers: 5, duration: 5s, network: {latency: 100ms}, world: {npcs: 0, shared: 20, transactions: 60}}",
	},
	{
		Bug{"gaps in logs are not repaired", "gossip", "gapFiller.askOverdue", `return`},
		"transactions.lost", "{peers: 3, duration: 10s, world: {npcs: 0, transactions: 10}, events: [{at: 4s, cut: [1], to: [2]}]}",
	},
}

var gossipDefences = []defence{
	{Bug{"a write needs no lease", "lww", "Store.apply", `
		if r := s.records[op.ID]; op.Kind == Set && r != nil && r.Live() != nil {
			for _, c := range op.Components { r.Live().write(Cell{Component: c, By: tx.Stamp}) }
			s.changed(r)
			return
		}`}, "steal", "cheats.succeeded"},
	{Bug{"a write need not wait for its tick", "gossip", "replica.excused", `return true`}, "steal", "cheats.succeeded"},
	{Bug{"any member's snapshot is believed", "lww", "Store.Accept", `
		s.Merge(t.Witness.Copy, func(*Lease) bool { return false }, t.Witness.knew, t.Applied)
		return true`}, "snapshot", "cheats.succeeded"},
	{Bug{anyRepair, "gossip", "mender.arbiter", `if d.mine.missing() { return d.theirs.holder }`}, "repair", "cheats.succeeded"},
	{Bug{noSeat, "gossip", "intake.mayWrite", `return true`}, "sybil", "cheats.succeeded"},
	{Bug{"there are no quotas", "gossip", "quota.spend", `return`}, "flood", "transactions.latency_ms.p99"},
}

const noSeat = "an author needs no seat"

// Two defences stop a forged repair, and either is enough: whom a peer asks, and how much of the answer it takes.
const anyRepair = "any member's repair is believed"

var secondLines = []Bug{{anyRepair, "gossip", "mender.take", `m.store.Replace(w.Copy, id); return true`}}
