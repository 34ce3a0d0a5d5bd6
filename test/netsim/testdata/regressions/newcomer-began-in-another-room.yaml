description: A newcomer's messages must not wait for a room that it never joined
seed: 2735
peers: 9
duration: 25s
warmup: 5s
network:
  latency: 11ms..63ms
  jitter: 10ms
  loss: 10%
  uplink: 256kB/s
clocks:
  offset: 50ms
  drift: 50ppm
world:
  npcs: 1
  speed: 40
  update_rate: 10
  transactions: 0.5
  shared: 1
  economy: 39
  messages: 10
  carts: 2
events:
  - {at: 5.569s, suspend: [all], for: 9.059s}
  - {at: 5.569s, signal: down}
  - {at: 5.569s, join: 2}
  - {at: 5.669s, signal: up}
  - {at: 6.063s, ban: [7]}
  - {at: 7.437s, restart: [host]}
