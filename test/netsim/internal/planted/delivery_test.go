package planted

const chatter = "{peers: 4, duration: 8s, network: wifi, world: {size: 100, npcs: 2, messages: 30}}"

var deliveryCases = []plantedCase{
	{Bug{"messages do not wait for their past", "internal/core/delivery", "barrier.check", `return ready`}, "messages.out_of_order", chatter},
	{
		Bug{"a snapshot skips broadcasts in silence", "internal/core/delivery", "inbox.skip", `return`},
		"messages.lost", "{peers: 3, duration: 35s, world: {npcs: 0, tick_rate: 10, messages: 2}, events: [{at: 4s, partition: [2, rest]}]}",
	},
}
