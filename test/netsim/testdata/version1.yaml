name: every-key
description: Every key and event of the first scenario format
seed: 7
peers: 16
duration: 1m10s
warmup: 8s
join_over: 3s
topology: full
mesh:
  degree: 5
  max_links: 12
network:
  profile: wifi
  latency: 11ms..61ms
  jitter: 9ms
  loss: 2%
  burst: 3
  duplicate: 1%
  uplink: 256kB/s
  queue: 200ms
  blocked_pairs: 10%
access:
  - {peers: [7], latency: 60ms, jitter: 20ms, loss: 5%, uplink: 32kB/s}
  - {peers: [12-15], nat: strict}
clocks:
  offset: 10s
  drift: 100ppm
world:
  size: 900
  npcs: 50
  speed: 25
  tick_rate: 30
  update_rate: 15
  interest_radius: 200
  transactions: 1.5
  rooms: 2
  shared: 3
  items: 4
  litter: 5
events:
  - {at: 15s, partition: [[0-9], [rest]]}
  - {at: 18s, cut: [0-2], to: [rest]}
  - {at: 25s, heal: true}
  - {at: 30s, crash: [3, giver]}
  - {at: 32s, restart: [8], for: 5s}
  - {at: 35s, join: 2}
  - {at: 40s, leave: [host]}
  - {at: 42s, pass_host: [4]}
  - {at: 45s, stall: [2], for: 5s, mid_frame: true}
  - {at: 46s, suspend: [receiver], for: 5s, freeze: true}
  - {at: 47s, clock_jump: [5], by: -1h0m0s}
  - {at: 48s, signal: down}
  - {at: 49s, network: {loss: 10%}}
  - {at: 49s, access: {peers: [9], loss: 30%}}
  - {at: 50s, cheat: [6], how: clock}
expect:
  clock.spread_ms.p99: "<= 8"
