description: A newcomer that keeps one log of a merging room must keep those that it rests on
seed: 7946
peers: 5
duration: 13s
warmup: 5s
network:
  latency: 7ms..116ms
  jitter: 30ms
  loss: 2%
  burst: 3
  uplink: 128kB/s
clocks:
  offset: 50ms
  drift: 50ppm
world:
  npcs: 0
  speed: 10
  transactions: 0
  rooms: 3
  messages: 2
  carts: 1
events:
  - {at: 1.04s, suspend: [all], for: 7.362s}
  - {at: 1.04s, signal: down}
  - {at: 1.04s, join: 1}
  - {at: 1.14s, signal: up}
  - {at: 6.568s, roam: [5]}
  - {at: 8.198s, stall: [host], for: 6.859s}
  - {at: 8.675s, access: {peers: [1, 4], latency: 28ms, loss: 20%, uplink: 96kB/s}}
  - {at: 10.656s, restart: [5]}
