description: Two that slept through 40 s together must take the room's time
seed: 1311
peers: 5
duration: 2m44s
warmup: 5s
mesh:
  degree: 3
  max_links: 5
network:
  latency: 15ms..44ms
  jitter: 10ms
  loss: 2%
clocks:
  offset: 50ms
  drift: 100ppm
world:
  size: 200
  npcs: 0
  speed: 40
  tick_rate: 20
  interest_radius: 25
  transactions: 1
  seats: 5
  validate: true
events:
  - {at: 6.605s, suspend: [1, 4], for: 39.679s}
  - {at: 9.396s, join: 3}
  - {at: 26.486s, signal: down}
  - {at: 52.284s, signal: down}
  - {at: 1m6.635s, partition: [[0, 2, 6], [1, 3-5, 7]]}
  - {at: 2m31.297s, signal: up}
