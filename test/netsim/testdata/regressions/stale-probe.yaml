description: A probe that waited out a suspension must set no clock
seed: 3310
peers: 3
duration: 20s
warmup: 5s
network:
  latency: 19ms..54ms
  jitter: 10ms
  loss: 0%
  blocked_pairs: 20%
clocks:
  offset: 24h0m0s
  drift: 50ppm
world:
  size: 200
  npcs: 30
  tick_rate: 30
  interest_radius: 25
  transactions: 4
  litter: 2
  economy: 8
  messages: 4
events:
  - {at: 6.808s, suspend: [all], for: 11.039s}
  - {at: 6.808s, signal: down}
  - {at: 6.808s, join: 3}
  - {at: 6.908s, signal: up}
  - {at: 7.245s, suspend: [all], for: 11.875s}
  - {at: 7.245s, signal: down}
  - {at: 7.245s, join: 1}
  - {at: 7.345s, signal: up}
  - {at: 11.05s, suspend: [all], for: 7.671s}
  - {at: 11.05s, signal: down}
  - {at: 11.05s, join: 2}
  - {at: 11.15s, signal: up}
