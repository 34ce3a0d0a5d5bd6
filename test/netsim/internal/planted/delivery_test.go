package planted

const chatter = "{peers: 4, duration: 8s, network: wifi, world: {size: 100, npcs: 2, messages: 30}}"

var deliveryCases = []plantedCase{
	{Bug{"messages do not wait for their past", "internal/core/delivery", "barrier.check", `return ready`}, "messages.out_of_order", chatter},
	{
		Bug{"success does not wait for the handler's writes", "internal/core/delivery", "outbox.takeResults", `
			for _, c := range o.calls { if c.state == answered { o.end(now, c, c.reply) } }`},
		"messages.out_of_order", chatter,
	},
	{
		Bug{"a leaver does not wait to be heard", "internal/core/node", "Node.mayGo", `return true`},
		"ownership.lost_steps", "{peers: 2, duration: 6s, network: {loss: 30%}, world: {npcs: 8}, events: [{at: 5s, leave: [0]}]}",
	},
	{
		Bug{"a snapshot skips broadcasts in silence", "internal/core/delivery", "inbox.skip", `return`},
		"messages.lost", "{peers: 3, duration: 35s, world: {npcs: 0, tick_rate: 10, messages: 2}, events: [{at: 4s, partition: [2, rest]}]}",
	},
}
