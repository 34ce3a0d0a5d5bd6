description: A probe that waited out a suspension must set no clock
seed: 3310
peers: 3
duration: 19s
warmup: 5s
network:
  latency: 19ms..54ms
  jitter: 10ms
clocks:
  offset: 24h0m0s
  drift: 50ppm
world:
  size: 200
  npcs: 0
  tick_rate: 30
  transactions: 0
events:
  - {at: 6.808s, suspend: [all], for: 11.039s}
  - {at: 6.808s, signal: down}
  - {at: 6.808s, join: 3}
  - {at: 7.245s, suspend: [all], for: 11.875s}
  - {at: 7.245s, join: 1}
  - {at: 7.345s, signal: up}
  - {at: 11.05s, suspend: [all], for: 7.671s}
  - {at: 11.05s, signal: down}
