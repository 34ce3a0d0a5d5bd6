package planted

var roomCases = []plantedCase{
	{
		Bug{"a stranger takes the seat of one who is away", "internal/core/charter", "Charter.full", `
			present := 0
			for _, s := range c.Seats { if s.Standing == Present { present++ } }
			return present >= c.limit`},
		"peer", "{peers: 3, duration: 20s, world: {npcs: 0, seats: 3}, events: [{at: 6s, restart: [2], for: 8s}, {at: 10s, join: 1}]}",
	},
	{
		Bug{"a room yields to one that has just been founded", "internal/core/charter", "Machine.age", `return time.Hour - (now + m.skew - m.charter.founded)`},
		"room", `{peers: 2, duration: 40s, world: {npcs: 0, tick_rate: 10}, events: [
			{at: 22s, suspend: all, for: 10s}, {at: 22s, signal: down}, {at: 22.1s, signal: up}, {at: 22.2s, join: 3}]}`,
	},
	{
		Bug{"a save is loaded as a new world", "internal/core/charter", "Machine.Found", `from.World = 0`},
		"values", "{peers: 3, duration: 70s, world: {npcs: 0, tick_rate: 10, messages: 5}, events: [{at: 8s, restart: [2], for: 50s, from_save: true}]}",
	},
}
