description: Later calls must wait for one that a stalled game has taken
seed: 2962
peers: 2
duration: 7s
warmup: 5s
join_over: 1s
network:
  latency: 23ms..47ms
  loss: 10%
  duplicate: 10%
world:
  size: 200
  npcs: 0
  transactions: 0
  shared: 3
  messages: 4
events:
  - {at: 1.855s, stall: [host], for: 6.465s, mid_frame: true}
