description: A link that replaces another must be advertised at once
seed: 1435
peers: 2
duration: 23s
warmup: 5s
mesh:
  degree: 4
  max_links: 8
network:
  latency: 10ms..70ms
  jitter: 5ms
  loss: 5%
  burst: 2
clocks:
  offset: 10s
  drift: 300ppm
world:
  size: 200
  npcs: 8
  speed: 40
  update_rate: 10
  chests: 1
  seats: 3
events:
  - {at: 1.961s, partition: [[1], [0]]}
  - {at: 3.31s, heal: true}
  - {at: 5.642s, cut: [rest], to: [1]}
  - {at: 5.789s, roam: [0]}
  - {at: 6.963s, heal: true}
  - {at: 7.108s, roam: [0]}
  - {at: 11.263s, partition: [[1], [0]]}
  - {at: 17.059s, cut: [1], to: [0-1]}
  - {at: 19.794s, heal: true}
  - {at: 20.265s, heal: true}
