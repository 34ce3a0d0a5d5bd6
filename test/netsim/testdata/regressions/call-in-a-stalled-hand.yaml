description: Later calls must wait for one that a stalled game has taken
seed: 2962
peers: 2
duration: 3m9s
warmup: 5s
join_over: 1s
mesh:
  degree: 4
  max_links: 6
network:
  latency: 23ms..47ms
  jitter: 0s
  loss: 10%
  duplicate: 10%
access:
  - {peers: [0-1], mtu: 1280, browser: true}
clocks:
  offset: 10s
world:
  size: 200
  npcs: 8
  tick_rate: 10
  interest_radius: 100
  shared: 3
  litter: 2
  messages: 4
  validate: true
events:
  - {at: 1.855s, stall: [host], for: 6.465s, mid_frame: true}
  - {at: 32.098s, join: 3}
  - {at: 35.259s, signal: down}
  - {at: 2m47.04s, signal: up}
